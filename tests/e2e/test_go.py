"""Go's frames in each way that programs are linked and stripped. GOS lists the compilers."""

import os
import shutil

import pytest

from recorder import EACH_BACKEND
from stacks import only_stack, only_x86, recorded, shell

pytestmark = only_x86

# The C compiler, and the options of `go build`.
LINKINGS = {
    "stripped": ("gcc", "-ldflags='-s -w'"),
    "pie": ("gcc", "-buildmode=pie -ldflags='-s -w -buildid='"),
    "pie-lld": ("gcc", "-buildmode=pie -ldflags='-s -w -extldflags=-fuse-ld=lld'"),
    "musl": ("musl-gcc", "-ldflags='-linkmode external -extldflags -static'"),
}


@pytest.fixture(scope="module", params=os.environ.get("GOS", "go").split())
def go(request):
    if not shutil.which(request.param):
        pytest.skip("go is not installed")
    return request.param


@pytest.fixture(scope="module", params=LINKINGS)
def calls_c(request, go, tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "calls_c"
    compiler, options = LINKINGS[request.param]
    shell(f"CGO_ENABLED=1 CC={compiler} {go} build {options} -o {program} $W/calls_c.go")
    return program


@EACH_BACKEND
def test_go_that_c_calls_is_whole_or_gives_the_real_cause(here, go, backend):
    shell(f"CGO_ENABLED=1 CC=gcc {go} build -o app $W/called_by_c.go")
    stacks = recorded("./app")
    stack = only_stack(stacks)
    if backend == "ptrace" or stacks.notes == "":
        assert ";main.main;" in stack and ";through_c;" in stack and "[truncated]" not in stack
    else:
        assert "[truncated]: Go and C are on different stacks" in stacks.notes
        assert "could not be read" not in stacks.notes


@EACH_BACKEND
def test_go_has_its_names_and_c_its_own_unwinding(here, calls_c):
    stacks = recorded(calls_c, focus="^main.store$")
    callers, _, in_c = only_stack(stacks).partition(";runtime.asmcgocall")
    assert callers.startswith("runtime.goexit") and ";runtime.main;main.main;main.store;" in callers
    assert ";write" in in_c and sum(stacks.folded.values()) == 3 * 4321
