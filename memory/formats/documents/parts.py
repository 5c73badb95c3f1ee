"""What every document is read into, and the limits that they share."""

import io
import zipfile
from dataclasses import dataclass, field

from memory.engine.values import gettext_noop
from memory.formats.text import Unreadable

MAX_UNPACKED_BYTES = 8_000_000
PASSWORD = gettext_noop("The file has a password, or is in an old Office format. Save it again without one.")
DAMAGED = gettext_noop("The file is damaged, or is not what its name says. Save it again from its program.")
_TOO_LARGE = gettext_noop("The file's text unpacks to over 8 MB. Split it.")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".emf", ".wmf", ".bmp", ".tif", ".tiff", ".svg", ".odttf")
_MAX_WITH_PICTURES = 100_000_000


@dataclass(slots=True)
class Part:
    """Running text or one table, and where in the file it is: a page, a sheet or headings."""

    place: str
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)


def too_large() -> Unreadable:
    return Unreadable(_TOO_LARGE, code="too_large")


def office_file(content: bytes) -> io.BytesIO:
    """Checked before anything is unpacked. `zipfile` reads no more than the sizes that it is told."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable(PASSWORD)
    members = zipfile.ZipFile(file := io.BytesIO(content)).infolist()
    text = sum(member.file_size for member in members if not member.filename.lower().endswith(_PICTURES))
    if text > MAX_UNPACKED_BYTES or sum(member.file_size for member in members) > _MAX_WITH_PICTURES:
        raise too_large()
    return file
