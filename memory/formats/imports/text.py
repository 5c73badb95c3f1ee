"""The text of a file, however it was encoded."""

import codecs
import io
import re
from typing import IO

from memory.engine.values import gettext_noop
from memory.formats.imports.results import Unreadable

# UTF-32 comes first, since its mark starts like that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = (
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), gettext_noop("This is a spreadsheet or a zip file. Save it as CSV first.")),
    ((b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!"), gettext_noop("This file is compressed. Unpack it first.")),
    ((b"PGDMP", b"REDIS0", b"SQLite format"), gettext_noop("This is a database dump. Export its rows as CSV or JSON.")),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


class Text:
    """Reads a seekable file. Bytes that are not UTF-8 are taken as Windows-1252, as Excel writes them."""

    def __init__(self, file: IO[bytes]) -> None:
        file.seek(0)
        encoding = _encoding(file.read(512))
        file.seek(0)
        errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
        self._stream = io.TextIOWrapper(file, encoding, errors)
        self.is_windows_1252 = False

    def read(self, size: int) -> str:
        return self._mended(self._stream.read(size))

    def readline(self, limit: int) -> str:
        return self._mended(self._stream.readline(limit))

    def rewind(self) -> None:
        self._stream.seek(0)

    def release(self) -> None:
        """Leaves the file open for its owner."""
        self._stream.detach()

    def _mended(self, text: str) -> str:
        if text.isascii() or not _STRAY_BYTE.search(text):
            return text
        self.is_windows_1252 = True
        return text.translate(_WINDOWS_1252)


def _encoding(start: bytes) -> str:
    for signatures, message in _NOT_TEXT:
        if start.startswith(signatures):
            raise Unreadable(message)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[offset::2].count(0) > len(start) / 4:
            return encoding
    return "utf-8-sig"
