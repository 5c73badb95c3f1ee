"""Draws any JSON value as labelled lines and tables, with each id a link to its explanation."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from urllib.parse import quote

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from memory.engine.context.encoding import without_binaries
from memory.engine.facts import looks_like_id, names_an_id
from memory.engine.values import Json, as_text, clip, read_time

_MAX_VALUES = 1500
_MAX_ROWS = 100
_MAX_COLUMNS = 9
_MAX_DEPTH = 12
_MAX_TEXT_CHARS = 4000
_MAX_LINKED_CHARS = 20_000
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]{0,20})?")
_WORD = re.compile(r"(#?\w(?:[\w.@-]{0,80}\w)?)")


def readable(value: Json, page_url: str = "") -> SafeString:
    """`page_url` is the execution's page, with its query string. A long value is cut, and says so."""
    return format_html('<div class="value">{}</div>', _Drawing(page_url).value(value, "", 0))


def with_ids(text: str, page_url: str) -> SafeString:
    if not page_url:
        return escape(text)
    parts = _WORD.split(text[:_MAX_LINKED_CHARS])
    drawn = (_id(part, page_url) if at % 2 and _is_id(part) else escape(part) for at, part in enumerate(parts))
    return mark_safe("".join(drawn) + escape(text[_MAX_LINKED_CHARS:]))


def _is_id(word: str) -> bool:
    return not word.isalpha() and looks_like_id(word)


def _id(value: str, page_url: str) -> SafeString:
    return format_html(
        '<a class="id" href="{}&amp;explain={}" title="{}">{}</a>',
        *(page_url, quote(value, safe=""), _("Where did this come from?"), value),
    )


def _day_in_words(text: str) -> str:
    """An ISO date's weekday. A time that names a zone also gets its day and hour in the project's."""
    if not (_ISO_DATE.fullmatch(text) and read_time(text)):
        return ""
    moment = datetime.fromisoformat(text)
    return date_format(timezone.localtime(moment), "l, j M, H:i") if moment.tzinfo else date_format(moment, "l")


def _is_plain(value: Json) -> bool:
    if isinstance(value, list):
        return all(not isinstance(item, dict | list) and len(as_text(item)) <= 40 for item in value[:_MAX_ROWS])
    return not isinstance(value, dict) or not value


class _Drawing:
    def __init__(self, page_url: str) -> None:
        self.page_url = page_url
        self.room = _MAX_VALUES

    def value(self, value: Json, key: str, depth: int) -> str:
        self.room -= 1
        if value is None or value in ("", [], {}):
            return format_html('<span class="muted">{}</span>', _("empty"))
        if not isinstance(value, dict | list) or depth > _MAX_DEPTH:
            return self._text(as_text(value), key)
        if isinstance(value, list):
            return self._list(value, key, depth + 1)
        if _is_table(value):
            return self._rows(value["columns"], value["rows"], depth + 1) + self._rest(value, depth + 1)
        return self._pairs(value, depth + 1)

    def _text(self, text: str, key: str) -> str:
        if self.page_url and len(text) <= 80 and " " not in text and names_an_id(key):
            return _id(text, self.page_url)
        if day := _day_in_words(text):
            return format_html('<span class="words">{}</span> <span class="muted small">{}</span>', text, day)
        shown = clip(without_binaries(text), _MAX_TEXT_CHARS)
        return format_html('<span class="words">{}</span>', with_ids(shown, self.page_url))

    def _pairs(self, fields: dict[str, Json], depth: int) -> str:
        pairs = [
            ("" if _is_plain(child) else "wide", clip(name, 200), self.value(child, name, depth))
            for name, child in self._while_room(fields.items())
        ]
        drawn = format_html_join("", '<dt class="{0}">{1}</dt><dd class="{0}">{2}</dd>', pairs)
        return format_html('<dl class="pairs">{}</dl>{}', drawn, _more(len(fields) - len(pairs)))

    def _list(self, items: list[Json], key: str, depth: int) -> str:
        if columns := _shared_columns(items[:_MAX_ROWS]):
            rows = [[item.get(name) for name in columns] if isinstance(item, dict) else [item] for item in items]
            return self._table(columns, rows, depth)
        drawn = [(self.value(item, key, depth),) for item in self._while_room(items)]
        more = _more(len(items) - len(drawn))
        if _is_plain(items):
            return format_html("{}{}", format_html_join(", ", "{}", drawn), more)
        return format_html('<ul class="items">{}</ul>{}', format_html_join("", "<li>{}</li>", drawn), more)

    def _rows(self, columns: list[str], rows: list[Json], depth: int) -> str:
        """Many columns of nested values read better one row under another."""
        regular = all(isinstance(row, list) and len(row) <= len(columns) for row in rows)
        if regular and len(columns) > 2 and not all(_is_plain(cell) for row in rows for cell in row):
            return self._list([dict(zip(columns, row, strict=False)) for row in rows], "", depth)
        return self._table(columns, rows, depth)

    def _table(self, columns: Sequence[str], rows: list[Json], depth: int) -> str:
        drawn = [(self._cells(columns, row, depth),) for row in self._while_room(rows)]
        return format_html(
            '<div class="table-wrap" tabindex="0"><table class="table compact"><thead><tr>{}</tr></thead>'
            "<tbody>{}</tbody></table></div>{}",
            format_html_join("", '<th scope="col">{}</th>', ((name,) for name in columns)),
            format_html_join("", "<tr>{}</tr>", drawn),
            _more(len(rows) - len(drawn)),
        )

    def _cells(self, columns: Sequence[str], row: Json, depth: int) -> str:
        if not isinstance(row, list) or len(row) > len(columns):
            return format_html('<td colspan="{}">{}</td>', len(columns), self.value(row, "", depth))
        cells = zip(columns, [*row, *[None] * (len(columns) - len(row))], strict=True)
        return format_html_join(
            "", "<td>{}</td>", (("" if cell is None else self.value(cell, name, depth),) for name, cell in cells)
        )

    def _rest(self, table: dict[str, Json], depth: int) -> str:
        rest = {name: child for name, child in table.items() if name not in ("columns", "rows")}
        return self._pairs(rest, depth) if rest else mark_safe("")

    def _while_room(self, items: Iterable[Json]) -> Iterable[Json]:
        for count, item in enumerate(items):
            if self.room <= 0 or count >= _MAX_ROWS:
                return
            yield item


def _is_table(value: dict[str, Json]) -> bool:
    """The form in which a context sends a uniform list."""
    columns = value.get("columns")
    named = isinstance(columns, list) and bool(columns) and all(isinstance(name, str) for name in columns)
    return named and isinstance(value.get("rows"), list)


def _shared_columns(items: list[Json]) -> list[str]:
    if len(items) < 2 or not all(isinstance(item, dict) and all(map(_is_plain, item.values())) for item in items):
        return []
    columns = list(dict.fromkeys(name for item in items for name in item))
    # Items with no key in common would make a table that is nearly all gaps.
    is_shared = any(all(name in item for item in items) for name in columns)
    return columns if is_shared and len(columns) <= _MAX_COLUMNS else []


def _more(count: int) -> str:
    if count <= 0:
        return ""
    return format_html('<p class="muted small">{}</p>', _("%(count)s more in the raw view") % {"count": count})
