"""The rules of docs/architecture.md for the source itself."""

import collections
import re

from harness import ROOT

SOURCES = {path.relative_to(ROOT / "src"): path.read_text() for path in ROOT.glob("src/**/*.[ch]")}


def test_no_folder_includes_from_a_later_one():
    folders = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert set(folders) == {path.parts[0] for path in SOURCES}
    upward = [
        f"{path} includes from {included}/"
        for path, text in SOURCES.items()
        for included in re.findall(r'#include "([^/"]+)/', text)
        if folders.index(included) > folders.index(path.parts[0])
    ]
    assert upward == []


def test_a_backend_includes_no_other_and_nothing_else_includes_it():
    outside = [
        f"{path} includes from record/{backend}/"
        for path, text in SOURCES.items()
        for backend in re.findall(r'#include "record/(\w+)/', text)
        if path.parts[:2] != ("record", backend)
    ]
    assert outside == []


def test_a_struct_tag_has_one_meaning():
    definers = collections.defaultdict(set)
    for path, text in SOURCES.items():
        for tag in re.findall(r"\bstruct (\w+) \{$", text, re.M):
            definers[tag].add(str(path))
    assert len(definers) > 100
    assert {tag: paths for tag, paths in definers.items() if len(paths) > 1} == {}


def test_every_link_in_the_manual_resolves():
    pages = {
        path: re.sub(r"(?ms)^```.*?^```", "", path.read_text())
        for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    }

    def resolves(page, link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        headings = re.findall(r"(?m)^#+ (.*)", pages.get(target, ""))
        anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        return anchor in anchors if anchor else target.exists()

    links = [
        (page, link)
        for page, text in pages.items()
        for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", text)
    ]
    assert len(links) > 50
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_every_page_that_the_code_names_exists():
    named = {name for text in SOURCES.values() for name in re.findall(r"docs/\w+\.md", text)}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
