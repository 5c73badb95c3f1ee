"""A JSON service on loopback, which stands in for Tess AI or stands in front of the Mem0 library."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def json_service(answer):
    """`answer` takes a request, and gives a status and a body. Set `is_down` on the result for a 503."""
    service = SimpleNamespace(requests=[], is_down=False)

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            raw = self.rfile.read(int(self.headers["Content-Length"] or 0))
            request = SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=json.loads(raw or "null")
            )
            service.requests.append(request)
            status, reply = (503, {}) if service.is_down else answer(request)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_DELETE = serve

        def log_message(self, *_):
            """Keeps the test output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        service.host = f"127.0.0.1:{server.server_port}"
        service.url = f"http://{service.host}"
        yield service
        server.shutdown()


def connect(owner, kind, **fields):
    """Through the settings page."""
    form = {"kind": kind} | {f"{kind}-{name}": value for name, value in fields.items()}
    return owner.post("/p/salon/settings/connections", form, follow=True).text
