"""Whether a call only read something, or changed something."""

import re
from functools import lru_cache

from memory.engine.facts.shapes import names_an_id
from memory.engine.languages import WORD, plain, says
from memory.engine.languages.verbs import ANY, noun_action, verbs
from memory.engine.records import Basis, ToolCall
from memory.engine.snapshot import Kind
from memory.engine.tools.names import name_words, plain_fields
from memory.engine.tools.output import Result
from memory.engine.values import Json, JsonObject, word_set

_SQL_COMMENT = r"(?:\s|--[^\n]*+|/\*[^*]*+\*/)*+"
_SQL_WRITE = re.compile(
    rf"(?:^|[;()]){_SQL_COMMENT}(?:(?:insert|replace|merge)\s+into|delete\s+from|update\s+\S+(?:\s+\w+){{0,2}}\s+set"
    r"|(?:create|alter|drop|truncate)\s+(?:table|index|view|schema|database))\b|^mutation\b"
)
_SQL_READ = re.compile(rf"{_SQL_COMMENT}\(*+(?:select|with|show|explain)\s")
_READING_NODES = re.compile("vectorstore|think|calculator|wikipedia|serpapi|searxng|wolfram", re.IGNORECASE)
# Operations that say only that something is run. Searches are often sent by POST.
_SILENT_OPERATIONS = word_set("execute run call query")
_COMMIT_KEYS = word_set("confirm dryrun idempotencykey confirmar conferma")
_RECEIPT_KEYS = word_set("affectedrows rowsaffected insertid insertedid insertedcount modifiedcount updatedrows")
_INFINITIVE = re.compile(r"(?!calendar|similar|regular|celular|popular|software|hardware)\w{3,}(?:[ai]r|[ai]re)")
_READ_CHARS = 1000


def judge_kind(call: ToolCall, result: Result) -> tuple[Kind, Basis]:
    """The first evidence that gives an answer decides."""
    fields = plain_fields(call.input) if isinstance(call.input, dict) else {"input": call.input}
    texts = [value[:_READ_CHARS] for value in fields.values() if isinstance(value, str)]
    statement, (verb, hint) = _of_statement(texts), _of_name(call.name)
    evidence: tuple[tuple[Kind | None, Basis], ...] = (
        (_of_node(call), "node"),
        (statement if statement == "side_effect" else None, "payload"),
        # `ask_manager` reads by its name, but it was given a message and answered with a receipt.
        ("side_effect" if verb == "read" and _sent_a_message(fields, result) else None, "payload"),
        (verb, "name"),
        (statement or _of_arguments(fields), "payload"),
        (_of_request(call.description), "node"),
        ("read" if _is_a_listing(result.value) else None, "payload"),
        (hint, "name"),
        ("side_effect" if call.operation.upper() == "POST" else None, "node"),
    )
    if decided := next(((kind, basis) for kind, basis in evidence if kind), None):
        return decided
    # A sub-agent takes one sentence, which says what it is to do.
    kind = _of_request(texts[0]) if len(fields) == len(texts) == 1 and " " in texts[0] else None
    kind = kind or _of_payloads(call.input if isinstance(call.input, dict) else fields, result)
    return (kind, "payload") if kind else ("read", "guess")


@lru_cache(maxsize=2048)
def tool_action(name: str) -> str:
    """What a tool's name says that it does: "cancel" for `cancel_booking`, and "book" for `criar_reserva`."""
    words = name_words(name)
    action = next((verb.action for word in words if (verb := verbs().get(word)) and verb.form == "ask"), ANY)
    thing = noun_action(" ".join(words))
    return thing if action in (ANY, "create") and thing in ("book", "cancel", "refund", "send", "transfer") else action


def _of_node(call: ToolCall) -> Kind | None:
    if _READING_NODES.search(call.node_type) and call.operation != "insert":
        return "read"
    words = name_words(call.operation.rpartition(":")[2])
    if not words or words[0] in _SILENT_OPERATIONS or (words == ("post",) and "http" in call.node_type.lower()):
        return None
    return next(filter(None, map(_of_word, words)), "side_effect")


@lru_cache(maxsize=2048)
def _of_name(name: str) -> tuple[Kind | None, Kind | None]:
    """What the name's verb says, and what its other words suggest. Reading verbs are few; any other verb writes."""
    # n8n writes Lançar as Lan_ar.
    words = name_words(re.sub(r"(?<=[a-z])_(?=ar(?:_|$))", "c", re.sub("(?i)http.?request", "", name)))
    text = " ".join(words)
    if re.match("check (?:in|out)", text) and not says("nouns.read", text):
        return "side_effect", None
    kinds = [_of_word(word) for word in words]
    if any(
        kind == "side_effect" and word in ("and", "or", "e", "y") for word, kind in zip(words, kinds[1:], strict=False)
    ):
        return "side_effect", None
    # `refund_order` acts. In `refund_policy` and `order_search` the same word is a noun.
    sure = [kind for word, kind in zip(words, kinds, strict=True) if kind and not says("grammar.noun_too", word)]
    if sure:
        return sure[0], None
    first = next((at for at, kind in enumerate(kinds) if kind), None)
    if first is not None and kinds[first] == "side_effect" and first < len(words) - 1:
        is_object = noun_action(words[-1].removesuffix("s")) in ("book", "pay")
        reads = not is_object and (says("nouns.read", words[-1]) or kinds[-1] == "read")
        return None, "read" if reads else "side_effect"
    if ("read" in kinds or says("nouns.read", text)) and words[-1] != "log":
        return None, "read"
    return None, "side_effect" if kinds == ["side_effect"] or says("nouns.write", text) else None


