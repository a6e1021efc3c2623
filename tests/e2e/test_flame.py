"""The flame graph: the page, driven in Chromium, and the picture, read by an XML parser."""

import collections
import re
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys

from harness import TESTDATA, entry, fold, run
from pages import STORY

RECORDING = TESTDATA / "recordings" / "version-1.db"
SVG = "{http://www.w3.org/2000/svg}"


def test_tooltips_and_zoom(show):
    page = show(stdin=STORY)
    assert page["health"].text.startswith("Complete: 142 events")
    assert page["total"].text == "Total: 8.0 KiB"
    assert page.hover(2, 0.5) == ["main", "8.0 KiB (100.0%)", "reads: 6.0 KiB · writes: 2.0 KiB"]
    assert page.hover(3, 0.74) == ["load", "6.0 KiB (75.0%)"]
    assert page.hover(3, 0.76) == ["save", "2.0 KiB (25.0%)"]

    page.at(3, 0.9).click().perform()
    assert page["total"].text == "Total: 8.0 KiB; zoomed to save: 2.0 KiB (25.0%)"
    assert page.hover(4, 0.1) == ["write", "2.0 KiB (25.0%)"]
    page.press("calls")
    assert page["total"].text == "Total: 71 calls; zoomed to save: 64 calls (90.1%)"
    page.at(0, 0.5).click().perform()
    assert page["total"].text == "Total: 71 calls"


def test_weights_grouping_and_direction(show):
    page = show(stdin=STORY)
    assert [each.text for each in page.buttons("weights")] == ["bytes", "calls", "time", "errors"]
    page.press("time")
    assert page["total"].text == "Total: 359 ms"
    assert page.hover(4, 0.5) == ["fsync", "320 ms (89.1%)"]
    page.press("errors")
    assert page.hover(3, 0.9) == ["load", "1 error (100.0%)"]
    page.press("bytes")
    page.press("by file")
    assert page.hover(1, 0.9) == ["[stdout]", "2.0 KiB (25.0%)"]
    page.press("by stack")
    page.press("callees first")
    assert [page.hover(level, 0.9)[0] for level in range(5)] == [
        "all",
        "write",
        "save",
        "main",
        "kiln",
    ]


def test_search_counts_each_stack_once(show):
    page = show(stdin=STORY)
    before = page.colour(3, 0.9)
    for query, matched in [
        ("SAV", "2.0 KiB (25.0%)"),
        ("/^(main|load|read)$/", "8.0 KiB (100.0%)"),
        ("/^save/", "2.0 KiB (25.0%)"),
    ]:
        page["search"].clear()
        page["search"].send_keys(query)
        assert page["matched"].text == f"Matched: {matched}"
    assert before != page.colour(3, 0.9) != page.colour(4, 0.9)
    page["reset"].click()
    assert page["matched"].text == "" and page.colour(3, 0.9) == before


def test_dragging_over_the_strip_narrows_the_graph(show):
    page = show(stdin=STORY)
    page.drag(0.99, 0.5)
    assert page.hover(3, 0.1)[0] == "save"
    page.drag(0.5, 0.002)
    assert page["total"].text == "Total: 6.0 KiB"
    assert page.hover(3, 0.9) == ["load", "6.0 KiB (100.0%)"]
    assert re.fullmatch(r"from 0.00 s to (4\.9|5\.0)\d s", page["interval"].text)
    page.drag(0.3, 0.6)
    assert page["total"].text == "Total: 0 B"
    page["strip"].click()
    assert page["total"].text == "Total: 8.0 KiB"


def test_bytes_that_were_only_asked_for_are_in_the_strip_too(show):
    page = show(stdin=entry(count=5, time=1) + entry(count=7, time=9))
    assert "requested, not moved" in page["notes"].text
    assert [each.text for each in page.buttons("weights")] == ["bytes", "calls"]
    page.drag(0.002, 0.5)
    assert page["total"].text == "Total: 5 B"


