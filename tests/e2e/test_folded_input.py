"""Folded stacks as other tools write them."""

import fractions
import random

import pytest

from harness import fold, run


def test_fractions_of_one_stack_add_up(tmp_path):
    text = "app;main;often 0.25\n" * 40 + "app;main;once 2.0\n"
    assert run("--strict", stdin=text) == ("app;main;often 10\napp;main;once 2\n", "")
    run("export", "--strict", "-o", tmp_path / "a.db", stdin=text)
    assert fold(tmp_path / "a.db") == fold(stdin=text)


def test_each_line_of_output_is_its_exact_sum_rounded_once():
    chance = random.Random(14)
    lines = [
        (f"c{chance.randrange(3)}", f"f{chance.randrange(30)}", f"{chance.uniform(0, 2):.3f}")
        for _ in range(500)
    ]
    text = "".join(f"{comm};{leaf} {weight}\n" for comm, leaf, weight in lines)
    for parts, key in ("comm", "{0}"), ("stack", "{1}"), ("comm,stack", "{0};{1}"):
        exact = {}
        for line in lines:
            exact[key.format(*line)] = exact.get(key.format(*line), 0) + fractions.Fraction(line[2])
        rounded = {name: int(weight + fractions.Fraction(1, 2)) for name, weight in exact.items()}
        assert fold("--by", parts, stdin=text) == {k: n for k, n in rounded.items() if n}


def test_weights_that_rounding_spoils_are_pointed_out():
    text = "".join(f"app;f{number} 0.25\n" for number in range(40))
    assert "moves up to 10 in all" in run("--strict", stdin=text, status=3).err
    assert run("--strict", "--by", "comm", stdin=text) == ("app 10\n", "")


@pytest.mark.parametrize(
    "title", ["Tracing...\n", "Attached; hit Ctrl-C to end.\n\n^C\n", "  Profile\n"]
)
def test_other_text_on_top_is_skipped_with_a_remark(title):
    done = run("--strict", stdin=title + "app;load 7\napp;save 5\n")
    assert done.out == "app;load 7\napp;save 5\n" and "of other text above" in done.err


def test_what_tells_of_loss_or_of_a_merge_is_no_title():
    warning = "Warning:\nProcessed 100 samples and lost 95.00%!\n\n"
    assert "perf lost 95.00%" in run("--strict", stdin=warning + "a;b 7\n", status=3).err
    assert ":1: this line" in run("--strict", stdin="<<<<<<< HEAD\na;b 7\n", status=3).err


def test_other_text_further_down_is_damage():
    assert ":2: this line" in run("--strict", stdin="a;b 7\nwords\na;c 5\n", status=3).err


def test_blank_frames_keep_their_weight():
    done = run("--strict", stdin=" 7\na;;b 1\na;b; 3\n;c 5\n")
    assert sorted(fold(stdin=done.out).values()) == [1, 3, 5, 7] and "a;b;[unknown] 3\n" in done.out


def test_the_classic_format_is_not_taken_for_folded_stacks():
    run(stdin="read+0x10 1a2b;main+0x10 1a2b; 8\n", status=2)
