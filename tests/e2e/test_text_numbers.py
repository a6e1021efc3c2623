"""Samples whose first lines differ only in their digits, or nearly so, keep their numbers."""

import csv
import io
import random

import pytest

from harness import frame, run

CALLS = 1500
FRAMES = frame("pread64") + frame("main") + "\n"


def mostly(dice, usual, *others):
    return usual if dice.random() < 0.9 else dice.choice(others)


def hexadecimal(dice, value, width):
    return f"0x{value:0{width}{mostly(dice, 'x', 'X')}}"


@pytest.mark.parametrize("decimals", [3, 6, 9])
@pytest.mark.parametrize("threads", [1, 3, 40])
def test_times_arguments_and_results(decimals, threads):
    dice = random.Random(decimals + threads)
    ticks, text, expected = 98 * 10**decimals, [], []

    def line(tid, phase, payload):
        nonlocal ticks
        ticks += dice.randint(1, 10**decimals // 200)
        time = f"{ticks // 10**decimals:5}.{ticks % 10**decimals:0{decimals}}"
        text.append(f"kiln {tid} [001] {time}: syscalls:sys_{phase}_pread64: {payload}\n{FRAMES}")
        return ticks * 10 ** (9 - decimals)

    for _ in range(CALLS):
        tid = 4100 + dice.randrange(threads)
        fd, size = mostly(dice, 3, 4, 0xABC), 2**32 - 1 - dice.randrange(2)
        offset = dice.getrandbits(mostly(dice, 44, 8, 32, 62))
        result = mostly(dice, dice.getrandbits(31), -dice.randint(1, 4095), 0)
        result = -11 if dice.random() < 0.2 else result
        values = {"fd": fd, "buf": dice.getrandbits(47), "count": size, "pos": offset}
        fields = (f"{name}: {hexadecimal(dice, value, 8)}" for name, value in values.items())
        start = line(tid, "enter", ", ".join(fields))
        end = line(tid, "exit", hexadecimal(dice, result % 2 ** mostly(dice, 32, 64), 1))
        expected.append([start, tid, fd, size, offset, result, end - start])

    table = run("export", "-j1", "--format", "csv", "-o", "-", stdin="".join(text)).out
    columns = "time", "tid", "fd", "requested", "file_offset", "result", "duration"
    calls = (row for row in csv.DictReader(io.StringIO(table)) if row["syscall"])
    assert [[int(row[name]) for name in columns] for row in calls] == expected


@pytest.mark.parametrize("damage", ["g", ":", "/", "`", " ", "\x10", "é"])
@pytest.mark.parametrize("digit", [-1, -4, -8])
def test_a_size_with_something_else_for_a_digit_is_not_guessed(damage, digit):
    def sample(size):
        payload = f"fd: 0x00000003, buf: 0x55d0c0a012a0, count: 0x{size}, pos: 0x00000000"
        return f"kiln 4100 [001] 812.100000: syscalls:sys_enter_pread64: {payload}\n{FRAMES}"

    odd = list("00000010")
    odd[digit] = damage
    damaged, whole = sample("".join(odd)), sample("00000010")
    alone = run("-q", "reads", stdin=damaged + whole * 10).out
    assert run("-q", "reads", stdin=whole * 5 + damaged + whole * 5).out == alone
