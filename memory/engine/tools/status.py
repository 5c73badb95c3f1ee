"""How a call ended: what its result says, since n8n marks almost nothing as failed."""

import re

from memory.engine.languages import WORD, language_of, pattern, plain, says
from memory.engine.languages.verbs import ANY, verbs
from memory.engine.payloads.fields import read_error
from memory.engine.records import Basis, ToolCall
from memory.engine.snapshot import Kind, Status
from memory.engine.tools.kind import tool_action
from memory.engine.tools.names import plain_fields
from memory.engine.tools.output import Result, is_blank
from memory.engine.tools.signs import arguments, asks_first, is_waiting, new_ids, was_asked_for
from memory.engine.values import Json, JsonObject, word_set

_CODE_KEYS = word_set("statuscode httpcode httpstatus status code")
_COUNT_KEYS = word_set("affectedrows rowsaffected rowcount modifiedcount matchedcount updatedrows updated deleted")
_NO_ERROR = word_set("none no ok 0 success false nao nenhum ninguno nessuno")
# "TypeError: …", "HTTP 502", and a proxy's error page.
_TECHNICAL_ERROR = re.compile(
    r"\W{0,4}(?:\w{1,30}(?:error|exception)\b|(?:http|status(?: code)?) [45]\d\d\b"
    r"|[45]\d\d (?:- |bad|not |unauth|forbid|internal|service)"
    r"|\w+ is not a valid tool|(?:!doctype )?html.{0,300}<(?:title|h1)>[^<]{0,40}(?:\b[45]\d\d\b|error))",
    re.DOTALL,
)
_TEXT_HEAD = 400
# An object with more fields than this is a record, whose `status` or `error` describes the record and not the call.
_MAX_RECEIPT_FIELDS = 5


def judge_status(call: ToolCall, kind: Kind, result: Result) -> tuple[Status, Basis, str]:
    """The status, its basis, and the error's words. A side effect is a success only on evidence that it worked."""
    stated_by: Basis = "node" if call.from_run_data and call.status_basis == "caller" else call.status_basis
    if call.status and call.status_basis == "operator":
        return call.status, "operator", _best_words(_layers(result)) if call.status == "error" else ""
    # In n8n's run data, success says only that the node did not throw.
    if call.status not in (None, "error") and (call.status, stated_by) != ("success", "node"):
        return call.status or "unknown", stated_by, ""
    layers = _layers(result)
    error = next(filter(None, (_failure(layer, call, kind) for layer in layers)), "")
    if call.status == "error" or call.error:
        return "error", stated_by, call.error if call.error not in ("", "error") else _best_words(layers) or call.error
    if error:
        return "error", "payload", _best_words(layers) or error
    if is_blank(call.output):
        return (call.status, stated_by, "") if call.status else ("unknown", "guess", "")
    status = "success" if kind == "read" else _of_side_effect(call, result, layers)
    return status, "guess" if status == "unknown" else "payload", ""


def _layers(result: Result) -> list[Json]:
    """Where a status may stand: each envelope, the result, and the result's only child."""
    layers = [*result.envelopes, result.value]
    if isinstance(result.value, dict | list) and len(result.value) == 1:
        (child,) = result.value.values() if isinstance(result.value, dict) else result.value
        layers += [child] if isinstance(child, dict) or isinstance(result.value, list) else []
    return [plain_fields(layer) if isinstance(layer, dict) else layer for layer in layers]


def _failure(layer: Json, call: ToolCall, kind: Kind) -> str:
    """What says that the call failed, or nothing."""
    if isinstance(layer, str):
        return read_error(layer) if layer not in arguments(call) and _text_fails(layer, call, kind) else ""
    if not isinstance(layer, dict):
        return "false" if layer is False and kind == "side_effect" else ""
    is_record = kind == "read" and (len(layer) > _MAX_RECEIPT_FIELDS or "id" in layer) and "stack" not in layer
    for key, value in layer.items():
        if says("keys.error", key) and not is_record and (words := _error_words(value)):
            return words
        if _field_fails(key, value, layer, call, kind) and not (is_record and says("keys.state", key)):
            return f"{key}: {value}"
    return ""


def _error_words(value: Json) -> str:
    """Some services always send the field, and fill it with blanks or "none" when all went well."""
    words = "" if isinstance(value, dict) and not any(value.values()) else read_error(value)
    return "" if plain(words) in _NO_ERROR else words


def _field_fails(key: str, value: Json, layer: JsonObject, call: ToolCall, kind: Kind) -> bool:
    if key == "iserror" or says("keys.ok", key):
        return str(value).lower() in (("true",) if key == "iserror" else ("false", "n", "no", "nao", "não", "0"))
    if key == "details":  # As Supabase and PostgREST word every error.
        return layer.keys() - {"hint"} == {"code", "details", "message"}
    if key == "rejected":  # As a mail server answers.
        return bool(value) and layer.get("accepted") == []
    if key in _CODE_KEYS and isinstance(value, int | str) and re.fullmatch(r"[45]\d\d", str(value)):
        return key != "code" or (len(layer) <= 4 and any(says("keys.words", other) for other in layer))
    if kind == "side_effect" and (value is False or (value == 0 and key in _COUNT_KEYS)):
        return _denies(key, layer, call)
    # A value that the call was given, or a cell of a sheet's row, tells of the record.
    if not isinstance(value, str) or value in arguments(call) or "rownumber" in layer:
        return False
    if says("keys.state", key) and len(value) < 30:
        is_verdict = kind == "side_effect" or says("failure.opening", plain(value))
        refusal = pattern("failure.refusal").search(plain(value)) or re.match(
            "(?:not|nao|no) (?:f|enc|a|perm)", plain(value)
        )
        return bool(is_verdict and refusal and not is_waiting(value) and not was_asked_for(refusal[0], call))
    if kind == "read" and key == "text":
        return False
    return _holds_words(key, layer) and _is_only_words(layer, call) and _text_fails(value, call, kind)


