"""Headless Chromium, for the tests and the benchmark of the flame graph's page."""

import contextlib
import shutil
from collections.abc import Iterator
from typing import Any

ARGUMENTS = [
    "--headless=new",
    "--window-size=1300,1000",
    # Its sandbox works neither as root nor in most containers. It opens only our own files.
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextlib.contextmanager
def chromium() -> Iterator[Any]:
    from selenium import webdriver
    from selenium.webdriver.chrome.options import Options
    from selenium.webdriver.chrome.service import Service

    options: Any = Options()
    for argument in ARGUMENTS:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Given a driver, Selenium does not go to fetch one.
    service = Service(shutil.which("chromedriver") or "chromedriver")
    driver = webdriver.Chrome(service=service, options=options)
    try:
        yield driver
    finally:
        driver.quit()
