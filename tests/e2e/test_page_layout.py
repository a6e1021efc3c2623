"""What a page says, and whether it can be seen."""

import pytest

from harness import fold, leave, sample, wait_until
from made_up import calls, closed, exported
from pages import STORY, call

LONG = "store::" + "basic_table<std::pair<int, std::string>>::" * 60 + "flush"
DEPTH = 150
DEEP = "app;" + ";".join(f"f{n}" for n in range(DEPTH)) + " 1\n"

# The elements whose text reaches past their own box or the window's.
CUT_OFF = """
    const edge = document.documentElement.clientWidth;
    return [...document.querySelectorAll('html, body *:not(h1, script, canvas)')]
        .filter((each) => each.checkVisibility() && (each.getBoundingClientRect().right > edge + 1
            || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)
            || (each.parentElement && each.scrollHeight > each.clientHeight + 1)))
        .map((each) => each.id || each.tagName);
"""


@pytest.fixture(params=[400, 1300])
def width(request, browser):
    size = {"width": request.param, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    yield request.param
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def assert_fits(page, level, amount):
    page.at(level, 0.5).click().perform()
    page.search("flush")
    page.script("scrollTo(0, 9999)")
    assert page.hover(level, 0.5)[1] == amount
    assert page["details"].text.endswith(f": {amount}") and len(page["details"].text) < 130
    assert page["total"].text.endswith(f"::flush: {amount}")
    assert page.script(CUT_OFF) == []
    tooltip = page.script("return arguments[0].getBoundingClientRect()", page["tooltip"])
    assert 0 <= tooltip["top"] < tooltip["bottom"] <= 1000


def test_long_names_give_way_to_amounts(width, show):
    text = calls(300, 1, f"main;{LONG}", "write")
    page = show("--title", LONG, "--focus", LONG, "--weight", "calls", stdin=text)
    page.script("scrollTo(0, 9999)")
    assert_fits(page, 3, "300 calls (100.0%)")


def test_a_diff_fits_too(width, show_diff):
    sides = (f"app;{LONG} {count}\n" for count in (12_345_678, 23_456_789))
    page = show_diff(*sides, "--weight", "calls", status=1)
    assert_fits(page, 2, "12,345,678 calls before, 23,456,789 calls after (+11,111,111 calls)")


def test_a_match_gets_room_for_its_name_and_the_buttons_stay_put(width, show):
    name = "a_function_with_a_long_name"
    page = show(stdin=f"app;bulk 60\napp;one;{name} 15\napp;one;other 25\n{DEEP[:-3]};{name} 1\n")
    page.search(name)
    where = "return arguments[0].getBoundingClientRect().toJSON()"
    before = page.script(where, page["next"])
    page["next"].click()
    assert page["total"].text.endswith({400: "15 weight (14.9%)", 1300: "40 weight (39.6%)"}[width])
    page["next"].click()
    assert page.script(where, page["next"]) == before and page.levels_in_sight()[0] > 0
    page["reset"].click()
    assert page["details"].text == "" and page.levels_in_sight()[0] == 0


def test_cards_are_whole(width, show):
    text = "".join(calls(300, 1, f"main;log{n}", "write", fd=3 + n) for n in range(7))
    page = show(stdin=text)
    assert len(page.buttons("findings")) == 2 and page.script(CUT_OFF) == []
    assert page["more-count"].text == "5 more findings"
    page["more-count"].click()
    assert len(page.buttons("findings")) == 7 and page.script(CUT_OFF) == []


def test_a_page_names_its_filters_and_their_share(show):
    assert not show(stdin=STORY)["selection"].is_displayed()
    assert show("--focus", "^load$", stdin=STORY)["selection"].text == (
        "Filtered by --focus '^load$': 75.0% of all bytes, 9.9% of all calls, "
        "1.9% of all time in calls"
    )
    assert show("io", "--time", "+5,", stdin=STORY)["selection"].text.startswith(
        "Selected: io. Filtered by --time +5,: 25.0% of all bytes, 82.1% of all calls"
    )
    narrowed = show(stdin=exported("--ignore", "save", stdin=STORY))
    assert narrowed["selection"].text.startswith("Filtered by --ignore save: an unknown share")


def test_a_zoomed_frame_is_named_when_it_has_no_weight(show):
    page = show("--weight", "calls", stdin=STORY)
    page.at(4, 0.3).click().perform()
    zoomed = "Total: 71 calls; zoomed to fsync: 32 calls (45.1%)"
    assert page["total"].text == zoomed
    page.press("bytes")
    assert page["total"].text == (
        "Total: 8.0 KiB; fsync has no bytes, so this shows save: 2.0 KiB (25.0%)"
    )
    page.press("calls")
    assert page["total"].text == zoomed
    page.drag(0.3, 0.6)
    assert page["total"].text.endswith("fsync has no calls in this interval, so this shows all")


def test_the_strip_gives_the_option_for_a_finer_page(show):
    text = call("read", ["main"], 1, 700) + "".join(
        call("write", ["main"], 1, 703 + n / 400) for n in range(400)
    )
    page = show("writes", stdin=text)
    for _ in range(2):
        page.drag(0.25, 0.5)
        total, option = page["total"].text, page["option"].text.split()
        start, end = (float(each) for each in option[1].split(","))
        expected = sum(start <= 3 + n / 400 <= end for n in range(400))
        assert 3.2 < start < end < 3.55 and total == f"Total: {expected} B"
        assert page["interval"].text.startswith(f"from {start:.3f} s")
        assert sum(fold(*option, stdin=text).values()) == expected > 20
        page = show(*option, stdin=text)
        assert page["total"].text == total


def test_the_tooltip_follows_scrolling(show):
    page = show(stdin=DEEP)
    assert page.hover(12, 0.5)[0] == "f10"
    page.script("scrollBy(0, 180)")
    wait_until(lambda: page["tooltip"].text.startswith("f20\n"))
    assert page["details"].text.startswith("f20: ")


def test_a_zoom_brings_the_callees_into_sight(show):
    page = show(stdin=DEEP)
    lowest = page.levels_in_sight()[-1]
    page.at(lowest, 0.5).click().perform()
    assert page.levels_in_sight()[0] in (lowest - 1, lowest)
    assert len(page.levels_in_sight()) > 30


def test_a_finding_can_take_in_more_than_its_stacks(show):
    def reading(n):
        name = 'dfd: 0xffffff9c, filename: 0x1 "/etc/app.conf", flags: 0x0, mode: 0x0'
        begin = sample("syscalls:sys_enter_openat", name, time=n)
        begin += leave("openat", 3, time=n + 4e-5)
        return begin + call("read", ["main"], 9, n + 0.1, duration=1e-5) + closed(3)

    page = show(stdin="".join(reading(n) for n in range(1, 41)))
    (card,) = page.buttons("findings")
    card.click()
    page.press("time")
    time = card.text.split("(")[1].split(")")[0]
    assert page["matched"].text.startswith(f"Matched: {time}, of which these stacks have 400 µs")


def test_a_finding_leads_to_its_stacks_and_gives_the_time_of_its_card(show):
    deep = [f"f{n}" for n in range(DEPTH)]
    # A call that was held up counts for its stack in full, and for a finding only in part.
    text = call("read", ["main"], 1, 1, duration=500) + "".join(
        call("write", deep, 1, 600 + n, fd=4, duration=0.5 if n == 9 else 0.00001)
        for n in range(300)
    )
    page = show(stdin=text)
    (card,) = page.buttons("findings")
    time = card.text.split("(")[1].split(")")[0]
    card.click()
    assert DEPTH + 2 in page.levels_in_sight()
    page.press("time")
    assert page["matched"].text == (
        f"Matched: {time}; with their other calls, these stacks have 503 ms (0.1%)"
    )