def _of_word(word: str) -> Kind | None:
    verb = verbs().get(word)
    if verb and (verb.form == "ask" or word in ("set", "put", "reset")):
        return "read" if verb.action == "read" else "side_effect"
    # `Updatebooking` and `getorders` have no joint.
    if not verb and (joined := re.match(r"(get|search)|creat|update(?!s$)|delet|send|reinsert", word)):
        return "read" if joined[1] else "side_effect"
    return "side_effect" if _INFINITIVE.fullmatch(word) else None


def _of_request(sentence: str) -> Kind | None:
    asked = next(filter(None, map(_of_word, WORD.findall(plain(sentence[:_READ_CHARS]))[:4])), None)
    return (
        "read" if sentence.endswith("?") and not _of_word(next(iter(WORD.findall(plain(sentence[:40]))), "")) else asked
    )


def _of_statement(texts: list[str]) -> Kind | None:
    statements = [re.sub("'[^']*+'", "''", text.lower()) for text in texts[:5]]
    if any(map(_SQL_WRITE.search, statements)):
        return "side_effect"
    return "read" if any(_SQL_READ.match(text) and " from " in text for text in statements) else None


def _of_arguments(fields: JsonObject) -> Kind | None:
    for key, value in fields.items():
        if isinstance(value, str) and says("keys.operation", key) and any(kinds := _of_name(value[:60])):
            return kinds[0] or kinds[1]
    return None if _COMMIT_KEYS.isdisjoint(fields) else "side_effect"


def _of_payloads(given: JsonObject, result: Result) -> Kind | None:
    """A write is given content, or answers with a receipt or with the row that it was given."""
    fields, row = plain_fields(given), plain_fields(result.value) if isinstance(result.value, dict) else {}
    echoes = len(fields) > 1 and "rownumber" not in row and all(row.get(key) == value for key, value in fields.items())
    names = [" ".join(name_words(key)) for key in given]
    has_content = len(fields) > 1 and any(
        says("keys.content", name) or says("keys.main_amount", name) for name in names
    )
    # A note comes back with its own words and a new id.
    is_stored = "id" in row and any(
        isinstance(text, str) and text.count(" ") > 3 and text in row.values() for text in fields.values()
    )
    if (
        has_content
        or is_stored
        or (echoes and len(fields) > 2)
        or any(map(_is_receipt, (*result.envelopes, result.value)))
    ):
        return "side_effect"
    return "read" if "rownumber" in row else None


def _is_a_listing(result: Json) -> bool:
    if not isinstance(result, dict):
        return isinstance(result, list) and len(result) > 1
    lists = [value for value in result.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    return len(lists) == 1 and len(result) <= 3 and not any(map(names_an_id, result)) and "errors" not in result


def _sent_a_message(fields: JsonObject, result: Result) -> bool:
    row = result.value if isinstance(result.value, dict) else {}
    sent = row.get("message") or row.get("result")
    return isinstance(sent, dict) and isinstance(sent.get("text"), str) and sent["text"] in fields.values()


def _is_receipt(value: Json) -> bool:
    if isinstance(value, str):
        return len(value) < 100 and any(map(_tells_of_a_write, WORD.findall(plain(value))[:3]))
    fields = plain_fields(value) if isinstance(value, dict) else {}
    return (
        fields.get("statuscode") in (201, 202, 204)
        or fields.get("labelids") == ["SENT"]
        or fields.get("status") in ("created", "sent", "queued", "updated", "deleted")
        or (isinstance(fields.get("key"), dict) and fields["key"].get("fromMe") is True)
        or not _RECEIPT_KEYS.isdisjoint(fields)
        or (len(fields) == 1 and any(flag is True and says("keys.ok", key) for key, flag in fields.items()))
        or (len(fields) < 4 and any(flag is True and _tells_of_a_write(key) for key, flag in fields.items()))
        or any(
            isinstance(words, str) and _is_receipt(words)
            for key, words in fields.items()
            if key in ("message", "output")
        )
    )


def _tells_of_a_write(word: str) -> bool:
    verb = verbs().get(word)
    return (
        verb is not None and verb.form in ("participle", "own") and verb.action not in ("read", "pay", "confirm", ANY)
    )
