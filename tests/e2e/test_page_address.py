"""A page's address holds its view, and the browser's history its steps."""

from selenium.webdriver import Keys

from made_up import calls, syncs
from pages import STORY, Page, in_both_browsers

pytestmark = in_both_browsers


def view_of(page):
    texts = "return arguments[0].map(id => document.getElementById(id).textContent)"
    shown = page.script(texts, ["total", "matched", "interval"])
    return shown + [page["search"].get_property("value"), page.pressed()]


def take_steps(page, steps):
    """The first view, and that after each step."""
    views = [view_of(page)]
    for step in steps:
        step()
        views.append(view_of(page))
        assert views[-1] != views[-2]
    return views


def test_the_address_holds_the_view_and_back_undoes_one_step(show):
    page = show(stdin=STORY)
    views = take_steps(
        page,
        [
            lambda: page.press("calls"),
            lambda: page.press("by file"),
            lambda: page.press("callees first"),
            lambda: page.at(1, 0.9).click().perform(),
            lambda: page.at(2, 0.9).click().perform(),
            lambda: page.drag(0.5, 0.96),
            lambda: page.search("/a & b#%20é|write/"),
        ],
    )
    assert "zoomed to write" in views[-1][0] and views[-1][2].startswith("from ")
    address = page.driver.current_url
    page.driver.refresh()
    assert view_of(page) == views[-1]

    for number, earlier in enumerate(views[-2::-1]):
        page.go_back(with_key=number % 2)
        assert view_of(page) == earlier
    page.type(Keys.ESCAPE * 3)
    assert view_of(page) == views[0]
    page.driver.forward()
    assert view_of(page) == views[1]

    page.driver.get("about:blank")
    colleague = Page(page.driver, address)
    assert view_of(colleague) == views[-1]
    colleague.go_back(with_key=True)
    assert view_of(colleague) == views[0]


def test_a_finding_and_a_match_are_in_the_address_and_reset_is_a_step(show):
    page = show("--by", "file,stack", stdin=STORY)
    first = view_of(page)
    page.press("by stack")
    page.buttons("findings")[0].click()
    marked = view_of(page)
    page.driver.refresh()
    assert view_of(page) == marked and page["details"].text == "fsync: 320 ms (89.1%)"
    page["reset"].click()
    assert view_of(page) == first and not page["reset"].is_enabled()
    page.go_back()
    assert view_of(page) == marked


def test_an_address_that_was_edited_or_is_another_pages(show):
    page = show(stdin=STORY)
    first, address = view_of(page), page.driver.current_url
    page.driver.get(address + "#weight=calls")
    assert page["total"].text == "Total: 71 calls"
    page.go_back(with_key=True)
    page.driver.get(address + "#weight=no&zoom=1.9999&bars=7-3&card=2&match=5&by=%&x")
    assert view_of(page) == first


def test_the_address_of_a_diff_holds_its_gate(show_diff):
    page = show_diff(calls(900) + syncs(2), calls(100) + syncs(40), status=1)
    views = take_steps(
        page, [lambda: page.press("read calls"), lambda: page.at(3, 0.5).click().perform()]
    )
    page.driver.refresh()
    assert view_of(page) == views[2]
    page.go_back()
    assert view_of(page) == views[1]
