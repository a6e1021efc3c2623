"""Reads exports back with the programs that they are for."""

import ast
import collections
import json
import os
import re
import subprocess

import pandas

from harness import TESTDATA

ODD_NAMES = ["it's", 'say "no"', "back\\slash", "=1+1", "nan", "é€😀", "caf\udce9", "a,b"]
VALID_NAMES = [name.replace("\udce9", "\ufffd") for name in ODD_NAMES]


def totals(pairs):
    """As folded output has them: summed by line, without zeros."""
    sums = collections.Counter()
    for line, amount in pairs:
        sums[line] += 0 if pandas.isna(amount) else int(amount)
    return {line: total for line, total in sums.items() if total}


def fold_tables(samples, frames, weight):
    names = frames.sort_values("depth", ascending=False).groupby("stack").function.agg(";".join)
    return totals(zip(samples["stack"].map(names), samples[weight]))


def read_csv(path):
    table = pandas.read_csv(path, keep_default_na=False, na_values=[""])
    return table.replace("^'", "", regex=True)


def read_hdf5_frames(path):
    stacks = pandas.read_hdf(path, "stacks").rename_axis("stack").reset_index()
    return stacks.join(pandas.read_hdf(path, "frames"), on="frame")


def run_in(checkers, program, *arguments):
    """`program` may use pyarrow, duckdb and pandas, and sets `result`."""
    imports = "import duckdb, json, pandas, pyarrow.parquet, sys"
    command = [
        checkers / "bin" / "python",
        "-c",
        f"{imports}\n{program}\nprint(json.dumps(result))",
    ]
    done = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def duckdb(checkers, statement):
    rows = run_in(checkers, "result = duckdb.sql(sys.argv[1]).fetchall()", statement)
    return [tuple(row) for row in rows]


def pprof(checkers, *arguments):
    environment = {**os.environ, "GOTOOLCHAIN": "local", "GOFLAGS": "", "CGO_ENABLED": "0"}
    environment.pop("GOROOT", None)
    command = [checkers / "bin" / "go", "tool", "pprof", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    assert done.stderr == ""
    return done.stdout


def pprof_traces(checkers, path, sample_type, unit):
    """Each sample's labels, value, and frames from the root."""
    text = pprof(checkers, "-traces", f"-sample_index={sample_type}", f"-unit={unit}", path)
    for block in re.split(r"^-+\+-+\n", text, flags=re.M)[1:-1]:
        labels = dict(re.findall(r"^ *(\w+):  (.*)$", block, re.M))
        value, frames = re.search(r"^ *(\d+)\w*   (.*)", block, re.M | re.S).groups()
        names = [line.strip().removesuffix(" (inline)") for line in frames.splitlines()]
        yield labels, int(value), names[::-1]


def parse_text_format(lines):
    message = collections.defaultdict(list)
    for line in map(str.strip, lines):
        name, _, value = line.partition(" ")
        if line == "}":
            break
        if value == "{":
            message[name].append(parse_text_format(lines))
        elif value.startswith('"'):
            message[name[:-1]].append(ast.literal_eval(f"b{value}").decode())
        else:
            message[name[:-1]].append(ast.literal_eval(value))
    return message


class NflxProfile:
    def __init__(self, path):
        command = ["protoc", f"-I{TESTDATA}", "--decode=Profile", "nflxprofile.proto"]
        done = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
        assert done.stderr == b""
        self.fields = parse_text_format(iter(done.stdout.decode().splitlines()))
        self.nodes, self.params = (
            {entry["key"][0]: entry["value"][0] for entry in self.fields[name]}
            for name in ("nodes", "params")
        )

    def path(self, node, field="function_name"):
        parent = self.nodes[node]["parent"]
        return self.path(parent[0], field) + self.nodes[node][field] if parent else []

    def fold(self, counts_samples=False):
        pairs = zip(self.fields["samples"], self.fields["samples_value"], strict=True)
        return totals((";".join(self.path(node)), counts_samples or value) for node, value in pairs)