def test_the_keyboard_does_it_all(show):
    page = show(stdin=STORY)
    page["graph"].send_keys(Keys.DOWN * 4, Keys.RIGHT)
    assert page["details"].text == "save: 2.0 KiB (25.0%)"
    page["graph"].send_keys(Keys.ENTER, Keys.UP)
    assert "zoomed to save" in page["total"].text and page["details"].text.startswith("main")
    page.go_back(with_key=True)
    page.type("/load", Keys.ENTER)
    assert (page["total"].text, page["matched"].text) == (
        "Total: 8.0 KiB",
        "Matched: 6.0 KiB (75.0%)",
    )
    page["strip"].send_keys(Keys.RIGHT)
    assert page["total"].text == "Total: 1.0 KiB"
    page["strip"].send_keys(Keys.SHIFT, Keys.RIGHT * 20)
    assert page["total"].text == "Total: 6.0 KiB"


def test_a_finding_highlights_its_stacks(show):
    page = show(stdin=STORY)
    (finding,) = page.buttons("findings")
    assert "A sync after every small write (320 ms)\nsave [kiln]\n32 syncs" in finding.text
    finding.click()
    assert page["matched"].text == "Matched: 320 ms (89.1%)"
    assert page.colour(4, 0.5) == page.colour(0, 0.5) != page.colour(4, 0.99)
    assert page.colour(0, 0.01) != page.colour(0, 0.9) == page.colour(0, 0.5)
    finding.click()
    assert page["matched"].text == ""


def test_hues_marks_and_themes(show):
    page = show("--weight", "calls", stdin=STORY)
    reads, syncs, writes = (page.colour(4, share) for share in (0.05, 0.4, 0.9))
    assert reads[2] > reads[1] > reads[0] and writes[0] > writes[1] > writes[2]
    assert syncs[2] > syncs[0] > syncs[1]
    page["theme"].click()
    assert sum(page.colour(4, 0.05)) < sum(reads) - 200

    page = show(stdin="app;step_[j];plain;vfs_read_[k] 1\n")
    assert [page.hover(level, 0.5)[0] for level in (2, 4)] == ["step [JIT]", "vfs_read [kernel]"]
    has_bar = [page.colour(level, 0.5) != page.colour(level, 0.5, y=16) for level in (2, 3, 4)]
    assert has_bar == [True, False, True]


def test_what_folded_stacks_lack_is_left_out(show):
    page = show("--weight", "bytes", stdin="app;a 1024\napp;b 3072\n")
    assert page["health"].text.startswith("Unverified")
    assert not any(
        page[name].is_displayed() for name in ["strip", "weights", "grouping", "findings"]
    )
    assert page.hover(2, 0.5) == ["b", "3.0 KiB (75.0%)"]


def test_a_real_recording_has_the_totals_of_folded_output(show):
    page = show("--by", "file,stack", "--weight", "calls", RECORDING)
    by_file = fold("io", "syncs", "--weight", "calls", "--by", "file", RECORDING)
    assert page["total"].text == f"Total: {sum(by_file.values())} calls"
    assert page["title"].text == "../every_call"
    page["search"].send_keys("empty/shared")
    assert page["matched"].text.startswith("Matched: 60 calls")


def test_narrow_frames_are_merged_and_can_be_reached(show):
    page = show(stdin="".join(f"app;f{n} {1 + (n == 77)}\n" for n in range(5000)))
    assert page.hover(2, 0.5)[:2] == ["5,000 narrow frames", "5,001 weight (100.0%)"]
    page.at(2, 0.5).click().perform()
    assert page.hover(2, 0.4)[0] == "f77"


def test_an_empty_selection_and_a_very_deep_stack(show):
    assert "nothing is selected" in show("splice", stdin=STORY)["notes"].text
    page = show(stdin=";".join(f"f{n}" for n in range(20000)) + " 1\n")
    page.driver.execute_script("scrollTo(0, document.body.scrollHeight)")
    page["search"].send_keys("f19999")
    assert page["matched"].text == "Matched: 1 weight (100.0%)"


