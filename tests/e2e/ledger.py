"""The ledger of tests/workloads/every_call.c, and the same sums from folded output."""

import collections
import re

from harness import ROOT, fold, query

RECIPES = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / "perf.md").read_text(), re.S)
IO = re.search(r"io=\((.*?)\)", RECIPES[0], re.S)[1].replace("sendfile64", "sendfile").split()
SYNCS = IO[IO.index("fsync"):]
COUNTS_BYTES = set(IO) - set(SYNCS) - {"recvmmsg", "sendmmsg"}

Call = collections.namedtuple("Call", "function syscall size result source target")


def read_ledger(printed):
    rows = (line.split() for line in printed.splitlines() if ";" not in line)
    return [
        Call(
            function,
            syscall,
            int(size),
            int(result),
            *(name.replace("[fd_", "[fd ").replace("[no_", "[no ") for name in files),
        )
        for function, syscall, size, result, *files in rows
    ]


WEIGHTS = {
    "bytes": lambda call: max(call.result, 0) if call.syscall in COUNTS_BYTES else 0,
    "requested": lambda call: call.size,
    "calls": lambda call: 1,
    "errors": lambda call: call.result < 0,
}


# What every_call.c asks for, and moves, in the calls that keep it in memory.
VECTORED = dict.fromkeys("readv preadv preadv2 writev pwritev vmsplice recvmsg sendmsg".split(), 42)
VECTORED.update(pwritev2=30, sendmmsg=72, recvmmsg=72)


def reads_memory(recording):
    """Whether its recorder saw what calls keep in the program's memory."""
    backend = "select 1 from facts where name = 'backend' and value in ('bpf', 'ptrace')"
    return str(recording).endswith(".db") and bool(query(recording, backend))


def weights_for(recording):
    if not reads_memory(recording):
        return WEIGHTS
    return {
        **WEIGHTS,
        "bytes": lambda call: 72 if "mmsg" in call.syscall else WEIGHTS["bytes"](call),
        "requested": lambda call: VECTORED.get(call.syscall, call.size),
    }


def expected_sums(calls, weight, label):
    """`weight` is a name or a function."""
    sums = collections.Counter()
    for call in calls:
        sums[call.function, label(call)] += WEIGHTS.get(weight, weight)(call)
    return {key: total for key, total in sums.items() if total}


def actual_sums(folded, calls):
    """By the innermost function of the ledger, and the first part of the line."""
    functions = {call.function for call in calls}
    sums = collections.Counter()
    for line, weight in folded.items():
        label, *frames = line.split(";")
        owners = [name for name in frames if name in functions]
        # The ledger's own printing is not in the ledger.
        if owners and not any("flush" in name for name in frames):
            sums[owners[-1], label] += weight
    return dict(sums)


def assert_syscalls_match(recording, calls):
    assert {call.syscall for call in calls} == set(IO)
    for weight, weigh in weights_for(recording).items():
        options = "--strict", "--weight", weight, "--by", "syscall,stack"
        folded = fold("io", "syncs", *options, recording)
        assert actual_sums(folded, calls) == expected_sums(calls, weigh, lambda call: call.syscall)


FILE_OF = {
    "reads": lambda call: call.source,
    "writes": lambda call: call.target if call.syscall not in SYNCS else "-",
    "io": lambda call: FILE_OF["writes"](call) if call.target != "-" else call.source,
    "syncs": lambda call: call.target if call.syscall in SYNCS else "-",
}

CUT_NAME = "a_name_of_which_the_kernel_keeps_no_more_than_the_first_63_byte"


def assert_files_match(recording, calls, folder, made_from=None):
    """For `record`, whose names are absolute, and which may have found the whole of the cut one."""

    weights = weights_for(made_from or recording)
    endings = ["s_and_some_dots"] + ([] if reads_memory(made_from or recording) else ["..."])

    def as_in_ledger(line):
        name, _, stack = line.removeprefix(f"{folder}/" if folder else "").partition(";")
        if name.startswith(CUT_NAME):
            assert name.removeprefix(CUT_NAME) in endings
            name = CUT_NAME + "..."
        return f"{name};{stack}"

    for family, file_of in FILE_OF.items():
        chosen = [call for call in calls if file_of(call) != "-"]
        for weight in ["calls"] if family == "syncs" else WEIGHTS:
            folded = fold(family, "--weight", weight, "--by", "file,stack", recording)
            folded = {as_in_ledger(line): total for line, total in folded.items()}
            assert actual_sums(folded, calls) == expected_sums(chosen, weights[weight], file_of)
