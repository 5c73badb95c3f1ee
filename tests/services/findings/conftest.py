import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    """A webhook on loopback that keeps what it is sent and answers with its `status`."""
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.received, server.status = [], 200
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/alerts"
        server.payloads = lambda: [json.loads(body) for _, body in server.received]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
