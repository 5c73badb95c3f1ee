"""Zeroes the unused space inside the pages of a SQLite file.

`secure_delete` zeroes a row when it is deleted. But when SQLite moves rows to another page, it may leave their bytes in
the gap between the old page's cell pointers and its cells, where no later deletion reaches them. Only VACUUM would, and
it holds every save until the whole file is rewritten. SQLite never reads that gap, so zeroing it changes no row, even
if the power fails halfway. The layout is in section 1.6 of https://www.sqlite.org/fileformat2.html.
"""

import os
import struct
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO

from memory.engine.errors import Refusal

# The length of a b-tree page's header, by its first byte.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
# Any other page in use starts with a page number, whose first byte is 0 or 1 in a file with fewer pages than this.
_MOST_PAGES = 2**25
# SQLite keeps its locks on the page at this place, and Windows refuses to read it.
_LOCK_BYTE = 2**30
_READ_BYTES = 1024**2
_PAGES_A_BATCH = 500
_seeking = threading.Lock()


class StoreFile:
    def __init__(self, path: Path) -> None:
        status = path.stat()
        self._file, self._size = _open_for_good(path, status.st_ino), status.st_size
        header = self._read(0, 100)
        self._page_size = int.from_bytes(header[16:18]) << (16 if header[16:18] == b"\0\1" else 0)
        has_pointer_maps = any(header[52:56])
        if (
            not header.startswith(b"SQLite format 3\0")
            or has_pointer_maps
            or self._size >= _MOST_PAGES * self._page_size
        ):
            raise Refusal("This store's pages cannot be cleared one by one. Run `tembory compact` at a quiet time.")

    def pages_with_stray_bytes(self) -> Iterator[list[int]]:
        """Their places in the file, in batches. It needs no lock, since `zero_gaps` looks at each page again."""
        found: list[int] = []
        for block_start in range(0, self._size, _READ_BYTES):
            # The first page has a longer header, and holds only the tables' definitions.
            start = block_start + (self._page_size if block_start in (0, _LOCK_BYTE) else 0)
            block = self._read(start, block_start + _READ_BYTES - start)
            for at in range(0, len(block), self._page_size):
                if block[at] in _HEADER_BYTES and _stray_bytes(block[at : at + self._page_size]):
                    found.append(start + at)
            if len(found) >= _PAGES_A_BATCH:
                yield found
                found = []
        if found:
            yield found

    def zero_gaps(self, pages: list[int]) -> None:
        """Call it only while nothing else can write to the file."""
        for place in pages:
            if gap := _stray_bytes(self._read(place, self._page_size)):
                with _seeking:
                    self._file.seek(place + gap.start)
                    self._file.write(bytes(len(gap)))
        os.fsync(self._file.fileno())

    def _read(self, place: int, count: int) -> bytes:
        with _seeking:
            self._file.seek(place)
            return self._file.read(count)


def _stray_bytes(page: bytes) -> range | None:
    """A b-tree page's gap, if anything but zeros is in it."""
    if not page or page[0] not in _HEADER_BYTES:
        return None
    cells, first_cell = struct.unpack_from(">HH", page, 3)
    gap = range(_HEADER_BYTES[page[0]] + 2 * cells, first_cell or 65536)
    return gap if gap.stop <= len(page) and page.count(0, gap.start, gap.stop) < len(gap) else None


@cache
def _open_for_good(path: Path, _inode: int) -> BinaryIO:
    """Never closed: on POSIX, closing any handle of a file drops every lock that the process's SQLite has on it."""
    return path.open("r+b", buffering=0)
