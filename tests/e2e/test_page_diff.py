"""The page of a diff shows one gate at a time, and why it failed."""

from harness import leave, sample
from made_up import LOST, calls, syncs

BEFORE = calls(2200) + calls(30, stack="main;old") + syncs(2)
AFTER = calls(100) + syncs(40)


def test_it_opens_on_the_gate_that_failed_and_a_click_chooses_another(show_diff, diff):
    page = show_diff(BEFORE, AFTER, status=1)
    assert page["health"].text.startswith("Regression: sync calls")
    table = diff(BEFORE, AFTER, status=1).out.split("\n\n")[1]
    assert page["gates"].text.split() == table.split()
    assert "sync calls" in page.pressed()
    assert page["total"].text == "Total sync calls: 2 calls before, 40 calls after (+38 calls)"
    assert page.hover(3, 0.5)[0] == "commit"
    red, _, blue, _ = page.colour(0, 0.5)
    assert red > blue + 50

    page.driver.find_element("xpath", "//tr[th='read calls']/td").click()
    assert page["total"].text.endswith("2,230 calls before, 100 calls after (-2,130 calls)")
    assert page.hover(3, 0.5)[0] == "load"
    red, _, blue, _ = page.colour(0, 0.5)
    assert blue > red + 50


def test_with_a_gate_for_each_site_it_opens_where_a_site_failed(show_diff):
    def side(first, second):
        writes = (calls(count, 1, f"main;{site}", "write") for site, count in (first, second))
        return calls(50) + "".join(writes)

    page = show_diff(
        side(("a", 900), ("b", 500)), side(("a", 500), ("b", 900)), "--per-site", status=1
    )
    assert "write calls" in page.pressed()
    assert page["gates"].text.split("\n")[4] == "write calls 1,400 1,400 0 regression at a site"


def test_each_change_has_a_card_that_leads_to_its_stacks(show_diff):
    page = show_diff(BEFORE, AFTER, status=1)
    grew, shrank = page.buttons("findings")
    assert grew.text.startswith("Grew: commit\nsync calls 2 to 40, +38 (20x)")
    assert shrank.text.startswith("Shrank: load\n") and "read calls 2,200 to 100" in shrank.text
    shrank.click()
    page.press("read calls")
    assert page["matched"].text == "Matched: 2,200 calls before, 100 calls after (-2,100 calls)"
    grew.click()
    assert page["details"].text == "fsync: 2 calls before, 40 calls after (+38 calls)"


def test_frames_that_are_new_gone_or_traded_are_told_apart(show_diff):
    steady = calls(100, stack="main;same")
    page = show_diff(
        steady + calls(100, stack="main;work;a"), steady + calls(100, 1001, "main;work;b")
    )
    assert [page.hover(4, share)[0] for share in (0.2, 0.5, 0.9)] == ["read", "[gone] a", "[new] b"]
    has_bar = [page.colour(4, share) != page.colour(4, share, y=16) for share in (0.2, 0.5, 0.9)]
    assert has_bar == [False, True, True]
    same, traded = page.colour(3, 0.2), page.colour(3, 0.7)
    assert same[0] == same[1] == same[2] and min(traded[0], traded[2]) > traded[1] + 50
    assert "traded places" in page["legend"].text


def test_a_copy_counts_in_both_of_its_gates(show_diff):
    fields = "out_fd: 0x00000004, in_fd: 0x00000003, offset: 0x00000000, count: 0x00000010"
    copy = sample("syscalls:sys_enter_sendfile64", fields) + leave("sendfile64", 16)
    page = show_diff(copy, copy * 3)
    for gate in "read bytes", "write bytes":
        page.press(gate)
        assert page["total"].text == f"Total {gate}: 16 B before, 48 B after (+32 B)"


def test_a_filtered_pass_says_so(show_diff):
    page = show_diff(BEFORE, AFTER, "--focus", "old")
    assert page["health"].text.endswith("only filtered I/O was compared")
    assert page["selection"].text.startswith("Filtered by --focus old: before, 1.3% of all bytes")


def test_names_stay_text(show_diff):
    name = "</script><img src=x onerror=alert(1)>"
    page = show_diff(calls(1), calls(500, stack=f"main;{name}"), "--focus", "x>|.", status=1)
    assert name in page["findings"].text and "'x>|.'" in page["selection"].text
    assert page.search("<img").startswith("Matched: 0 B before, 488 KiB after")


def test_a_gate_does_not_fail_at_a_site_that_the_verdict_leaves_open(show_diff):
    # Exits whose entries were lost have no stack, and may be any site's.
    after = calls(700) + LOST.format(1) + leave("read", 1000) * 300
    page = show_diff(calls(1000), after, "--per-site", status=3)
    assert "inconclusive at a site" in page["gates"].text and "regression" not in page["gates"].text
