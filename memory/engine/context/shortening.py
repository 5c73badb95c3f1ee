"""Making a value fit a number of characters of JSON, as a person would, with a mark at every cut.

The value's pieces are ranked, and taken until one does not fit. So a higher limit never holds less.
"""

import re
from operator import itemgetter

from msgspec import Struct, field

from memory.engine.context.encoding import is_table, more
from memory.engine.context.excerpts import NO_TERMS, Terms, relevance, shorten_text
from memory.engine.context.fields import Role, role_of
from memory.engine.values import Json, compact

# Lower ranks are kept first. A record's id, name, date, amount and state rank 0.
_RANKS: dict[Role, float] = {"place": 0.6, "stamp": 0.6, "link": 0.9, "plain": 1.0, "prose": 2.5, "noise": 4.0}
_SMALL = 50
_TEXT_STEP = 200
_ROW_CELLS = 30
_MARK = re.compile(r"…\[\+(\d{1,9}) (?:more|chars|columns)\]")
_NO_CELL = "…"
_CELL_CHARS = len(compact(_NO_CELL)) + 1


class _Node(Struct, eq=False):
    parent: "_Node | None"
    key: Json
    value: Json
    # What taking it costs, apart from its members. That includes room for its mark.
    cost: int
    taken: "dict[Json, _Node]" = field(default_factory=dict)
    # For a text, the characters that it may have.
    limit: int = 0
    # For a table, the columns in use.
    columns: set[int] | None = None
    is_whole: bool = False


def is_shortened(text: str) -> bool:
    return "…[+" in text


def says_nothing(value: Json) -> bool:
    """Whether shortening left only a mark."""
    return isinstance(value, str) and _MARK.fullmatch(value) is not None


def shorten(value: Json, limit: int, terms: Terms = NO_TERMS) -> Json:
    """`value` within `limit` characters, or a bare mark when nothing fits. Pieces that hold a term are kept first."""
    if isinstance(value, str):
        return shorten_text(value, limit, terms)
    if len(text := compact(value)) <= limit:
        return value
    top, pieces = _Node(None, None, [value], 0), _Pieces(terms)
    pieces.add(top, 0, "", value, 0.0, 0)
    for _, node, chars in sorted(pieces.found, key=itemgetter(0)):
        limit -= _cost(node)
        if limit < min(chars, _SMALL):
            break
        _take(node)
        node.limit += min(chars, limit)
        limit -= chars
    return _built(top.taken[0], terms) if top.taken else more(len(text), "chars")


class _Pieces:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        # A rank, a node, and for a text the further characters that it gets.
        self.found: list[tuple[float, _Node, int]] = []

    def add(self, parent: _Node, key: Json, name: str, value: Json, rank: float, cost: int) -> None:
        """`name` is the path of keys to the value, and `cost` what its key and comma take."""
        # A list of plain values in a list is often a row, whose values mean what their places say.
        is_row = isinstance(value, list) and isinstance(parent.value, list) and parent.parent is not None
        if is_row := is_row and len(value) <= _ROW_CELLS and not any(isinstance(cell, dict | list) for cell in value):
            value = [shorten_text(cell, 2 * _SMALL) if isinstance(cell, str) else cell for cell in value]
        size, role = len(compact(value)), role_of(name, value)
        if isinstance(value, str) and role == "prose" and size > _TEXT_STEP // 2:
            node, start = _Node(parent, key, value, cost), rank + _RANKS[role] - min(self._bearing([value])[0], 1)
            for at in range(0, size, _TEXT_STEP):
                self.found.append((start + 1.2 * at / (at + 1_000), node, min(size - at, _TEXT_STEP)))
        elif size <= _SMALL or not isinstance(value, dict | list) or is_row:
            own = _RANKS.get(role, 0.0)
            if isinstance(value, dict) and role != "noise":
                own = min([own, *(_RANKS.get(role_of(*inner), 0.0) for inner in value.items())])
            self.found.append((rank + own, _Node(parent, key, value, cost + size, is_whole=True), 0))
        elif is_table(value):
            self._add_table(_Node(parent, key, value, cost + 62, columns=set()), name, rank)
        elif isinstance(value, dict):
            node = _Node(parent, key, value, cost + (21 if len(value) > 1 else 2))
            bearings = self._bearing([str(inner) for inner in value])
            for (inner, child), bearing in zip(value.items(), bearings, strict=True):
                if not says_nothing(child):
                    path = f"{name}.{inner}" if name else inner
                    self.add(node, inner, path, child, rank + 0.05 - min(bearing, 1), len(compact(inner)) + 2)
        else:
            node = _Node(parent, key, value, cost + (18 if len(value) > 1 else 2))
            for at, place in self._in_order(value):
                self.add(node, at, name, value[at], rank + place, 1)

    def _add_table(self, table: _Node, name: str, rank: float) -> None:
        columns, rows = table.value["columns"], table.value["rows"]
        if "everyRow" in table.value:
            self.add(table, "everyRow", name, table.value["everyRow"], rank + 0.1, len('"everyRow":,'))
        # A sheet names its columns freely, but its first text says what a row is.
        texts = (at for at, cell in enumerate(rows[0] if rows else ()) if isinstance(cell, str))
        first = next((at for at in texts if role_of(columns[at], rows[0][at]) in ("plain", "name")), None)
        for at, place in self._in_order(rows):
            row = _Node(table, at, rows[at], 3)
            for column, cell in enumerate(rows[at]):
                self.add(row, column, "name" if column == first else columns[column], cell, rank + place, 0)

    def _in_order(self, members: list[Json]) -> list[tuple[int, float]]:
        """Each member's position and what it adds to a rank: those that hold a term come first, and in more detail."""
        bearings = self._bearing(list(map(compact, members)) if self.terms else [""] * len(members))
        order = sorted((at for at, m in enumerate(members) if not says_nothing(m)), key=lambda at: -bearings[at])
        return [
            (at, 1.4 * rank / (rank + 8) - min(bearings[at], 1) * (len(order) > 1)) for rank, at in enumerate(order)
        ]

    def _bearing(self, texts: list[str]) -> list[float]:
        return relevance(texts, self.terms)


