"""An execution's record of what each node did. Any part of it may be missing or of another type."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from memory.engine.values import Json, JsonObject, embedded_json

_MAX_FLATTED_VALUES = 2_000_000
_MAX_ANCESTORS = 200


def dig(value: Json, *path: str | int) -> Json:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def object_at(value: Json, *path: str | int) -> JsonObject:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def objects_at(value: Json, *path: str | int) -> list[JsonObject]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def text_at(value: Json, *path: str | int) -> str:
    found = dig(value, *path)
    return str(found) if isinstance(found, str | int) and not isinstance(found, bool) else ""


def number_at(value: Json, *path: str | int) -> int:
    found = dig(value, *path)
    if isinstance(found, str) and found.isdecimal() and len(found) < 16:
        return int(found)
    return int(found) if isinstance(found, int | float) and 0 <= found < 1e15 else 0


def describe(error: Json) -> str:
    """An error's words, without the request and the headers that n8n keeps beside them."""
    message, description = text_at(error, "message") or text_at(error), text_at(error, "description")
    return message if description in message else f"{message}: {description}".removeprefix(": ")


@dataclass(frozen=True, slots=True)
class Run:
    """One run of one node. Times are Unix milliseconds."""

    node: str
    fields: JsonObject

    @property
    def start(self) -> int:
        return number_at(self.fields, "startTime")

    @property
    def end(self) -> int:
        return self.start + number_at(self.fields, "executionTime")

    @property
    def caller(self) -> str:
        return text_at(self.fields, "source", 0, "previousNode")

    def items(self, output: int = 0) -> list[JsonObject]:
        return objects_at(self.fields, "data", "main", output)

    def received(self, port: str) -> JsonObject:
        return object_at(self.fields, "inputOverride", port, 0, 0, "json")

    def returned(self, port: str) -> list[JsonObject]:
        return [object_at(item, "json") for item in objects_at(self.fields, "data", port, 0)]

    def serves(self, port: str) -> bool:
        return port in object_at(self.fields, "inputOverride") or port in object_at(self.fields, "data")


class Execution:
    def __init__(self, record: JsonObject) -> None:
        self.record = record
        self.data = record if "resultData" in record else _unpacked(record.get("data"))
        self.workflow = _unpacked(record.get("workflowData"))
        self.id = text_at(record, "executionId") or text_at(record, "id")
        self.workflow_id = text_at(record, "workflowId") or text_at(self.workflow, "id")
        self.status = text_at(record, "status")
        self.nodes = {text_at(node, "name"): node for node in objects_at(self.workflow, "nodes")}
        run_data = object_at(self.data, "resultData", "runData")
        self.runs = {name: [Run(name, run) for run in objects_at(run_data, name)] for name in run_data}

    def type_of(self, node: str) -> str:
        return text_at(self.nodes, node, "type")

    def connected_to(self, node: str, port: str) -> list[str]:
        connections = object_at(self.workflow, "connections")
        return [
            name
            for name in connections
            if any(target.get("node") == node for target in objects_at(connections, name, port, 0))
        ]

    def ancestors(self, run: Run, item: int) -> Iterator[tuple[str, JsonObject]]:
        """The item that each earlier node gave on the way to this run's input item, nearest first."""
        for _ in range(_MAX_ANCESTORS):
            source, items = self.source_of(run)
            if source is None or item >= len(items):
                return
            yield source.node, object_at(items[item], "json")
            origin = paired_item(items[item])
            if origin is None and len(self.source_of(source)[1]) > 1:
                return
            run, item = source, origin or 0

    def source_of(self, run: Run) -> tuple[Run | None, list[JsonObject]]:
        """The run that fed this one, and the items that it passed."""
        source: Run | None = dig(self.runs, run.caller, number_at(run.fields, "source", 0, "previousNodeRun"))
        return source, source.items(number_at(run.fields, "source", 0, "previousNodeOutput")) if source else []


def paired_item(item: JsonObject) -> int | None:
    """Which input item an output item came from, if it was one alone."""
    paired = item.get("pairedItem")
    if isinstance(paired, list):
        paired = paired[0] if len(paired) == 1 else None
    return None if paired is None else number_at(paired, "item") or number_at(paired)


def _unpacked(value: Json) -> JsonObject:
    """n8n's database and its editor's API hold the data as text, in the form of the `flatted` library."""
    if isinstance(value, str):
        value = embedded_json(value)
    if isinstance(value, list) and value:
        try:
            value = _unflattened(value[0], value, count())
        except (ValueError, IndexError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def _unflattened(value: Json, table: list[Json], counter: Iterator[int], path: tuple[str, ...] = ()) -> Json:
    """Each string is the index of its real value, which may be one that contains it."""
    if next(counter) > _MAX_FLATTED_VALUES:
        raise ValueError("too many values")
    if isinstance(value, dict):
        return {key: _unflattened(child, table, counter, path) for key, child in value.items()}
    if isinstance(value, list):
        return [_unflattened(child, table, counter, path) for child in value]
    if not isinstance(value, str):
        return value
    target = None if value in path else table[int(value)]
    return target if isinstance(target, str) else _unflattened(target, table, counter, (*path, value))
