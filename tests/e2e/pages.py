"""Drives a flame graph's page as a user would, and a made-up run to show on it."""

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import entry, leave, sample, wait_until

LEVEL_HEIGHT = 18

in_both_browsers = pytest.mark.parametrize(
    "browser", ["chromium", pytest.param("firefox", marks=pytest.mark.integration)], indirect=True
)


def call(syscall, stack, size, time, fd=3, result=None, duration=0.001):
    begin = entry(syscall, size, fd, [syscall, *reversed(stack)], time=time)
    return begin + leave(syscall, size if result is None else result, time=time + duration)


# In the first second 6 KiB are read, and in the tenth 2 KiB are written and synced.
STORY = (
    "".join(call("read", ["main", "load"], 1024, 100 + n / 10) for n in range(6))
    + call("read", ["main", "load"], 1024, 100.7, result=-11)
    + "".join(
        call("write", ["main", "save"], 64, 109 + n / 40, fd=1)
        + sample(
            "syscalls:sys_enter_fsync",
            "fd: 0x00000001",
            ["fsync", "save", "main"],
            time=109.002 + n / 40,
        )
        + leave("fsync", 0, time=109.012 + n / 40)
        for n in range(32)
    )
)


class Page:
    def __init__(self, driver, address):
        self.driver = driver
        driver.get(address)

    def __getitem__(self, name):
        return self.driver.find_element("id", name)

    def buttons(self, parent):
        visible = "return arguments[0].filter((each) => each.checkVisibility())"
        return self.script(visible, self[parent].find_elements("tag name", "button"))

    def press(self, label):
        self.driver.find_element("xpath", f"//button[text()='{label}']").click()

    def pressed(self):
        """The labels of the buttons that are down."""
        return self.script(
            "return [...document.querySelectorAll('[aria-pressed=true]')].map(e => e.textContent)"
        )

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, query):
        self.script("arguments[0].select()", self["search"])
        self.type(query)
        return self["matched"].text

    def go_back(self, with_key=False):
        """The browser moves in its own time."""
        address = self.driver.current_url
        self.type(Keys.ESCAPE) if with_key else self.driver.back()
        wait_until(lambda: self.driver.current_url != address)

    def levels_in_sight(self):
        """Those that are whole in the window, between the total and the footer."""
        room, total, footer = self.script(
            "return arguments[0].map(id => document.getElementById(id).getBoundingClientRect())",
            ["graph-room", "total", "footer"],
        )
        return [
            level
            for level in range(round(room["height"] / LEVEL_HEIGHT))
            if total["bottom"] <= room["top"] + level * LEVEL_HEIGHT <= footer["top"] - LEVEL_HEIGHT
        ]

    def move_to(self, name, share, y, actions=None):
        box = self.script("return arguments[0].getBoundingClientRect()", self[name])
        actions = actions or ActionChains(self.driver, duration=0)
        x = box["left"] + share * box["width"]
        actions.w3c_actions.pointer_action.move_to_location(int(x), int(box["top"] + y))
        return actions

    def at(self, level, share):
        return self.move_to("graph-room", share, (level + 0.5) * LEVEL_HEIGHT)

    def hover(self, level, share):
        self.at(level, share).perform()
        return self["tooltip"].text.split("\n")

    def drag(self, start, end):
        actions = self.move_to("strip", start, 20).click_and_hold()
        self.move_to("strip", end, 20, actions).release().perform()

    def colour(self, level, share, y=2):
        # Reading the page's own canvas again and again would put a warning in the console.
        script = """
            const [graph, [share, y]] = [document.getElementById('graph'), arguments];
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(graph, -Math.floor(graph.width * share), -y);
            return [...copy.getImageData(0, 0, 1, 1).data];
        """
        return tuple(self.driver.execute_script(script, share, level * LEVEL_HEIGHT + y))
