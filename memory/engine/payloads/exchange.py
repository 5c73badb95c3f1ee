"""The words and tool calls of one save."""

from collections.abc import Sequence

from memory.engine.payloads.calls import check_count, flatten, read_call
from memory.engine.payloads.fields import pick, read_error, read_list
from memory.engine.payloads.messages import Transcript
from memory.engine.records import Exchange, ToolCall
from memory.engine.snapshot import Message, Role
from memory.engine.tools.merge import merge_calls
from memory.engine.values import Cleaner, JsonObject

_INPUT_FIELDS = ("input", "chatInput", "query")
_CALL_FIELDS = ("toolCalls", "intermediateSteps", "__temboryToolCalls")
EXCHANGE_FIELDS = frozenset({*_INPUT_FIELDS, *_CALL_FIELDS, "output", "error", "messages"})

_NO_REPLY = "The reply is empty. The turn is stored without one."
_REPLACED = "Characters that cannot be stored (NUL or half an emoji) were replaced with U+FFFD."
_LEFTOVER = "{} looks like what a broken n8n expression leaves. It is stored as it came; check the expression."
_PREFIX_ONLY = (
    "Tool calls were read from the reply's [Used tools: …] prefix, which does not prove that they ran. "
    "Turn on Return Intermediate Steps in the Agent and send intermediateSteps."
)


def read_exchange(body: JsonObject, *, max_calls: int) -> Exchange:
    body = _lift_agent_output(body)
    cleaner = Cleaner()
    transcript = Transcript(cleaner, max_calls=max_calls)
    for index, item in enumerate(read_list(body.get("messages"), "messages", cleaner) or ()):
        transcript.add_message(item, f"messages[{index}]")
    asked = next(filter(None, (transcript.read_words(body.get(name), "user") for name in _INPUT_FIELDS)), "")
    replied = transcript.read_words(body.get("output"), "assistant")
    messages = _whole_turn(asked, transcript.messages, replied)
    calls, via = _gather_calls(body, transcript)
    output = replied or _last_reply(messages)
    error = read_error(body.get("error"))
    has_attendant = any(message.role == "attendant" for message in messages)
    warnings = {_NO_REPLY: not (output or has_attendant), _REPLACED: cleaner.changed, _PREFIX_ONLY: via == "usedTools"}
    warnings |= {_LEFTOVER.format(name): _is_leftover(text) for name, text in (("input", asked), ("output", replied))}
    return Exchange(
        input=asked or _last_words(messages, "user"),
        output=output,
        messages=messages,
        calls=calls,
        via=via,
        error=error,
        audit_only=_audit_only(transcript),
        warnings=tuple(warning for warning, applies in warnings.items() if applies),
    )


def _is_leftover(text: str) -> bool:
    return text in ("undefined", "[object Object]") or text.startswith(("{{ $", "={{ $", "{{$"))


def _lift_agent_output(body: JsonObject) -> JsonObject:
    """Accept the Agent's whole item under `output`, and its input values under `input`, as `saveContext` has them."""
    lifted = dict(body)
    item, values = body.get("output"), body.get("input")
    if isinstance(item, dict) and (item.keys() == {"output"} or pick(item, "intermediateSteps") is not None):
        lifted["output"] = item.get("output")
        lifted.setdefault("intermediateSteps", pick(item, "intermediateSteps"))
    if isinstance(values, dict) and (words := pick(values, *_INPUT_FIELDS)) is not None:
        lifted["input"] = words
    return lifted


def _whole_turn(asked: str, listed: Sequence[Message], replied: str) -> tuple[Message, ...]:
    messages = list(listed)
    if asked and Message("user", asked) not in messages and asked != _last_words(messages, "user"):
        messages.insert(0, Message("user", asked))
    if replied and not any(message.role != "user" and message.text == replied for message in messages):
        messages.append(Message("assistant", replied))
    return tuple(messages)


def _last_words(messages: Sequence[Message], role: Role) -> str:
    """The speaker's last unbroken run of messages: people often send one thought in several."""
    run: list[str] = []
    for message in reversed(messages):
        if message.role == role:
            run.append(message.text)
        elif run:
            break
    return "\n".join(reversed(run))


def _last_reply(messages: Sequence[Message]) -> str:
    last = next((message for message in reversed(messages) if message.role != "attendant"), None)
    return last.text if last and last.role == "assistant" else ""


def _gather_calls(body: JsonObject, transcript: Transcript) -> tuple[tuple[ToolCall, ...] | None, str]:
    """Every call once, however many ways it arrived by, and the way that brought the most."""
    ways: dict[str, list[ToolCall]] = {}
    for name in _CALL_FIELDS:
        items = read_list(body.get(name), name, transcript.cleaner)
        if items is not None:
            check_count(len(items), transcript.max_calls, name)
            reports = [read_call(item, f"{name}[{index}]", transcript.cleaner) for index, item in enumerate(items)]
            ways[name] = flatten(reports, [])
            check_count(len(ways[name]), transcript.max_calls, name)
    if transcript.reports_calls:
        ways["messages"] = transcript.calls
    # Models imitate the prefix, so any real report of the calls, even an empty one, overrules it.
    if transcript.used_tools and not ways:
        ways["usedTools"] = transcript.used_tools
    if not ways:
        return None, ""
    # The fullest report goes first, since it knows the order of the calls.
    via, *others = sorted(ways, key=lambda way: -len(ways[way]))
    calls = ways[via]
    for way in others:
        calls = merge_calls(calls, ways[way], same_save=True)
    check_count(len(calls), transcript.max_calls, via)
    return tuple(calls), via


def _audit_only(transcript: Transcript) -> JsonObject:
    parts = {
        "rawOutput": transcript.raw_reply,
        "thinking": list(dict.fromkeys(transcript.thinking)),
        "system": [text for text in transcript.system if text],
    }
    return {name: part for name, part in parts.items() if part}
