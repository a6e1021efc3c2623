"""A search on a page finds what the report names, and leads to it."""

from selenium.webdriver import ActionChains, Keys

from harness import TESTDATA, report_of
from made_up import calls, on_file, syncs
from pages import STORY, in_both_browsers

pytestmark = in_both_browsers

DEPTH = 120
DEEP = ";".join(f"level{n}" for n in range(DEPTH))


def test_enter_steps_through_the_matches_however_narrow_or_deep(show):
    page = show(stdin=f"app;bulk 100000\napp;a;needle 50000\napp;{DEEP};needle;x 2\napp;needle 1\n")
    assert page.search("needle") == "Matched: 50,003 weight (33.3%)"
    assert page["place"].text == "3 places"
    stops = []
    for level in 3, DEPTH + 2, 2, 3:
        page.type(Keys.ENTER)
        assert level in page.levels_in_sight()
        stops.append((page["place"].text, page["details"].text.split(" weight")[0]))
        assert page.hover(level, 0.2)[0] == "needle"
    assert stops == [
        ("1 of 3", "needle: 50,000"),
        ("2 of 3, 2 outside the zoom", "needle: 2"),
        ("3 of 3, 2 outside the zoom", "needle: 1"),
        ("1 of 3", "needle: 50,000"),
    ]
    shift = ActionChains(page.driver).key_down(Keys.SHIFT)
    shift.send_keys(Keys.ENTER).key_up(Keys.SHIFT).perform()
    page["previous"].click()
    assert page["place"].text.startswith("2 of 3") and DEPTH + 2 in page.levels_in_sight()
    address = page.driver.current_url
    page.go_back()
    assert page["place"].text == "3 places"
    page.driver.get(address)
    assert page["place"].text.startswith("2 of 3") and DEPTH + 2 in page.levels_in_sight()


def test_it_says_where_else_the_matches_are(show):
    page = show(stdin=STORY)
    page.at(3, 0.5).click().perform()
    page.search("save")
    assert page["place"].text == "1 place, 1 outside the zoom"
    assert page["elsewhere"].text == "More under calls: 32 calls"

    assert page.search("sync") == "Matched: 0 B (0.0%)"
    assert page["elsewhere"].text == "Found under calls: 32 calls"
    page.type(Keys.ENTER)
    assert page["details"].text == "fsync: 32 calls (45.1%)"

    page.drag(0.002, 0.5)
    assert page["elsewhere"].text == "Found at other times: 32 calls"
    page["elsewhere"].click()
    assert page["matched"].text == "Matched: 32 calls (45.1%)"


def test_it_says_when_a_pattern_is_invalid(show):
    page = show(stdin="app;load 1\napp;/(/ 3\n")
    assert page.search("/lo[/").startswith("Invalid pattern: ")
    assert "character class" in page["matched"].text
    assert page["search"].get_attribute("aria-invalid") == "true"
    assert page.search("/(/") == "Matched: 3 weight (75.0%)"
    assert page.search(" load ") == "Matched: 1 weight (25.0%)"
    assert page.search("absent") == "No match"


def test_a_folder_is_no_pattern_and_with_callees_first_leads_to_the_caller(show):
    text = on_file("/proc/stat", 3, stack="main;poll") + on_file("/a", 90, stack="main;process")
    page = show("reads", "--reverse", "--weight", "calls", stdin=text)
    assert page.search("/proc/") == "Matched: 3 calls (3.2%)"
    page.type(Keys.ENTER)
    assert page["details"].text == "poll: 3 calls (3.2%)"


def test_it_finds_what_the_report_names(show):
    recording = TESTDATA / "recordings" / "version-2.db"
    report = report_of(recording)
    page = show("--weight", "calls", recording)
    for part in "syscalls", "files", "sites", "peers":
        member = next(iter(report[part][0]))
        name = report[part][0][member]
        expected = sum(each["calls"] for each in report[part] if each[member] == name)
        pattern = "".join(f"\\{c}" if c in "[]()./" else c for c in name)
        assert page.search(f"/^{pattern}$/").startswith(f"Matched: {expected} call"), name


def test_a_diff_is_searched_by_file_and_under_each_gate(show_diff):
    before = on_file("/data/index", 5, stack="main;scan") + calls(900, fd=0) + syncs(2)
    after = on_file("/data/index", 9, stack="main;scan") + calls(100, fd=0) + syncs(40)
    page = show_diff(before, after, status=1)
    page.search("/data/index")
    assert page["elsewhere"].text == "Found under open calls"
    page["elsewhere"].click()
    assert page["elsewhere"].text == "More under read bytes"
    page.press("read calls")
    page["next"].click()
    assert page["details"].text == "read: 5 calls before, 9 calls after (+4 calls)"
