"""The benchmark of the flame graph's page."""

import random
import statistics
import subprocess
import time
from pathlib import Path

from browser import chromium
from inputs import Inputs
from measure import ROUNDS

STACKS = 100_000

# Returns the milliseconds that the page's own handler takes, drawing included.
CLICK = """
const [target, x, y] = [document.querySelector(arguments[0]), arguments[1], arguments[2]];
const {left, top, width} = target.getBoundingClientRect();
const start = performance.now();
target.dispatchEvent(new MouseEvent('click', {clientX: left + x * width, clientY: top + y}));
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


def opening(binary: Path, inputs: Inputs) -> None:
    page = inputs.folder / "branching.html"
    text = inputs.kept("branching.txt", write_branching_text)
    start = time.perf_counter()
    subprocess.run([binary, "flame", "-q", text, "-o", page], check=True)
    print(f"\nA page of {STACKS} distinct stacks: {page.stat().st_size / 1e6:.1f} MB")
    print(f"  {'writing it':<34} {1000 * (time.perf_counter() - start):8.0f} ms")

    actions = {
        "zooming in": ("#graph", 0.5, 100),
        "zooming out": ("#graph", 0.5, 5),
        "switching the weight": ("#weights button:last-child", 0, 0),
    }
    times: dict[str, list[float]] = {label: [] for label in ["opening (target: 2 s)", *actions]}
    with chromium() as driver:
        for _ in range(ROUNDS):
            driver.get("about:blank")
            start = time.perf_counter()
            driver.get(page.as_uri())
            driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
            times["opening (target: 2 s)"].append(1000 * (time.perf_counter() - start))
            for label, click in actions.items():
                times[label].append(driver.execute_script(CLICK, *click))
    for label, measured in times.items():
        print(f"  {label:<34} {statistics.median(measured):8.0f} ms")
