"""Sending, against a server of the test's own on loopback."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from memory.providers.http import OutgoingError, send

OK = b"HTTP/1.1 200 OK\r\n"


@contextmanager
def serving(*pieces, pause=0.0):
    """Answers one request with these bytes. Yields the port, and a list that receives the request."""
    requests = []

    def answer():
        with suppress(OSError), listener.accept()[0] as client:
            requests.append(client.recv(65536))
            for piece in pieces:
                client.sendall(piece)
                time.sleep(pause)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        yield listener.getsockname()[1], requests


def get(port, host="127.0.0.1", **changes):
    options = {"headers": {}, "timeout": 10, "max_bytes": 100, "allow_private": True} | changes
    return send("GET", f"http://{host}:{port}/ping", **options)


def test_it_connects_to_the_address_it_checked_and_looks_it_up_once():
    asked = []
    with serving(OK + b"Content-Length: 2\r\nRetry-After: 3\r\n\r\nhi") as (port, requests):
        reply = get(port, "models.invalid", resolve=lambda host, port: asked.append(host) or ["127.0.0.1"])
    assert (reply.status, reply.body, reply.headers["retry-after"]) == (200, b"hi", "3")
    assert asked == ["models.invalid"]
    assert f"Host: models.invalid:{port}".encode() in requests[0]


def test_a_refused_address_gets_no_request():
    with serving(OK) as (port, requests), pytest.raises(OutgoingError, match="private"):
        get(port, allow_private=False)
    assert requests == []


def test_a_redirect_is_not_followed():
    moved = b"HTTP/1.1 302 Found\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n"
    with serving(moved) as (port, _), pytest.raises(OutgoingError, match="redirect"):
        get(port)


def test_an_answer_over_the_limit_is_refused():
    with serving(OK + b"\r\n" + b"x" * 101) as (port, _), pytest.raises(OutgoingError, match="larger than 100"):
        get(port)


@pytest.mark.parametrize("start", [OK + b"X-Slow: ", OK + b"\r\n"], ids=["headers", "body"])
def test_a_server_that_drips_cannot_outlast_the_deadline(start):
    with serving(start, *[b"x"] * 90, pause=0.05) as (port, _), pytest.raises(OutgoingError, match="within") as late:
        get(port, timeout=0.2)
    assert late.value.retryable


@pytest.mark.parametrize("answer", [b"", b"not http\r\n", OK + b"Content-Length: 50\r\n\r\nshort"])
def test_a_broken_answer_can_be_retried(answer):
    with serving(answer) as (port, _), pytest.raises(OutgoingError, match="whole answer") as broken:
        get(port)
    assert broken.value.retryable


def test_a_key_that_cannot_be_sent_is_not_repeated_in_the_error():
    with serving(OK) as (port, _), pytest.raises(OutgoingError, match="cannot be sent") as refused:
        get(port, headers={"Authorization": "Bearer sk-secret\nX: y"})
    assert "sk-secret" not in str(refused.value)
