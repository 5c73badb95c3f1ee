"""The JSONL export: a header, one record a line, and a last line that counts, digests and signs all before it."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import msgspec
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject

FORMAT = "tembory.export"
VERSION = 1
_OPENING = f'{{"type":"header","format":"{FORMAT}"'.encode()
_LONGEST_LINE = 512 * 1024 * 1024
_LONGEST_HEADER = 1024 * 1024
# Legal in JSON, but some programs end a line at them.
_LINE_BREAKS = {character.encode(): f"\\u{ord(character):04x}".encode() for character in "\x85\u2028\u2029"}


@dataclass(frozen=True, slots=True)
class Seal:
    """What a whole, unchanged file says of itself. Whether to trust its signer is for the caller to decide."""

    header: JsonObject
    count: int
    signer: Ed25519PublicKey


def is_export(first_bytes: bytes) -> bool:
    return first_bytes.replace(b" ", b"").removeprefix(b"\xef\xbb\xbf").startswith(_OPENING)


def signed_lines(header: JsonObject, records: Iterable[JsonObject], key: Ed25519PrivateKey) -> Iterator[bytes]:
    public_key = key_text(key.public_key())
    opening = _line({"type": "header", "format": FORMAT, "version": VERSION, **header, "publicKey": public_key})
    digest, count = hashlib.sha256(opening), 0
    yield opening
    for record in records:
        line = _line(record)
        digest.update(line)
        count += 1
        yield line
    yield _last_line(count, digest.hexdigest(), key.sign(digest.hexdigest().encode()), key.public_key())


def check_seal(file: IO[bytes]) -> Seal:
    """Reads the file to its end, a line at a time, and refuses it unless every byte is as it was signed."""
    opening = file.readline(_LONGEST_HEADER)
    if not is_export(opening):
        raise _broken("This is not a JSONL export of Tembory Admin. Only that format is signed.")
    digest, count, last = hashlib.sha256(), -1, opening
    while line := file.readline(_LONGEST_LINE):
        digest.update(last)
        count, last = count + 1, line
    try:
        stated = msgspec.json.decode(last)
        signature, signer = base64.b64decode(stated["signature"]), read_public_key(stated["publicKey"])
        stated_count, stated_digest = int(stated["count"]), stated["sha256"]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, Refusal):
        raise _broken("The file does not end with its signature: it was cut off, or its end was changed.") from None
    if stated_count != count:
        raise _broken(f"The file should hold {stated_count} records but holds {count}: lines were dropped or added.")
    if stated_digest != digest.hexdigest():
        raise _broken("The file's SHA-256 digest does not match: it was changed after it was written.")
    try:
        signer.verify(signature, stated_digest.encode())
    except InvalidSignature:
        raise _broken("The file's signature does not match: it was changed after it was written.") from None
    if last != _last_line(count, stated_digest, signature, signer):
        raise _broken("The file's last line was cut off or changed.")
    return Seal(_record(opening, 1), count, signer)


def read_records(file: IO[bytes], seal: Seal) -> Iterator[tuple[int, JsonObject]]:
    """Each record of a checked file, with its line number."""
    file.seek(0)
    file.readline(_LONGEST_HEADER)
    for number in range(2, seal.count + 2):
        yield number, _record(file.readline(_LONGEST_LINE), number)


def key_text(key: Ed25519PublicKey) -> str:
    return base64.b64encode(key.public_bytes_raw()).decode()


def read_public_key(text: str) -> Ed25519PublicKey:
    """From base64, hexadecimal or PEM."""
    text = text.strip()
    try:
        if not text.startswith("-----"):
            raw = bytes.fromhex(text) if len(text) == 64 else base64.urlsafe_b64decode(f"{text}==")
            return Ed25519PublicKey.from_public_bytes(raw)
        if isinstance(key := load_pem_public_key(text.encode()), Ed25519PublicKey):
            return key
    except (ValueError, UnsupportedAlgorithm):
        pass
    raise Refusal("That is not an Ed25519 public key. `tembory verify --show-key` prints a server's key.")


def _line(record: JsonObject) -> bytes:
    line = msgspec.json.encode(record)
    if not line.isascii():
        for character, escape in _LINE_BREAKS.items():
            line = line.replace(character, escape)
    return line + b"\n"


def _last_line(count: int, digest: str, signature: bytes, signer: Ed25519PublicKey) -> bytes:
    signed = {"signature": base64.b64encode(signature).decode(), "publicKey": key_text(signer)}
    return _line({"type": "footer", "count": count, "sha256": digest, **signed})


def _record(line: bytes, number: int) -> JsonObject:
    try:
        return msgspec.json.decode(line, type=JsonObject)
    except (ValueError, RecursionError):
        raise _broken(f"Line {number} is not a JSON object.") from None


def _broken(detail: str) -> Refusal:
    return Refusal(detail, code="broken_export", field="file")
