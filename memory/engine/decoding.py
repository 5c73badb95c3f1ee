"""Bytes to text, for request bodies, uploads and files of settings alike."""

from collections.abc import Sequence

from charset_normalizer import CharsetMatch, from_bytes

# What n8n, Excel, Notepad and PowerShell write, the likeliest first.
ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp1252")


def decode(raw: bytes, encodings: Sequence[str] = ENCODINGS) -> CharsetMatch | None:
    """The first encoding that fits, or None. `str()` of the result is the text.

    The bytes must all be valid in it, but only their opening has to look like words. Judged as a whole, a message
    with a Pix code or many emoji looks like noise, and good UTF-8 is then taken for something else.
    """
    fitting = from_bytes(
        raw, cp_isolation=list(encodings), steps=1, chunk_size=8, threshold=3.5, preemptive_behaviour=False
    )
    return min(fitting, key=lambda match: encodings.index(match.encoding), default=None)
