"""Prints the manual page, made from each command's --help. usage: make-manual.py BINARY"""

import re
import subprocess
import sys

OPENING = r""".\" Made by scripts/make-manual.py from --help.
.TH SYSCOLLAPSE 1
.SH NAME
syscollapse \- show which call stacks do a program's I/O, and whether that got worse
.SH SYNOPSIS
.B syscollapse
.RI [ COMMAND "] [" SELECTOR "...] [" INPUT "...] [" OPTION ...]
.SH DESCRIPTION
.B syscollapse record
keeps every read, write and sync of a program with its stack and its file.
The other commands read such a recording, a perf.data, or the text of
.BR "perf script" .
They say on standard error what the input lacks.
Without an input they read standard input, or on a terminal
.I syscollapse.db
or
.IR perf.data ."""

CLOSING = r""".SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
.B diff
found a regression.
.TP
.B 2
Bad usage, a failed write, or an input that cannot be read.
.TP
.B 3
The data is incomplete:
.B diff
cannot tell, or
.B \-\-strict
met a sum in doubt or an empty selection.
.PP
.B record
has the statuses that its section gives.
.SH SEE ALSO
.BR perf\-record (1),
.BR perf\-script (1),
.BR strace (1).
.PP
The whole manual is in share/doc/syscollapse, under the prefix of the installation."""


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def help_of(binary: str, command: str) -> str:
    return subprocess.run([binary, command, "--help"], capture_output=True, text=True).stdout


def section(command: str, text: str) -> list[str]:
    description, options = text.split("\nOptions:\n")
    lines = [f".SH {command.upper()}"]
    for line in description.splitlines():
        if line.startswith((" ", "Usage:")):
            lines += [".nf", roff(line), ".fi"]
        else:
            lines.append(roff(line) if line else ".PP")
    for names, meaning in re.findall(r"(?m)^ +((?:-\w, )?--\S+(?: [A-Z,]+)?) +(.*)", options):
        lines += [".TP", rf"\fB{roff(names)}\fR", roff(meaning)]
    return "\n".join(lines).replace(".fi\n.nf\n", "").split("\n")


def main(binary: str) -> None:
    others = re.findall(r"The other commands are (.*);", help_of(binary, "collapse"))[0]
    print(OPENING)
    for command in ["collapse", *re.split(", | and ", others)]:
        print(*section(command, help_of(binary, command)), sep="\n")
    print(CLOSING)


if __name__ == "__main__":
    main(sys.argv[1])
