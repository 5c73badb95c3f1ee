"""What only a real server shows: framing, slow clients, logs and metrics."""

import http.client
import json
import socket
from contextlib import ExitStack, closing, suppress

import pytest

from tests.support.server import Deployment

LIMIT = 1024 * 1024
LONG = 300_000
SAVE = {"threadId": "t", "input": "Olá", "output": "Oi", "toolCalls": []}


@pytest.fixture(scope="module")
def server():
    variables = {"CLIENT_TIMEOUT_SECONDS": 3, "WEB_THREADS": 2, "MAX_BODY_BYTES": LIMIT, "METRICS_TOKEN": "monitor"}
    with Deployment(**variables) as deployment:
        key = deployment.key()
        server = deployment.serve(with_worker=False)
        server.key, server.deployment = key, deployment
        yield server


def head(server, *lines, route="save"):
    return "\r\n".join(
        [f"POST /api/v1/{route} HTTP/1.1", "Host: x", f"X-API-Key: {server.key}", *lines, "", ""]
    ).encode()


def send(server, data):
    client = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    client.sendall(data)
    return client


def answer(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def test_slow_clients_hold_no_thread_and_are_sent_away(server):
    beginnings = [
        b"",
        b"POST /api/v1/sa",
        head(server, "Content-Length: 500") + b'{"threadId"',
        head(server, "Transfer-Encoding: chunked") + b"5\r\nab",
        b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n",
    ]
    with ExitStack() as stack:
        # With two threads, waiting on each of these in turn would outlast the request's own timeout.
        slow = [stack.enter_context(send(server, beginning)) for beginning in beginnings * 30]
        assert server.post("/api/v1/save", SAVE, key=server.key)[0] == 200
        assert slow[0].recv(1) == b""
        assert [answer(client)[0] for client in slow[1:5]] == [408, 408, 408, 200]


def test_a_long_body_that_stalls_is_sent_away_and_stores_nothing(server):
    body = json.dumps({**SAVE, "threadId": "stalled", "output": "x" * LONG}).encode()
    with send(server, head(server, f"Content-Length: {len(body) + 10}") + body) as client:
        assert answer(client)[0] == 408
    assert server.deployment.rows("SELECT 1 FROM memory_thread WHERE external_id='stalled'") == []


@pytest.mark.parametrize("size", [10, 2 * LONG])
def test_a_chunked_body_is_read(server, size):
    body = json.dumps({**SAVE, "output": "ã" * (size // 2)}, ensure_ascii=False).encode()
    pieces = (body[start : start + 999] for start in range(0, len(body), 999))
    status, saved = server.post("/api/v1/save", pieces, key=server.key)
    assert status == 200
    assert server.get(f"/api/v1/executions/{saved['id']}", key=server.key)[1]["output"] == "ã" * (size // 2)


def test_a_base_url_that_ends_in_a_slash_works(server):
    assert server.post("//api/v1//save", SAVE, key=server.key)[1]["status"] == "saved"


def test_a_broken_chunk_is_a_400(server):
    with send(server, head(server, "Transfer-Encoding: chunked") + b"zz\r\n{}\r\n0\r\n\r\n") as client:
        assert answer(client)[0] == 400


@pytest.mark.parametrize("body", [b" " * (20 * LIMIT), [b" " * LIMIT] * 20], ids=["whole", "chunked"])
def test_a_client_that_sends_too_much_still_gets_its_413(server, body):
    status, refusal = server.post("/api/v1/save", body if isinstance(body, bytes) else iter(body), key=server.key)
    assert (status, refusal["code"]) == (413, "too_large")


def test_a_declared_length_past_the_limit_is_refused_unread(server):
    with send(server, head(server, f"Content-Length: {LIMIT + 1}")) as client:
        assert answer(client)[0] == 413


def test_a_client_may_wait_for_100_continue(server):
    body = json.dumps(SAVE).encode()
    with send(server, head(server, f"Content-Length: {len(body)}", "Expect: 100-continue")) as client:
        assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(body)
        assert answer(client)[0] == 200


def test_one_connection_carries_many_requests_even_sent_at_once(server):
    body = json.dumps(SAVE).encode()
    request = head(server, f"Content-Length: {len(body)}") + body
    with send(server, request * 3 + b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n") as client:
        assert client.makefile("rb").read().count(b"HTTP/1.1 200") == 4


def test_a_chunked_body_may_end_with_a_trailer(server):
    body = json.dumps(SAVE).encode()
    chunks = b"%x\r\n%s\r\n0\r\nX-Checksum: 1\r\n\r\n" % (len(body), body)
    with send(server, head(server, "Transfer-Encoding: chunked") + chunks) as client:
        assert answer(client)[0] == 200


def test_the_log_has_request_ids_and_nothing_that_anyone_wrote(server):
    secret = "marina5511900000101"
    with closing(server.connect()) as connection:
        body = json.dumps({"threadId": secret, "input": secret, "output": secret})
        connection.request("POST", "/api/v1/save", body, {"X-API-Key": server.key, "X-Request-Id": "from-the-proxy"})
        assert connection.getresponse().getheader("X-Request-Id") == "from-the-proxy"
    server.get(f"/api/v1/threads?q={secret}", key=server.key)
    server.get(f"/join/{secret}")
    server.get("/login", headers={"Host": f"{secret} !"})
    for malformed in (f"{secret}\r\n\r\n", f"GET / HTTP/1.1\r\n{secret}\r\n\r\n"):
        with send(server, malformed.encode()) as client, suppress(ConnectionError):
            assert answer(client)[0] == 400

    assert secret not in server.log and server.key not in server.log
    lines = [json.loads(line) for line in server.log[server.log.index("{") :].splitlines()]
    (line,) = [line for line in lines if line.get("requestId") == "from-the-proxy"]
    assert (line["message"], line["route"], line["status"]) == ("POST", "api_save", 200)


def test_metrics_need_their_own_token(server):
    server.post("/api/v1/load", {"threadId": "m"}, key=server.key)
    assert [server.get("/metrics", key=key)[0] for key in ("", "wrong", server.key)] == [401] * 3
    status, text = server.get("/metrics", key="monitor")
    assert status == 200
    assert 'tembory_request_seconds_count{route="api_load",status="200"} 1.0' in text
    assert "tembory_database_up 1.0" in text


def test_metrics_are_off_without_a_token(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
