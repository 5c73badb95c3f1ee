"""The address check, with a fake resolver. Nothing here opens a connection."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.providers.http import OutgoingError, check_address

PUBLIC = "93.184.216.34"
PRIVATE = ["127.0.0.1", "10.0.0.5", "172.16.0.1", "192.168.1.9", "100.64.0.1", "::1", "fd12::1", "::ffff:10.0.0.5"]
NEVER = ["169.254.1.1", "fe80::1", "fe80::1%eth0", "::ffff:169.254.1.1", "64:ff9b::a9fe:101", "2002:a9fe:101::"]


def answering(*addresses):
    return lambda host, port: addresses


def test_a_public_address_passes_and_is_the_one_to_connect_to():
    target = check_address("https://models.example/v1?x=1", allow_private=False, resolve=answering(PUBLIC))
    assert (target.host, target.port, target.path, target.addresses) == ("models.example", 443, "/v1?x=1", (PUBLIC,))


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_needs_permission(address):
    assert check_address("http://models.example", allow_private=True, resolve=answering(address)).addresses
    with pytest.raises(OutgoingError, match="private address") as refused:
        check_address("http://models.example", allow_private=False, resolve=answering(PUBLIC, address))
    assert not refused.value.retryable


@pytest.mark.parametrize("address", [*NEVER, "0.0.0.0", "::", "224.0.0.1"])
def test_link_local_is_refused_even_with_permission(address):
    with pytest.raises(OutgoingError, match="never allowed"):
        check_address("http://models.example", allow_private=True, resolve=answering(address))


@pytest.mark.parametrize("url", ["http://10.0.0.5/", "http://[::1]:11434/v1"])
def test_an_address_in_the_url_is_checked_as_written(url):
    with pytest.raises(OutgoingError, match="private address"):
        check_address(url, allow_private=False, resolve=answering(PUBLIC))


@pytest.mark.parametrize("url", ["", "models.example", "ftp://a.example", "file:///a", "http://", "http://a:99999"])
def test_only_web_addresses_pass(url):
    with pytest.raises(OutgoingError, match="http:// or https://"):
        check_address(url, allow_private=True, resolve=answering(PUBLIC))


def test_a_password_in_the_address_is_refused_without_being_repeated():
    with pytest.raises(OutgoingError) as refused:
        check_address("https://ana:hunter2@models.example", allow_private=True, resolve=answering(PUBLIC))
    assert "hunter2" not in str(refused.value)


def test_a_resolver_that_hangs_is_left_behind():
    release = threading.Event()
    with pytest.raises(OutgoingError, match="not found") as refused:
        check_address("http://slow.example", allow_private=False, resolve=lambda *_: release.wait(), timeout=0.02)
    release.set()
    assert refused.value.retryable


@given(st.text())
def test_no_text_gets_a_private_address_through(text):
    with pytest.raises(OutgoingError):
        check_address(f"http://x{text}", allow_private=False, resolve=answering("10.0.0.5"))
