"""Turns the views of a recording database into DataFrames."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

import numpy
import pandas

_EVENT_FACT = "event:"

# Version 1 declares its addresses and flags as plain integers.
_VERSION_1_TYPES = {
    **dict.fromkeys("ip address from_ip from_address to_ip to_address".split(), "ADDRESS"),
    **dict.fromkeys("is_kernel is_guest is_hypervisor is_inlined is_jit".split(), "BOOLEAN"),
    **dict.fromkeys("is_mispredicted is_predicted is_in_transaction is_abort".split(), "BOOLEAN"),
}


class Samples(pandas.DataFrame):  # type: ignore[misc]
    """A DataFrame of samples, with the side tables. A selection of its rows keeps them."""

    frames: pandas.DataFrame
    """The call chains, indexed by `stack` and `depth`. The leaf has depth 0."""
    branches: pandas.DataFrame
    """The branch stacks, indexed by `branch_stack` and `position`. The latest branch is at 0."""
    stacks: pandas.Series
    """The folded text of each `stack`, root first."""
    events: pandas.DataFrame
    """The attributes of each recorded event, indexed by its name."""
    facts: dict[str, str]
    """What the header says: host, kernel, cpu_model and so on."""
    health: dict[str, float]
    """What is missing, such as lost_events."""

    _metadata = ["frames", "branches", "stacks", "events", "facts", "health"]

    @property
    def _constructor(self) -> type["Samples"]:
        return Samples


def _integers(values: Sequence[Any], is_address: bool = False) -> Any:
    """Nullable, since pandas would otherwise make floats of them, and round the large ones."""
    cells = numpy.array(values, dtype=object)
    is_missing = pandas.isna(cells)
    cells[is_missing] = 0
    is_huge = not is_address and len(cells) and cells.max() >= 2**63
    numbers = cells.astype("uint64" if is_huge else "int64")
    return pandas.arrays.IntegerArray(numbers.view("uint64") if is_address else numbers, is_missing)


def _column(declared_type: str, values: Sequence[Any]) -> Any:
    if declared_type == "TEXT":
        return numpy.array(values, dtype=object)
    numbers = _integers(values, is_address=declared_type == "ADDRESS")
    return numbers.astype("boolean") if declared_type == "BOOLEAN" else numbers


def _view(connection: sqlite3.Connection, view: str, *order: str) -> dict[str, Any]:
    described = connection.execute(f"PRAGMA table_info({view})")
    types = {name: _VERSION_1_TYPES.get(name, declared) for _, name, declared, *_ in described}
    rows = connection.execute(f"SELECT * FROM {view} ORDER BY {', '.join(order)}")
    columns = list(zip(*rows)) or [()] * len(types)
    return {name: _column(types[name], values) for name, values in zip(types, columns)}


def _spread(objects: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A column for each key that any of them has."""
    columns = {}
    for key in dict.fromkeys(key for each in objects for key in each):
        values = [each.get(key) for each in objects]
        numbers = [value for value in values if value is not None]
        fits = all(isinstance(value, int) for value in numbers) and (
            min(numbers) >= 0 or max(numbers) < 2**63
        )
        columns[key] = _integers(values) if fits else pandas.Series(values, dtype=object).array
    return columns


def _samples(connection: sqlite3.Connection) -> Samples:
    columns = _view(connection, "samples", "time", "id")
    del columns["id"]
    nanoseconds = columns.pop("time").to_numpy("int64", na_value=pandas.NaT.value)
    fields = json.loads(f"[{','.join(text or '{}' for text in columns.pop('fields'))}]")
    columns.update((f"field_{name}", values) for name, values in _spread(fields).items())
    samples = Samples(columns)
    samples.index = pandas.TimedeltaIndex(nanoseconds.view("timedelta64[ns]"), name="time")
    return samples


def _side_table(connection: sqlite3.Connection, view: str, *keys: str) -> pandas.DataFrame:
    return pandas.DataFrame(_view(connection, view, *keys)).set_index(list(keys))


def read_tables(connection: sqlite3.Connection) -> Samples:
    samples = _samples(connection)
    samples.frames = _side_table(connection, "frames", "stack", "depth")
    samples.branches = _side_table(connection, "branches", "branch_stack", "position")
    folded = dict(connection.execute("SELECT stack, folded FROM stacks"))
    samples.stacks = pandas.Series(folded, dtype=object, name="folded").rename_axis("stack")
    samples.health = dict(connection.execute("SELECT name, value FROM health"))

    facts = dict(connection.execute("SELECT name, value FROM facts ORDER BY input DESC"))
    events = [name for name in facts if name.startswith(_EVENT_FACT)]
    samples.events = pandas.DataFrame(
        _spread([json.loads(facts.pop(name)) for name in events]),
        index=pandas.Index([name.removeprefix(_EVENT_FACT) for name in events], name="event"),
    )
    samples.facts = facts
    return samples
