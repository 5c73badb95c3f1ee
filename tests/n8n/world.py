"""Everything that n8n talks to but Tembory: a scripted model in each provider's dialect, and a salon's booking service.

The model follows the plan that the last user message names, as in "#three Quero um corte". A plan is a list of rounds
of tool calls, after which it replies. It keeps no state: the round is the number of its own turns since that message.
"""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

FAIL = "fail"
CHECK = ("check_availability", {"service": "corte"})
BOOK = ("create_booking", {"serviceId": "svc_314"})
PLANS = {
    "three": [[CHECK], [("Calculator", {"input": "80*0.9"})], [BOOK]],
    "check": [[CHECK]],
    "book": [[BOOK]],
    "parallel": [[CHECK, BOOK]],
    "crash": [[BOOK], FAIL],
    "cancel": [[("cancel_booking", {"bookingId": "bk_0000"})]],
    "wrongday": [[BOOK]],
    "retry": [[BOOK]],
    "search": [[("search_memory", {"query": "alergia", "contactId": "someone-else"})]],
    "history": [[("earlier_conversations", {"open": ""})]],
}
REPLIES = {"wrongday": "Agendado para o dia 06/03 às 9h!", "lie": "Agendado!", "retry": "Seu corte está agendado."}
SUMMARY = {"goal": "Wants a haircut with the blue chair", "nextAction": "", "evidence": []}
SHOP = {
    "/shop/check_availability": (200, {"service": {"serviceId": "svc_314"}, "slots": [{"providerId": "prv_27"}]}),
    "/shop/create_booking": (
        200,
        {"booking": {"bookingId": "bk_9001", "status": "confirmed", "start": "2031-03-07T09:00"}},
    ),
    "/shop/cancel_booking": (404, {"error": {"code": "BOOKING_NOT_FOUND"}}),
}


@dataclass
class Prompt:
    said: str
    round: int
    text: str


class World(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.prompts = []
        self.shop_calls = []
        self.sent = []
        self._may_reply, self._is_held = threading.Event(), False
        self._may_reply.set()
        self._call_ids = count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def prompts_for(self, said):
        return [prompt.text for prompt in self.prompts if prompt.said == said]

    @contextmanager
    def holding_replies(self):
        """The model calls its tools, and then keeps its reply until the block ends."""
        self._is_held = False
        self._may_reply.clear()
        try:
            yield lambda: self._is_held
        finally:
            self._may_reply.set()

    def decide(self, turns, request):
        """The reply's text and its calls, or None to fail. `turns` is (role, text) pairs; a tool result has no text."""
        position, said = [(at, text) for at, (role, text) in enumerate(turns) if role == "user" and text][-1]
        done = sum(role == "assistant" for role, _ in turns[position:])
        self.prompts.append(Prompt(said, done, json.dumps(request, ensure_ascii=False)))
        if "nextAction" in str(turns[0]) and not request.get("tools"):
            return json.dumps(SUMMARY), []
        name = match[1] if (match := re.match(r"#(\w+)", said)) else ""
        name = "retry" if "was withheld" in self.prompts[-1].text else name
        plan = PLANS.get(name, [])
        if done >= len(plan):
            self._is_held = True
            self._may_reply.wait(60)
            return REPLIES.get(name, f"Resposta a {said}"), []
        if plan[done] == FAIL:
            return None
        # n8n puts the node's name before each tool of an MCP server.
        named = {tool: f"Tembory_{tool}" for tool, _ in plan[done] if f"Tembory_{tool}" in self.prompts[-1].text}
        return "", [(f"call_{next(self._call_ids)}", named.get(tool, tool), given) for tool, given in plan[done]]


def _words(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or ())


def _openai(world, request):
    answer = world.decide([(entry["role"], _words(entry.get("content"))) for entry in request["messages"]], request)
    if answer:
        text, calls = answer
        requests = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for id, name, arguments in calls
        ]
        message = {"role": "assistant", "content": text, **({"tool_calls": requests} if calls else {})}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}


def _as_events(answer):
    choice = answer["choices"][0]
    delta = choice["message"]
    for index, call in enumerate(delta.get("tool_calls", ())):
        call["index"] = index
    chunk = {
        **answer,
        "id": "chunk",
        "choices": [{"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}],
    }
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _responses(world, request):
    said = [entry for entry in request["input"] if entry.get("role") != "assistant" or _words(entry["content"])]
    turns = [
        (entry.get("role", "assistant" if entry["type"] == "function_call" else "tool"), _words(entry.get("content")))
        for entry in said
    ]
    if answer := world.decide(turns, request):
        text, calls = answer
        uses = [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
            for id, name, arguments in calls
        ]
        words = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            **{"id": "resp", "object": "response", "status": "completed", "model": request["model"]},
            "output": uses or [{"type": "message", "id": "msg", "role": "assistant", "content": words}],
            "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
        }


def _anthropic(world, request):
    answer = world.decide([(entry["role"], _words(entry["content"])) for entry in request["messages"]], request)
    if answer:
        text, calls = answer
        uses = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        return {
            **{"id": "msg", "type": "message", "role": "assistant", "model": request["model"]},
            "content": uses or [{"type": "text", "text": text}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }


def _gemini(world, request):
    turns = [(entry["role"].replace("model", "assistant"), _words(entry["parts"])) for entry in request["contents"]]
    if answer := world.decide(turns, request):
        text, calls = answer
        parts = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in calls] or [
            {"text": text}
        ]
        return {
            "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path.endswith("/audio/transcriptions"):
            self.close_connection = True
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            return self._send(200, {"text": "quero marcar uma limpeza"})
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "/getBase64FromMediaMessage/" in self.path:
            return self._send(201, {"base64": "T2dnUw==", "mimetype": "audio/ogg"})
        if self.path.startswith("/whatsapp/"):
            self.server.sent.append(request)
            return self._send(201, {"status": "PENDING"})
        if self.path in SHOP:
            self.server.shop_calls.append(self.path.removeprefix("/shop/"))
            return self._send(*SHOP[self.path])
        dialects = {"/models/": _gemini, "/messages": _anthropic, "/responses": _responses, "/completions": _openai}
        answer = next(dialect for part, dialect in dialects.items() if part in self.path)(self.server, request)
        if answer and request.get("stream"):
            answer = _as_events(answer)
        self._send(*((200, answer) if answer else (400, {"error": {"message": "scripted model failure"}})))

    def _send(self, status, answer):
        is_stream = isinstance(answer, str)
        body = (answer if is_stream else json.dumps(answer)).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        """Keeps the test output clean."""
