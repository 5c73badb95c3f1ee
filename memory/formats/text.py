"""An uploaded file as text, read a piece at a time so that its size does not matter."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TextIO

from memory.engine.decoding import ENCODINGS, decode
from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop

MAX_RECORD_CHARS = 64_000_000
_SAMPLE_BYTES = 1 << 16
_OTHER_FILES = (
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), gettext_noop("This is a spreadsheet or a zip file. Save it as CSV first.")),
    ((b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!"), gettext_noop("This file is compressed. Unpack it first.")),
    ((b"PGDMP", b"REDIS0", b"SQLite format"), gettext_noop("This is a database dump. Export its rows as CSV or JSON.")),
)
_NOT_TEXT = gettext_noop("The file is not text, or it mixes encodings. Save it again as UTF-8.")
_LONG_LINE = gettext_noop("Line %(line)s is too long to read.")


class Unreadable(Refusal):
    """A file that cannot be read. `message` takes `details` as `%(name)s`, so it can be translated."""

    def __init__(self, message: str, *, code: str = "unreadable_file", field: str = "file", **details: object) -> None:
        super().__init__(message % details if details else message, code=code, field=field)
        self.message = message
        self.details = details


@contextmanager
def open_text(file: IO[bytes], encodings: Sequence[str] = ENCODINGS) -> Iterator[TextIO]:
    """Takes a seekable file, and leaves it open for its owner."""
    file.seek(0)
    opening = file.read(100)
    for signatures, message in _OTHER_FILES:
        if opening.startswith(signatures):
            raise Unreadable(message)
    match = decode(_sample(file), encodings)
    if match is None:
        raise Unreadable(_NOT_TEXT)
    file.seek(0)
    text = io.TextIOWrapper(file, "utf_8_sig" if match.encoding == "utf_8" else match.encoding)
    try:
        yield text
    except UnicodeError:
        raise Unreadable(_NOT_TEXT) from None
    finally:
        text.detach()


def lines_of(text: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_CHARS), ""), 1):
        if len(line) == MAX_RECORD_CHARS:
            raise Unreadable(_LONG_LINE, line=number)
        yield line


def _sample(file: IO[bytes]) -> bytes:
    """The first piece that says anything about the encoding, ending between two characters."""
    file.seek(0)
    sample = file.read(_SAMPLE_BYTES)
    while sample.isascii() and (following := file.read(_SAMPLE_BYTES)):
        sample = following
    rest = bytearray(sample[-4:])
    while not rest[-4:].isascii() and len(rest) < _SAMPLE_BYTES and (following := file.read(4)):
        rest += following
    return sample[:-4] + rest
