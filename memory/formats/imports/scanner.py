"""Walks JSON of any size, holding one value at a time."""

import json
import math
import re
from collections.abc import Callable, Iterator

from memory.engine.values import Json, gettext_noop
from memory.formats.text import MAX_RECORD_CHARS, Unreadable

_CHUNK = 1 << 18
# Enough of what follows a value to know that a number or a word was not cut short.
_LOOKAHEAD = 64
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(
    parse_constant=str, parse_float=lambda text: float(text) if math.isfinite(float(text)) else text, strict=False
)
_BROKEN = gettext_noop("The JSON is broken at line %(line)s. Look there for a stray or missing comma or quote.")
_CUT = gettext_noop("The JSON stops in the middle, at line %(line)s. The file was cut short: export it again.")
_TOO_BIG = gettext_noop("The value at line %(line)s is too large or too deeply nested to read.")


class Scanner:
    """Unlike a strict streaming parser, it accepts what exports really hold: NaN, half an emoji, a last comma."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read
        self._buffer = ""
        self._at = 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not space, a comment line or a code fence; empty at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._at = space.end() if space else self._at
            if len(self._buffer) - self._at < _LOOKAHEAD and self._fill():
                continue
            if not self._buffer.startswith(("//", "```"), self._at):
                return self._buffer[self._at : self._at + 1]
            while (end := self._buffer.find("\n", self._at)) < 0 and self._fill():
                pass
            self._at = len(self._buffer) if end < 0 else end

    def value(self) -> Json:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_open = error.msg.startswith("Unterminated")
                if (is_open or len(self._buffer) - error.pos < _LOOKAHEAD) and self._fill():
                    continue
                raise self._fault(error.pos, is_open) from None
            except (RecursionError, ValueError):
                raise Unreadable(_TOO_BIG, line=self._line(self._at)) from None
            self._at = end
            return value

    def items(self) -> Iterator[Json]:
        for _ in self._entries("]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """The caller reads each key's value before it asks for the next."""
        for _ in self._entries("}"):
            if self.peek() != '"':
                raise self._fault(self._at)
            key = self.value()
            self._take(":")
            yield key

    def _entries(self, closer: str) -> Iterator[None]:
        self._take(self.peek())
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._take(",")
        self._take(closer)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._fault(self._at)
        self._at += 1

    def _fill(self) -> bool:
        held = len(self._buffer) - self._at
        if held > MAX_RECORD_CHARS:
            raise Unreadable(_TOO_BIG, line=self._line(self._at))
        more = self._read(max(_CHUNK, held))
        if more:
            self._lines_before = self._line(self._at) - 1
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _line(self, position: int) -> int:
        return self._lines_before + self._buffer.count("\n", 0, position) + 1

    def _fault(self, position: int, is_open: bool = False) -> Unreadable:
        is_cut = is_open or not self._buffer[position:].strip()
        return Unreadable(_CUT if is_cut else _BROKEN, line=self._line(position))