def _cost(node: _Node) -> int:
    """Of a node and of those above it that are not yet taken."""
    cost = 0
    while (parent := node.parent) and node.key not in parent.taken:
        cost += node.cost
        table = parent.parent
        if parent.columns is not None and node.key != "everyRow":
            cost += _CELL_CHARS * len(parent.columns)
        elif table and table.columns is not None and parent.key != "everyRow":
            # A cell takes the place of a mark. The first in its column brings the name, and a mark for every row.
            cost -= min(node.cost, _CELL_CHARS - 1)
            if node.key not in table.columns:
                cost += len(compact(table.value["columns"][node.key])) + 1 + _CELL_CHARS * (len(table.taken) + 1)
        node = parent
    return cost


def _take(node: _Node) -> None:
    while (parent := node.parent) and node.key not in parent.taken:
        parent.taken[node.key] = node
        if (table := parent.parent) and table.columns is not None and parent.key != "everyRow":
            table.columns.add(node.key)
        node = parent


def _built(node: _Node, terms: Terms) -> Json:
    value = node.value
    if node.is_whole:
        return value
    if isinstance(value, str):
        return shorten_text(value, node.limit, terms)
    if node.columns is not None:
        return _built_table(node, sorted(node.columns), terms)
    if isinstance(value, dict):
        fields = {key: _built(node.taken[key], terms) for key in value if key in node.taken}
        cut = sum([_stands_for(child) for key, child in value.items() if key not in fields])
        return fields | {"…": more(cut)} if cut else fields
    members = [_built(node.taken[at], terms) for at in sorted(node.taken)]
    cut = sum(map(_stands_for, value)) - len(members)
    return [*members, more(cut)] if cut else members


def _built_table(node: _Node, columns: list[int], terms: Terms) -> Json:
    table = node.value
    shared = {"everyRow": _built(node.taken["everyRow"], terms)} if "everyRow" in node.taken else {}
    rows = [
        [_built(row.taken[column], terms) if column in row.taken else _NO_CELL for column in columns]
        for row in map(node.taken.get, range(len(table["rows"])))
        if row
    ]
    lost_rows = len(table["rows"]) - len(rows) + (_stands_for(table["more"]) if "more" in table else 0)
    lost_columns = len(table["columns"]) - len(columns) + len(table.get("everyRow", ()) if not shared else ())
    has_gaps = any(_NO_CELL in row for row in rows)
    marks = (more(lost_rows) if lost_rows else "") + (more(lost_columns, "columns") if lost_columns else "")
    marks = marks or (more(sum(row.count(_NO_CELL) for row in rows), "cells") if has_gaps else "")
    names = [table["columns"][column] for column in columns]
    return shared | ({"columns": names, "rows": rows} if rows else {}) | ({"more": marks} if marks else {})


def _stands_for(value: Json) -> int:
    """A mark from an earlier cut stands for as many members as it says."""
    mark = _MARK.match(value) if isinstance(value, str) and "more]" in value[:20] else None
    return min(int(mark[1]), 9_999) if mark else 1
