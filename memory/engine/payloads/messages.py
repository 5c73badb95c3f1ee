"""A list of chat messages, in OpenAI's, Anthropic's, the AI SDK's or any of LangChain's forms."""

import re
from collections import defaultdict, deque
from dataclasses import replace

from memory.engine.errors import Refusal
from memory.engine.payloads.calls import check_count, read_request
from memory.engine.payloads.content import Content, message_fields, read_content, without_think_tag
from memory.engine.payloads.fields import pick, read_label, read_list, read_object
from memory.engine.payloads.used_tools import split_used_tools
from memory.engine.records import ToolCall
from memory.engine.snapshot import Message, Role
from memory.engine.values import Cleaner, Json, JsonObject, clip

_SPEAKERS: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "attendant": "attendant",
}
_INSTRUCTIONS = ("system", "developer")
_RESULTS = ("tool", "function", "function_call_output")
# n8n's Agent stores a call as a message of its own, with words such as these that nobody was sent.
_ANNOUNCEMENT = re.compile(
    r"Calling (?P<name>[^\n]{1,200}?) with input: ?(?P<input>[\[{\"].*)|Calling tools: [^\n]+|Calling [\w-]+", re.DOTALL
)


def read_text(value: Json) -> str:
    """The words of a string, a number or content blocks, without any thinking."""
    return read_content(value, Cleaner()).text


class Transcript:
    """Gathers the words, calls and audit-only parts of one save."""

    def __init__(self, cleaner: Cleaner, *, max_calls: int) -> None:
        self.cleaner = cleaner
        self.max_calls = max_calls
        self.messages: list[Message] = []
        self.calls: list[ToolCall] = []
        self.reports_calls = False
        self.used_tools: list[ToolCall] = []
        self.thinking: list[str] = []
        self.system: list[str] = []
        self.raw_reply = ""
        # Indexes of the calls that have no result yet, by call id, or by name for calls with no id.
        self._waiting: defaultdict[str, deque[int]] = defaultdict(deque)

    def read_words(self, value: Json, role: Role) -> str:
        return self._words(read_content(value, self.cleaner), role)

    def add_message(self, item: Json, field: str) -> None:
        fields = message_fields(read_object(item, field))
        role = _role(item, fields)
        if role in _RESULTS:
            for result in read_content(fields.get("content"), self.cleaner).results or [fields]:
                self._add_result(result)
        elif role == "function_call":
            self._add_request(fields, field)
        elif role == "reasoning":
            self.read_words(fields, "assistant")
        elif role in _INSTRUCTIONS:
            self.system.append(read_text(fields.get("content")))
        elif role in _SPEAKERS:
            self._add_speech(fields, _SPEAKERS[role], field)
        else:
            problem = f"is {clip(role, 40)!r}" if role else "is missing"
            detail = f"{field}.role {problem}. Use user, assistant, attendant, tool or system."
            raise Refusal(detail, field=f"{field}.role")

    def _add_speech(self, fields: JsonObject, role: Role, field: str) -> None:
        content = read_content(pick(fields, "content", "text", "parts"), self.cleaner)
        extra = pick(fields, "additionalKwargs")
        extra = extra if isinstance(extra, dict) else {}
        if reasoning := pick(fields, "reasoningContent") or pick(extra, "reasoningContent"):
            content.thinking.append(read_text(reasoning))
        text = self._words(content, role)
        listed = read_list(pick(fields, "toolCalls", "functionCall"), f"{field}.tool_calls", self.cleaner)
        self.reports_calls = self.reports_calls or listed is not None
        # LangChain repeats a message's calls in up to three places.
        requests = listed or read_list(pick(extra, "toolCalls"), f"{field}.tool_calls", self.cleaner) or content.calls
        for index, request in enumerate(requests):
            self._add_request(request, f"{field}.tool_calls[{index}]")
        announced = _ANNOUNCEMENT.fullmatch(text) if role == "assistant" else None
        if announced and announced["input"] and not requests:
            # Models learn to imitate these words, so the call counts for nothing until a result follows.
            self._add_request({"name": announced["name"], "input": announced["input"]}, field)
            self.calls[-1] = replace(self.calls[-1], status="unknown")
        elif text and not (announced and requests):
            self.messages.append(Message(role, text))
        for result in content.results:
            self._add_result(result)

    def _words(self, content: Content, role: Role) -> str:
        self.thinking += content.thinking
        if role != "assistant":
            return content.text
        raw = content.text
        text, used_tools = split_used_tools(raw, self.cleaner, max_calls=self.max_calls)
        text, thinking = without_think_tag(text)
        self.used_tools = used_tools or self.used_tools
        self.thinking += [thinking] if thinking else []
        if text != raw:
            self.raw_reply = raw
        return text

    def _add_request(self, request: Json, field: str) -> None:
        call = read_request(read_object(request, field), field, self.cleaner)
        self._waiting[call.call_id or call.name].append(len(self.calls))
        self._add_call(call)

    def _add_result(self, fields: JsonObject) -> None:
        call_id = read_label(pick(fields, "toolCallId", "toolUseId", "callId"))
        name = read_label(pick(fields, "name", "toolName"))
        waiting = self._waiting[call_id] or self._waiting[name]
        if waiting:
            index = waiting.popleft()
        elif not call_id and (unanswered := self._first_unanswered(name)) is not None:
            index = unanswered
        else:
            index = len(self.calls)
            self._add_call(ToolCall(name or "unnamed_tool", call_id=call_id, input_stripped=True))
        # LangChain marks every result "success" unless the tool threw, so only a failure is believed.
        failed = fields.get("status") == "error" or pick(fields, "isError") in (True, "true")
        output = pick(fields, "content", "output", "result")
        if fields.get("type") == "tool-result" and isinstance(output, dict) and output.keys() == {"type", "value"}:
            output, failed = output["value"], failed or str(output["type"]).startswith("error")
        self.calls[index] = replace(self.calls[index], output=output, status="error" if failed else None)

    def _first_unanswered(self, name: str) -> int | None:
        for waiting in self._waiting.values():
            if waiting and name in ("", self.calls[waiting[0]].name):
                return waiting.popleft()
        return None

    def _add_call(self, call: ToolCall) -> None:
        self.calls.append(call)
        self.reports_calls = True
        check_count(len(self.calls), self.max_calls, "messages")


def _role(message: JsonObject, fields: JsonObject) -> str:
    path = message.get("id")
    is_serialized = message.get("type") == "constructor" or ("kwargs" in message and "type" not in fields)
    if "role" not in fields and is_serialized and isinstance(path, list) and path:
        return read_label(path[-1]).lower().removesuffix("chunk").removesuffix("message")
    return read_label(pick(fields, "role", "type")).lower()
