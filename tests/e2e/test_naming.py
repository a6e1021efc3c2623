"""The naming rules of docs/usage.md."""

import pytest

from harness import entry, fold, frame, run

JIT = " (/tmp/perf-4100.map)"


def names_of(stack, *options):
    (line,) = fold("sys_enter_read", "--by", "stack", *options, stdin=entry(stack=stack))
    return line


@pytest.mark.parametrize(
    "printed, shown",
    [
        ("F::operator()", "F::operator()"),
        ("F::operator()()", "F::operator()"),
        ("my_operator()", "my_operator"),
        ("S::get() const &&", "S::get"),
        ("f(int) [clone .cold]", "f"),
        ("operator new(unsigned long)", "operator new"),
        ("std::puts(char const*)@plt", "std::puts@plt"),
        ("f(int)::{lambda(int)#1}", "f(int)::{lambda(int)#1}"),
        ("net/http.(*Client).Do", "net/http.(*Client).Do"),
        ("__libc_start_main@@GLIBC_2.34", "__libc_start_main@@GLIBC_2.34"),
        ("_ZN5store4Page4loadEPKci@plt", "store::Page::load@plt"),
        ("_Z3maxIiET_S0_S0_", "max<int>"),
        ("_Znot_mangled", "_Znot_mangled"),
        ("_D3app4loadFiZv", "app.load"),
        ("<[u8; 4] as r::T>::go", "<[u8: 4] as r::T>::go"),
        ("r::main::h0123456789abcdef", "r::main"),
        ("r::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef", "r::main::{{closure}}"),
        ("py::f:/a.py" + JIT, "py::f:/a.py"),
        ("RegExp:a->b(c)" + JIT, "RegExp:a->b(c)"),
        ("int java.lang.String.indexOf(int, int)" + JIT, "java.lang.String.indexOf"),
        ("a.B::c->d.E::f" + JIT, "a.B::c;d.E::f_[i]"),
        ("JS:step 12" + JIT, "JS:step_12"),
        ("[unknown] ([vdso])", "[[vdso]]"),
    ],
)
def test_names(printed, shown):
    assert names_of([printed]) == shown


def test_a_demangling_bomb_stays_mangled():
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    doubling = "".join(f"S0_IS{d}_S{d}_E" for d in digits[1:])
    bomb = f"_Z1fI1AIiiE{doubling}Evv"
    assert names_of([bomb]) == bomb


MIXED = [
    "vfs_read+0x1 ([kernel.kallsyms])",
    "xfs_read+0x1 (/lib/modules/6.1/xfs.ko.xz)",
    frame("[unknown] ([vdso])", 0x7F1),
    "La/B;::c->La/D;::e+0x1" + JIT,
    "_ZN1a1bEv",
]


@pytest.mark.parametrize(
    "option, shown",
    [
        ("--kernel", "a::b;a/B:::c;a/D:::e_[i];[[vdso]];xfs_read_[k];vfs_read_[k]"),
        ("--jit", "a::b;a/B:::c_[j];a/D:::e_[i];[[vdso]];xfs_read;vfs_read"),
        ("--all", "a::b;a/B:::c_[j];a/D:::e_[i];[[vdso]];xfs_read_[k];vfs_read_[k]"),
        ("--addrs", "a::b;a/B:::c;a/D:::e_[i];[[vdso] <7f1>];xfs_read;vfs_read"),
        ("--reverse", "vfs_read;xfs_read;[[vdso]];a/D:::e_[i];a/B:::c;a::b"),
        ("--no-inline", "a::b;a/B:::c;[[vdso]];xfs_read;vfs_read"),
        ("--no-demangle", "_ZN1a1bEv;a/B:::c;a/D:::e_[i];[[vdso]];xfs_read;vfs_read"),
    ],
)
def test_frame_options(option, shown):
    assert names_of(MIXED, option) == shown


@pytest.mark.parametrize(
    "name", ["bpf_prog_83f50057ba9fe8d5_enter", "bpf_trampoline_6442", "ftrace_trampoline"]
)
def test_code_that_the_kernel_made_is_the_kernels(name):
    stack = [f"{name}+0x5 ({name})", f"main+0x1 (/opt/{name})"]
    assert names_of(stack, "--kernel") == f"main;{name}_[k]"


def test_no_inline_keeps_a_real_frame_that_perf_calls_inlined():
    stack = [frame("__libc_read (inlined)", 1), frame("peek (inlined)", 2), frame("load", 2)]
    assert names_of(stack, "--no-inline") == "load;__libc_read"


def test_lines():
    stack = [frame("read") + "  libc.so.6[f82ad]\n", frame("load") + "  face.c:88\n"]
    assert names_of(stack, "--lines") == "load (face.c:88);read"
    assert "+srcline" in run("sys_enter_read", "--lines", stdin=entry()).err


def test_classic_format():
    stack = [frame("read", 0xF8), frame("_ZN1a1bEi (/x)", 0x20), frame("[unknown] (/x)", 0x30)]
    text = entry(stack=stack) + entry(stack=stack, comm="other", count=2)
    result = run("syscalls:sys_enter_read", "--format", "classic", stdin=text)
    assert result.out == "read+0x10 f8;a::b(int) 20;[unknown] 30; 10\n"


def test_whole_lines_are_sorted_bytewise():
    names = ["f", "f (x" + JIT, "f z" + JIT, "f\udce9", "F", "f_"]
    text = "".join(entry(stack=[name]) for name in names)
    lines = run("sys_enter_read", stdin=text).out.encode(errors="surrogateescape").splitlines()
    assert len(lines) == len(names)
    assert lines == sorted(lines)
