"""Headless browsers, for the tests and the benchmark of the flame graph's page."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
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


@contextlib.contextmanager
def firefox(folder: Path) -> Iterator[Any]:
    """`folder` has conda-forge's firefox and geckodriver."""
    from selenium import webdriver
    from selenium.webdriver.firefox.options import Options
    from selenium.webdriver.firefox.service import Service

    options: Any = Options()
    options.binary_location = str(folder / "bin/FirefoxApp/firefox")
    for argument in "--headless", "--width=1300", "--height=1000":
        options.add_argument(argument)
    options.set_preference("network.dns.disabled", True)
    service = Service(str(folder / "bin/geckodriver"), log_path=os.devnull)
    driver = webdriver.Firefox(service=service, options=options)
    try:
        yield driver
    finally:
        driver.quit()
