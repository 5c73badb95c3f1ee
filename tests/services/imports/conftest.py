import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.formats.imports.files import capture


class LoopbackN8n(ThreadingHTTPServer):
    """n8n's executions API, two to a page. Like the real one, it lists running executions on request, queued never."""

    key = "n8n-key-0123456789"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.executions, self.fetched, self.failures, self.broken = {}, [], {}, set()

    def add(self, number, status="success", workflow="salon1"):
        text = json.dumps(capture("execution-api-v3-three-rounds.json")).replace("#multi", f"#{number}")
        self.executions[number] = json.loads(text) | {"id": str(number), "status": status, "workflowId": workflow}
        self.executions[number]["workflowData"]["name"] = f"Agent of {workflow}"

    def answer(self, path, query):
        if path == "/api/v1/executions":
            is_running = query.get("status") == "running"
            ids = [n for n, found in self.executions.items() if (found["status"] == "running") == is_running]
            ids = [n for n in ids if query.get("workflowId") in (None, self.executions[n]["workflowId"])]
            ids = [n for n in ids if self.executions[n]["status"] != "new"]
            ids = sorted((n for n in ids if n < int(query.get("cursor", 10**9))), reverse=True)
            listed = [{"id": str(n), "workflowId": self.executions[n]["workflowId"]} for n in ids[:2]]
            return 200, {"data": listed, "nextCursor": str(ids[1]) if ids[2:] else None}
        if not path.startswith("/api/v1/executions/"):
            return 404, "<html>"
        number = int(path.rpartition("/")[2])
        if status := 500 if number in self.broken else self.failures.pop(number, None):
            return status, {}
        self.fetched.append(number)
        return 200, self.executions[number]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        is_allowed = self.headers["X-N8N-API-KEY"] == self.server.key
        status, answer = self.server.answer(url.path, dict(parse_qsl(url.query))) if is_allowed else (401, {})
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "900")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        """Keeps the test output clean."""


@pytest.fixture
def n8n():
    with LoopbackN8n() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