HOSTILE = [
    "</script><script>document.title='x'</script>",
    "<!--<script>",
    "a\"'&lt]]>{{rows}}",
    "caf\udce9\x01",
]


def test_names_stay_text_in_the_page(show):
    page = show("--title", HOSTILE[0], stdin=entry("write", 1, stack=HOSTILE) * 300)
    assert page.driver.title == page["title"].text == HOSTILE[0]
    assert HOSTILE[0] in page["findings"].text
    for level, name in zip([5, 4, 3, 2], HOSTILE):
        page.hover(level, 0.5)
        shown = page["details"].get_property("textContent")
        assert shown.startswith(name.replace("\udce9", "\ufffd") + ": ")


def test_the_size_of_the_page_follows_stacks_and_not_events(tmp_path):
    sizes = []
    for events in 1000, 100_000:
        text = "".join(
            entry(count=4096, stack=["read", f"f{n % 5}"], time=n / events) for n in range(events)
        )
        run("flame", "-o", tmp_path / "io.html", stdin=text)
        sizes.append((tmp_path / "io.html").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def boxes_of(*arguments, **options):
    picture = ElementTree.fromstring(
        run("flame", "--format", "svg", "-o", "-", *arguments, **options).out
    )
    assert picture.find(f".//{SVG}script") is None
    return [
        (box.find(SVG + "title").text, box.find(SVG + "rect").attrib)
        for box in picture.iter(SVG + "g")
    ]


def test_the_picture_has_each_frame_in_its_place():
    boxes = dict(boxes_of(stdin=STORY))
    assert list(boxes) == [
        *(f"{name} (8.0 KiB, 100.0%)" for name in ["all", "kiln", "main"]),
        *["load (6.0 KiB, 75.0%)", "save (2.0 KiB, 25.0%)"],
        *["read (6.0 KiB, 75.0%)", "write (2.0 KiB, 25.0%)"],
    ]
    root, save = boxes["all (8.0 KiB, 100.0%)"], boxes["save (2.0 KiB, 25.0%)"]
    assert float(save["x"]) == pytest.approx(float(root["x"]) + 0.75 * float(root["width"]), abs=1)
    assert int(save["y"]) < int(root["y"])


@pytest.mark.parametrize("options", [["--by", "stack"], ["--by", "file,stack", "--reverse"]])
def test_the_picture_agrees_with_folded_output(options):
    arguments = ["io", "--weight", "calls", *options, RECORDING]
    expected = collections.Counter()
    for line, calls in fold(*arguments).items():
        for name in line.split(";"):
            expected[name] += calls
    actual = collections.Counter()
    for title, _ in boxes_of(*arguments)[1:]:
        name, calls = re.fullmatch(r"(.*) \((\d+) calls?, .*%\)", title).groups()
        actual[name] += int(calls)
    assert actual == expected


def test_names_stay_text_in_the_picture():
    titles = [title for title, _ in boxes_of("--title", "]]>&<", stdin=entry(stack=HOSTILE))]
    assert [title.partition(" (8 B")[0] for title in titles[:1:-1]] == HOSTILE[:3] + [
        "caf\ufffd\\x01"
    ]


def test_a_run_of_nameless_frames_is_one_box():
    stack = ["read", *["[unknown] (/usr/bin/git)"] * 3, "walk", "walk"]
    names = [title.split()[0] for title, _ in boxes_of("--by", "stack", stdin=entry(stack=stack))]
    assert names == ["all", "walk", "walk", "[git]", "read"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "flame needs a file to write"),
        (["-o", "a.png"], "a.png: its extension names no format; end it in .html or .svg"),
        (["-o", "a.svg", "--by", "tid,stack"], "--by: a flame graph takes"),
        (["-o", "a.svg", "--weight", "time"], "cannot give the weight 'time'"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, arguments, cause):
    assert cause in run("flame", *arguments, stdin=entry(), cwd=tmp_path, status=2).err
    assert list(tmp_path.iterdir()) == []
