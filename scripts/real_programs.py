"""Ordinary runs of widely used programs, for the scripts that look for false alarms."""

import shutil
import subprocess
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
ASYNCIO = """
import asyncio
async def serve(reader, writer):
    while line := await reader.readline():
        writer.write(line * 20)
    writer.close()
async def ask(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for _ in range(60):
        writer.write(b"item " * 60 + b"\\n")
        await reader.readexactly(301 * 20)
    writer.close()
async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    await asyncio.gather(*[ask(server.sockets[0].getsockname()[1]) for _ in range(20)])
asyncio.run(main())
"""
NODE_SERVER = """
const http = require("http");
const server = http.createServer((_, answer) => answer.end("item ".repeat(200)));
server.listen(0, "127.0.0.1", async () => {
    const ask = () => fetch(`http://127.0.0.1:${server.address().port}`).then((got) => got.text());
    for (let round = 0; round < 20; round++)
        await Promise.all([...Array(20)].map(ask));
    process.exit();
});
"""
SOURCES = {
    "Shop.java": JAVA,
    "test_shop.py": UNITTEST,
    "pack.js": NODE,
    "echo.py": ASYNCIO,
    "serve.js": NODE_SERVER,
    "shop.cc": "#include <iostream>\n#include <map>\nint main() { std::cout << 1; }\n",
    "shop.go": 'package main\nimport "fmt"\nfunc main() { fmt.Println(1) }\n',
}

# Each is run in a new folder with the sources, and one level below a link to this project.
COMMANDS = {
    "sqlite3": ["sqlite3", "a.db", "create table t(a);" + "insert into t values (1);" * 40],
    "javac": ["javac", "Shop.java"],
    "unittest": ["/usr/bin/python3", "-B", "-m", "unittest", "-q", "test_shop"],
    "node": ["node", "pack.js"],
    "node-http": ["node", "serve.js"],
    "npm": "npm ls --global --all --offline --no-update-notifier".split(),
    "asyncio": ["/usr/bin/python3", "echo.py"],
    "pip": "/usr/bin/python3 -m pip list --disable-pip-version-check".split(),
    "pandas": ["/usr/bin/python3", "-c", "import pandas"],
    "git-status": "git -C ../project --no-optional-locks status".split(),
    "git-grep": "git -C ../project grep -c stack".split(),
    "git-log": "git -C ../project log --stat -50".split(),
    "loader": ["env", "LD_LIBRARY_PATH=a:b:c:d", "perf", "--version"],
    "g++": "g++ -O1 shop.cc".split(),
    "clang": "clang++ -c shop.cc".split(),
    "go": "go build shop.go".split(),
    "make": "make -C ../project --dry-run --always-make".split(),
    "tar": "tar --zstd -cf all.tar.zst -C / usr/include".split(),
    "find": "find /usr/include -size +100k".split(),
    "grep": "grep -rc errno /usr/include".split(),
    "cp": "cp -a /usr/include/linux copy".split(),
    "perl": "perl -MFile::Find -MPOSIX -MData::Dumper -e find(sub{-s},'/usr/include')".split(),
    "jq": "jq length ../project/testdata/baselines/version-1.json".split(),
    "sqlite3-batch": [
        "sqlite3",
        "a.db",
        "create table t as select value, randomblob(100) from generate_series(1, 200000);"
        "create index i on t(value); select count(*) from t where value % 7 = 0",
    ],
}


def record(binary: Path, backend: str, command: list[str], folder: Path) -> None:
    """Into the folder's new.db."""
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    for name, text in SOURCES.items():
        (work / name).write_text(text)
    if not (folder / "project").exists():
        (folder / "project").symlink_to(Path(__file__).resolve().parents[1])
    recorder = [str(binary), "record", "--wait", "--backend", backend, "-o", "../new.db"]
    subprocess.run([*recorder, *command], cwd=work, capture_output=True, check=True)
