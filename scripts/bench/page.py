"""The benchmark of the flame graph's page."""

import random
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from browser import chromium
from inputs import Inputs
from measure import REFERENCES, ROUNDS

STACKS = 100_000

# Returns the milliseconds that the page's own handler takes, drawing included.
ACT = """
const [target, x, y, text] = [document.querySelector(arguments[0]), ...[...arguments].slice(1)];
const {left, top, width} = target.getBoundingClientRect();
const start = performance.now();
if (text) Object.assign(target, {value: text}).dispatchEvent(new Event('input'));
else target.dispatchEvent(new MouseEvent('click', {clientX: left + x * width, clientY: top + y}));
document.getElementById('graph').getContext('2d').getImageData(0, 0, 1, 1);
return performance.now() - start;
"""


def write_branching_text(path: Path) -> None:
    """Each stack leaves an earlier one somewhere, as in a real program, and is 20 to 40 deep."""
    dice = random.Random(1)
    stacks = [[0, 1, 2]]
    with path.open("w") as out:
        for number in range(STACKS):
            stack = dice.choice(stacks)[: dice.randint(3, 19)]
            stack += [dice.randrange(30_000) for _ in range(dice.randint(20, 40) - len(stack))]
            stacks.append(stack)
            syscall, size = dice.choice(["read", "write"]), dice.randrange(1, 65536)
            out.write(f"app 7 [000] {1 + number / 1e4:.6f}: syscalls:sys_enter_{syscall}: ")
            out.write(f"fd: 0x{3 + number % 9:08x}, buf: 0x1000, count: 0x{size:08x}\n")
            out.writelines(f"\t{n:16x} module::function_{n}+0x1 (/opt/app)\n" for n in stack[::-1])
            out.write("\n")


def use(driver: Any, page: Path) -> dict[str, float]:
    """The milliseconds of each thing that a user does."""
    driver.get("about:blank")
    start = time.perf_counter()
    driver.get(page.as_uri())
    driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    opened = 1000 * (time.perf_counter() - start)
    actions = {
        "zooming in": ("#graph", 0.5, 100),
        "zooming out": ("#graph", 0.5, 5),
        "switching the weight": ("#weights button:last-child", 0, 0),
        "a search for half of the stacks": ("#search", 0, 0, "write"),
    }
    return {"opening (target: 2 s)": opened} | {
        label: driver.execute_script(ACT, *action) for label, action in actions.items()
    }


def opening(binary: Path, inputs: Inputs) -> None:
    text = inputs.kept("branching.txt", write_branching_text)
    builds = [str(binary), *filter(None, [REFERENCES.get(str(binary))])]
    pages = [inputs.folder / f"branching-{number}.html" for number in range(len(builds))]
    rounds: list[list[dict[str, float]]] = [[] for _ in builds]
    with chromium() as driver:
        for _ in range(ROUNDS):
            for build, page, measured in zip(builds, pages, rounds):
                start = time.perf_counter()
                subprocess.run([build, "flame", "-q", text, "-o", page], check=True)
                writing = {"writing it": 1000 * (time.perf_counter() - start)}
                measured.append(writing | use(driver, page))

    sizes = ", reference ".join(f"{page.stat().st_size / 1e6:.1f} MB" for page in pages)
    print(f"\nA page of {STACKS} distinct stacks: {sizes}")
    for label in rounds[0][0]:
        medians = [statistics.median(each[label] for each in measured) for measured in rounds]
        print(f"  {label:<34}", "   reference ".join(f"{each:8.0f} ms" for each in medians))