def _holds_words(key: str, layer: JsonObject) -> bool:
    """A sentence is read alike under any key, when it is all that came back."""
    return says("keys.words", key) or (len(layer) == 1 and " " in str(layer[key]))


def _denies(key: str, layer: JsonObject, call: ToolCall) -> bool:
    """`booked: false` from `book_table` is a failure. `refunded: false` from `cancel_order` is a detail."""
    if any(value is False for value in arguments(call)) or asks_first(layer) or any(v is True for v in layer.values()):
        return False
    is_own_verb = key in verbs() and verbs()[key].action == tool_action(call.name) and len(layer) <= _MAX_RECEIPT_FIELDS
    has_reason = any(says("keys.words", other) for other in layer) and not new_ids(call, layer)
    return is_own_verb or has_reason or (key in _COUNT_KEYS and layer[key] is not False and not new_ids(call, layer))


def _is_only_words(layer: JsonObject, call: ToolCall) -> bool:
    """Whether nothing beside the sentence shows that the call worked."""
    rest = {key: value for key, value in layer.items() if not says("keys.words", key)}
    return (
        len(rest) < _MAX_RECEIPT_FIELDS
        and True not in [v for v in rest.values() if isinstance(v, bool)]
        and not new_ids(call, rest)
    )


def _text_fails(text: str, call: ToolCall, kind: Kind) -> bool:
    head = plain(text[:_TEXT_HEAD])
    opening = pattern("failure.opening").search(head[:40])
    # "Error: no such order" is one. "Error codes are listed in the manual" is not.
    if opening and len(WORD.findall(head[: opening.start()])) < 2 and not re.match(r" \w+s\b", head[opening.end() :]):
        return True
    if _TECHNICAL_ERROR.match(head):
        return True
    if kind == "read" or is_waiting(head):
        return False
    # Whichever comes first decides: "Pedido criado, ainda não pago", "O pedido não foi criado".
    against = [pattern("failure.refusal").search(head), pattern("grammar.negation", language_of(head)).search(head)]
    refusal = min(filter(None, against), key=re.Match.start, default=None)
    return bool(refusal and not _reports_work(head[: refusal.start()]) and not was_asked_for(refusal[0], call))


def _reports_work(text: str, action: str = ANY) -> bool:
    """A verb of any other action counts only near the start: "Sending needs a signed form" reports nothing."""
    found = [verbs().get(word) for word in WORD.findall(re.sub(r"\bthe \w+ed\b|\b(?:é|sao|sera) \w+", "", text))]
    deeds = [
        (at, verb.action) for at, verb in enumerate(found) if verb and verb.action != "read" and verb.form != "ask"
    ]
    is_done = any(at < 6 or action in (ANY, done) for at, done in deeds)
    return is_done or says("results.success", text) or says("results.receipt", text)


def _of_side_effect(call: ToolCall, result: Result, layers: list[Json]) -> Status:
    records = [layer for layer in layers if isinstance(layer, dict)]
    states = [plain(v) for layer in records for k, v in layer.items() if isinstance(v, str) and says("keys.state", k)]
    last = layers[-1] if isinstance(layers[-1], dict) else {"text": layers[-1]}
    words = plain(" ".join(v[:_TEXT_HEAD] for k, v in last.items() if isinstance(v, str) and _holds_words(k, last)))
    if any(map(asks_first, records)) or any(says("states.preview", state) for state in states):
        return "pending"
    # A reviewer's yes lets the tool run. It is not what the tool then did.
    if last.keys() == {"approved"} and tool_action(call.name) != "confirm":
        return "pending"
    if asks_first(plain_fields(call.input) if isinstance(call.input, dict) else {}, given=True) and set(states) <= {
        "ok",
        "success",
    }:
        return "pending"
    is_queued = len(last) <= 2 and any(state in ("pending", "pendente", "pendiente") for state in states)
    if (is_queued or any(map(is_waiting, (*states, words)))) and not new_ids(call, result.value):
        return "pending"
    if result.value in ("", [], {}, [{}]):
        return "success" if any(len(envelope) > 1 for envelope in result.envelopes) else "unknown"
    if isinstance(result.value, dict) and next(iter(result.value.values())) is None and not new_ids(call, result.value):
        return "success" if True in [value for value in result.value.values() if isinstance(value, bool)] else "unknown"
    news = [key for key, value in last.items() if value not in arguments(call) or _holds_words(key, last)]
    news = [
        key for key in news if not (key in ("type", "tipo", "level") and says("failure.notice", plain(str(last[key]))))
    ]
    if words and all(_holds_words(key, last) for key in news) and not any(len(e) > 1 for e in result.envelopes):
        is_echo = all(value in arguments(call) for value in last.values())
        is_shown = (
            is_echo
            or _reports_work(words, tool_action(call.name))
            or (new_ids(call, result.value) and "?" not in words)
        )
        return "success" if is_shown else "pending" if "?" in words else "unknown"
    return "success"


def _best_words(layers: list[Json]) -> str:
    """Prefer the tool's own explanation to a bare flag such as `ok: False`."""
    for layer in reversed(layers):
        fields = layer if isinstance(layer, dict) else {"text": layer if isinstance(layer, str) else None}
        for name in ("keys.error", "keys.words"):
            for key, value in fields.items():
                if key != "errorcode" and says(name, key) and value is not True and (words := _error_words(value)):
                    return words
    return ""
