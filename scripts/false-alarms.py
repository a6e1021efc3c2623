"""Records identical runs of real programs, and counts the verdicts of the gate on them.

usage: false-alarms.py BINARY [PAIRS [BACKEND]]

Each pair is a baseline and the next run's recording, under `diff --strict`. Any verdict but a pass
is printed, and makes this fail. It needs: scripts/packages install alarms
"""

import collections
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

JAVA = """
import java.util.*;
public class Shop {
    record Order(String item, int count) {}
    public static void main(String[] items) {
        List<Order> orders = Arrays.stream(items).map(item -> new Order(item, 1)).toList();
        System.out.println(orders.stream().mapToInt(Order::count).sum());
    }
}
"""
UNITTEST = """
import json, sqlite3, subprocess, tempfile, unittest
class Shop(unittest.TestCase):
    def test_file(self):
        with tempfile.NamedTemporaryFile("w+") as file:
            json.dump(list(range(50000)), file)
            file.seek(0)
            self.assertEqual(len(json.load(file)), 50000)
    def test_database(self):
        with tempfile.TemporaryDirectory() as folder:
            database = sqlite3.connect(folder + "/a.db", isolation_level=None)
            database.executescript("create table t(a);" + "insert into t values (1);" * 10)
            database.close()
    def test_child(self):
        self.assertEqual(subprocess.check_output(["echo", "a"]), b"a\\n")
"""
NODE = """
const fs = require("fs"), zlib = require("zlib"), {pipeline} = require("stream/promises");
Promise.all([...Array(20).keys()].map(async (number) => {
    await fs.promises.writeFile(`${number}.json`, JSON.stringify([...Array(30000).keys()]));
    await pipeline(fs.createReadStream(`${number}.json`), zlib.createGzip(),
                   fs.createWriteStream(`${number}.gz`));
})).then(() => console.log(fs.readdirSync(".").length));
"""
SOURCES = {"Shop.java": JAVA, "test_shop.py": UNITTEST, "pack.js": NODE}
COMMANDS = {
    "sqlite3": ["sqlite3", "a.db", "create table t(a);" + "insert into t values (1);" * 40],
    "javac": ["javac", "Shop.java"],
    "unittest": ["/usr/bin/python3", "-B", "-m", "unittest", "-q", "test_shop"],
    "node": ["node", "pack.js"],
}


def record(binary: Path, backend: str, command: list[str], folder: Path) -> None:
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    for name, text in SOURCES.items():
        (work / name).write_text(text)
    recorder = [str(binary), "record", "--wait", "--backend", backend, "-o", "../new.db"]
    subprocess.run([*recorder, *command], cwd=work, capture_output=True, check=True)


def count_verdicts(
    binary: Path, backend: str, command: list[str], pairs: int, folder: Path
) -> collections.Counter[str]:
    verdicts: collections.Counter[str] = collections.Counter()
    record(binary, backend, command, folder)
    for _ in range(pairs):
        subprocess.run([binary, "export", "-q", "new.db", "-obase.json"], cwd=folder, check=True)
        record(binary, backend, command, folder)
        gate = [str(binary), "diff", "--strict", "--format", "json", "base.json", "new.db"]
        done = subprocess.run(gate, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        result = json.loads(done.stdout)
        is_doubted = done.returncode and result["verdict"] == "pass"
        verdicts["pass in doubt" if is_doubted else result["verdict"]] += 1
        if done.returncode:
            print(result["summary"], result["doubts"], result["grew"][:1], file=sys.stderr)
    return verdicts


def main(binary: str, pairs: str = "100", backend: str = "auto") -> bool:
    tool = Path(binary).resolve()
    is_quiet = True
    for name, command in COMMANDS.items():
        with tempfile.TemporaryDirectory() as folder:
            verdicts = count_verdicts(tool, backend, command, int(pairs), Path(folder))
        print(f"{name}: {dict(verdicts)}", flush=True)
        is_quiet &= set(verdicts) == {"pass"}
    return is_quiet


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 4 else __doc__)
