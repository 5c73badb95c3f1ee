import base64
import hashlib
import json
from io import BytesIO, StringIO

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.errors import Refusal
from memory.formats.export import check_seal, key_text, signed_lines
from memory.services.store.crypto import signing_key

STRANGER = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
LINES = list(signed_lines({"project": "salon"}, [{"input": "Olá"}, {"input": "Sim"}], STRANGER))
FILE = b"".join(LINES)


def complaint(content):
    with pytest.raises(Refusal) as refused:
        check_seal(BytesIO(content))
    return refused.value.detail


def test_the_seal_can_be_checked_with_no_code_of_ours():
    footer = json.loads(LINES[-1])
    assert (footer["count"], footer["sha256"]) == (2, hashlib.sha256(b"".join(LINES[:-1])).hexdigest())
    signer = Ed25519PublicKey.from_public_bytes(base64.b64decode(footer["publicKey"]))
    signer.verify(base64.b64decode(footer["signature"]), footer["sha256"].encode())


def test_any_changed_byte_is_noticed():
    for position in range(len(FILE)):
        for bit in (1, 32):
            assert complaint(FILE[:position] + bytes([FILE[position] ^ bit]) + FILE[position + 1 :])


def test_a_file_cut_off_anywhere_is_noticed():
    assert all(complaint(FILE[:length]) for length in range(len(FILE)))
    assert "cut off" in complaint(b"".join(LINES[:-1]))


def test_dropped_swapped_and_added_lines_are_noticed():
    header, first, second, footer = LINES
    assert "should hold 2 records but holds 1" in complaint(header + second + footer)
    assert "digest" in complaint(header + second + first + footer)
    assert complaint(FILE + first) and complaint(FILE + b"\n") and complaint(FILE + FILE)


@given(
    st.binary() | st.dictionaries(st.sampled_from(list(json.loads(LINES[-1]))), st.floats() | st.text()).map(json.dumps)
)
def test_no_last_line_crashes_the_check(last):
    assert complaint(LINES[0] + (last if isinstance(last, bytes) else last.encode()))


def test_another_servers_file_needs_that_servers_key(tmp_path):
    path, key = tmp_path / "theirs.jsonl", STRANGER.public_key()
    path.write_bytes(FILE)
    with pytest.raises(CommandError, match="not signed by this server"):
        call_command("verify", str(path))
    (tmp_path / "key.pem").write_bytes(key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
    for spelling in (key_text(key), key.public_bytes_raw().hex(), str(tmp_path / "key.pem")):
        call_command("verify", str(path), f"--public-key={spelling}", stdout=(printed := StringIO()))
        assert "2 records" in printed.getvalue()


def test_a_given_key_is_the_only_one_trusted(tmp_path):
    path = tmp_path / "ours.jsonl"
    path.write_bytes(b"".join(signed_lines({}, [], signing_key())))
    call_command("verify", "--show-key", stdout=(printed := StringIO()))
    call_command("verify", str(path), f"--public-key={printed.getvalue()}")
    with pytest.raises(CommandError, match="not signed by the given key"):
        call_command("verify", str(path), f"--public-key={key_text(STRANGER.public_key())}")
    with pytest.raises(CommandError, match="not an Ed25519 public key"):
        call_command("verify", str(path), "--public-key=nonsense")
