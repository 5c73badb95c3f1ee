"""The words in a message's content: a string, a number, or blocks of OpenAI, Anthropic, Gemini or the AI SDK."""

import re
from dataclasses import dataclass, field

from memory.engine.payloads.fields import pick, unpack
from memory.engine.values import Cleaner, Json, JsonObject, as_text

_TEXT = frozenset({"text", "input_text", "output_text", "text_delta", "refusal"})
_THINKING = frozenset({"thinking", "reasoning", "redacted_thinking", "reasoning_content"})
_CALLS = frozenset({"tool_use", "tool_call", "function_call", "server_tool_use", "tool-call"})
_RESULTS = frozenset({"tool_result", "tool-result"})
# The AI SDK's mark between two rounds of calls.
_SEPARATOR = "step-start"
_MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "input_audio"), "[audio]"),
    **dict.fromkeys(("file", "input_file", "document"), "[file]"),
    "video": "[video]",
}
_BLOCK_TYPES = _TEXT | _THINKING | _CALLS | _RESULTS | {_SEPARATOR, *_MEDIA}
# Local reasoning models put their thinking at the start of the reply.
_THINK_TAG = re.compile(r"\s*+<(think|thinking)>(.*?)</\1>", re.DOTALL)


@dataclass(slots=True)
class Content:
    texts: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    calls: list[JsonObject] = field(default_factory=list)
    results: list[JsonObject] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(text for text in self.texts if text.strip()).strip()


def read_content(value: Json, cleaner: Cleaner) -> Content:
    content = Content()
    blocks = unpack(value, cleaner)
    # Text that merely looks like JSON is somebody's words, and stays as it was written.
    is_blocks = isinstance(blocks, list) and all(map(_is_block, blocks))
    _collect(blocks if is_blocks else value, content)
    return content


def without_think_tag(text: str) -> tuple[str, str]:
    """A reply, and the thinking that opened it."""
    match = _THINK_TAG.match(text)
    return (text[match.end() :].strip(), match[2].strip()) if match else (text, "")


def message_fields(message: JsonObject) -> JsonObject:
    """A message's own fields, out of the wrappers that LangChain serializes them in."""
    for wrapper in ("kwargs", "lc_kwargs", "data"):
        inner = message.get(wrapper)
        if isinstance(inner, dict) and (wrapper != "data" or "content" in inner):
            return {**inner, **{key: value for key, value in message.items() if key != "id" and key not in inner}}
    return message


def _is_block(value: Json) -> bool:
    """Or a whole message of blocks: the AI SDK gives the rounds of one reply as a list of such messages."""
    inner = value.get("content") if isinstance(value, dict) and "role" in value else None
    return bool(_block_type(value)) or (isinstance(inner, list) and all(map(_block_type, inner)))


def _block_type(block: Json) -> str:
    kind = block.get("type") if isinstance(block, dict) else None
    return kind if isinstance(kind, str) and kind in _BLOCK_TYPES else ""


def _collect(value: Json, content: Content) -> None:
    if isinstance(value, list):
        for block in value:
            _collect(block, content)
    elif isinstance(value, dict):
        _collect_block(value, content)
    elif value is not None:
        content.texts.append(as_text(value))


def _collect_block(block: JsonObject, content: Content) -> None:
    kind = _block_type(block)
    if kind in _THINKING or block.get("thought") is True:
        content.thinking.append(as_text(pick(block, "thinking", "reasoning", "text", "summary") or block))
    elif kind in _CALLS:
        content.calls.append(block)
    elif kind in _RESULTS:
        content.results.append(block)
    elif kind in _TEXT and (words := pick(block, "text", "refusal")) is not None:
        _collect(words, content)
    elif kind in _MEDIA:
        content.texts.append(_MEDIA[kind])
    elif block.keys() == {"text"}:
        _collect(block["text"], content)
    elif _is_message(block):
        _collect(message_fields(block)["content"], content)
    elif block and kind != _SEPARATOR:
        content.texts.append(as_text(block))


def _is_message(block: JsonObject) -> bool:
    fields = message_fields(block)
    return "content" in fields and (fields is not block or block.keys() <= {"content", "role", "type"})
