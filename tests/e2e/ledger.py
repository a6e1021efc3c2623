"""The ledger of tests/workloads/every_call.c, and the same sums from folded output."""

import collections
import re

from harness import ROOT, fold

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


def expected_sums(calls, weight, label):
    sums = collections.Counter()
    for call in calls:
        sums[call.function, label(call)] += WEIGHTS[weight](call)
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


FILE_OF = {
    "reads": lambda call: call.source,
    "writes": lambda call: call.target if call.syscall not in SYNCS else "-",
    "io": lambda call: FILE_OF["writes"](call) if call.target != "-" else call.source,
    "syncs": lambda call: call.target if call.syscall in SYNCS else "-",
}

CUT_NAME = "a_name_of_which_the_kernel_keeps_no_more_than_the_first_63_byte"


def assert_files_match(recording, calls, folder):
    """For `record`, whose names are absolute, and which may have found the whole of the cut one."""

    def as_in_ledger(line):
        return re.sub(
            rf"^{CUT_NAME}[^;]*",
            CUT_NAME + "...",
            line.removeprefix(f"{folder}/" if folder else ""),
        )

    for family, file_of in FILE_OF.items():
        chosen = [call for call in calls if file_of(call) != "-"]
        for weight in ["calls"] if family == "syncs" else WEIGHTS:
            folded = fold(family, "--weight", weight, "--by", "file,stack", recording)
            folded = {as_in_ledger(line): total for line, total in folded.items()}
            assert actual_sums(folded, calls) == expected_sums(chosen, weight, file_of)
