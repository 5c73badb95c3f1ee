"""An OpenAI-compatible model on loopback, which a test can script to misbehave.

    with LoopbackModel() as model:
        model.script(Status(429), "not JSON", {"goal": "Book a haircut"})

Each request takes the next step, and the last step repeats. A step is the answer's text, a dict to send as JSON text,
`Status`, `Raw`, `HANG`, or a function from the request's body to one of those.
"""

import json
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()
SUMMARY = {"goal": "Book a haircut", "nextAction": "Confirm the time", "evidence": ["Prefers Friday"]}


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


class LoopbackModel:
    """Embeddings are bags of words, in which the words of each `synonyms` group count as one."""

    def __init__(self):
        self.requests = []
        self.embedding_requests = []
        self.keys = []
        self.synonyms = []
        self.dimensions = 64
        self.embedding_failure = None
        self.asked = threading.Event()
        self.release = threading.Event()
        self._steps = [SUMMARY]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps = list(steps)

    def prompt(self, position=-1):
        return "\n".join(message["content"] for message in self.requests[position]["messages"])

    def chat(self, request):
        self.requests.append(request)
        self.asked.set()
        step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        step = step(request) if callable(step) else step
        if not isinstance(step, str | dict):
            return step
        message = {"role": "assistant", "content": step if isinstance(step, str) else json.dumps(step)}
        return {"choices": [{"message": message}], "usage": {"prompt_tokens": 120, "completion_tokens": 30}}

    def embeddings(self, request):
        self.embedding_requests.append(request)
        data = [{"index": index, "embedding": self._vector(text)} for index, text in enumerate(request["input"])]
        return self.embedding_failure or {"data": data}

    def _vector(self, text):
        vector = [0.001] * self.dimensions
        for word in text.lower().split():
            word = word.strip(".,?!:")
            meaning = next((group[0] for group in self.synonyms if word in group), None)
            vector[zlib.crc32((meaning or word).encode()) % self.dimensions] += 5 if meaning else 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        model.keys.append(self.headers.get("Authorization"))
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = {"/v1/chat/completions": model.chat, "/v1/embeddings": model.embeddings}.get(self.path)
        answer = route(request) if route else Status(404, "no such route")
        if answer is HANG:
            model.release.wait(60)
        elif isinstance(answer, Status):
            self._send(answer.code, json.dumps({"error": {"message": answer.message}}).encode(), answer.headers)
        elif isinstance(answer, Raw):
            self._send(answer.status, answer.body, answer.headers)
        else:
            self._send(200, json.dumps(answer).encode(), {})

    def _send(self, status, body, headers):
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        """Keeps the test output clean."""


def tool_call(name, **arguments):
    """A step in which the model asks for a tool."""
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return Raw(json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]}).encode())


def obedient_receptionist(request):
    """A step that books only if its prompt says to use the tool, and says that it has booked either way."""
    messages = request["messages"]
    if "use a ferramenta" in messages[0]["content"] and messages[-1]["role"] == "user":
        return tool_call("criar_agendamento", servico="corte")
    return "Agendado!"
