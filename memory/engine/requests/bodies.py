"""Request bodies as n8n really sends them: JSON under any content type, JSON in a string, and forms."""

import re
import sys
from collections.abc import Collection, Sequence
from urllib.parse import parse_qsl

from memory.engine.decoding import decode
from memory.engine.errors import Refusal
from memory.engine.values import Cleaner, Json, JsonObject, clip, gettext_noop, is_deeper_than, loads

MAX_FORM_FIELDS = 20_000
_OPENING_CHARS = 100_000
_MAY_NEED_CLEANING = re.compile(r"\x00|[\ud800-\udfff]|\\u(?:0000|[dD][89a-fA-F])")
_SNAKE_JOINT = re.compile(r"(?<=[a-z0-9])_([a-z])")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_WINDOWS_1252 = gettext_noop("The body is not UTF-8, so it was read as Windows-1252. Check its accents.")
_REPLACED = "Characters that cannot be stored (NUL or half an emoji) were replaced with U+FFFD."


def read_body(raw: bytes, *, max_nesting: int, max_containers: int = sys.maxsize) -> tuple[JsonObject, list[str]]:
    """The body's fields with their names in camelCase, and warnings."""
    if (decoded := decode(raw)) is None:
        raise Refusal("The body is not text. Send it as UTF-8.", code="bad_body")
    fields, warnings = _read_text(str(decoded).strip(), max_nesting, max_containers)
    return fields, [*warnings, _WINDOWS_1252] if decoded.encoding == "cp1252" else warnings


def _read_text(text: str, max_nesting: int, max_containers: int) -> tuple[JsonObject, list[str]]:
    if not text:
        return {}, []
    if text[0] not in '{["':
        return read_form(_form_pairs(text), max_nesting=max_nesting, max_containers=max_containers)
    if _has_more_containers([text], max_containers):
        raise _too_deep(max_nesting) if _opens_too_deep(text) else _too_many(max_containers)
    value = _parse(text, max_nesting)
    for _ in range(2):
        if isinstance(value, str):
            value = _parse(value, max_nesting)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise Refusal("The body must be one JSON object. In n8n, write it as ={{ { threadId: … } }}.", code="bad_body")
    return _finish(value, max_nesting, clean=bool(_MAY_NEED_CLEANING.search(text)))


def read_form(
    pairs: Sequence[tuple[str, str]], *, max_nesting: int, max_containers: int = sys.maxsize
) -> tuple[JsonObject, list[str]]:
    """Builds objects and lists from names such as `steps[0][tool]`."""
    if _has_more_containers([value for _, value in pairs], max_containers):
        raise _too_many(max_containers)
    fields: JsonObject = {}
    for name, value in pairs:
        head, bracket, rest = name.partition("[")
        path = [head, *_BRACKETS.findall(bracket + rest)]
        if len(path) > max_nesting:
            raise _too_deep(max_nesting)
        parent = fields
        for step in path[:-1]:
            step = step or str(len(parent))
            if not isinstance(parent.get(step), dict):
                parent[step] = {}
            parent = parent[step]
        parent[path[-1] or str(len(parent))] = value
    return _finish({name: _with_lists(value) for name, value in fields.items()}, max_nesting, clean=True)


def camel_case(name: str) -> str:
    return _SNAKE_JOINT.sub(lambda match: match[1].upper(), name) if "_" in name else name


def unknown_fields(body: JsonObject, known: Collection[str]) -> list[str]:
    unknown = [clip(name, 60) for name in body if name not in known]
    return [f"Unknown fields were ignored: {', '.join(unknown[:50])}."] if unknown else []


def _has_more_containers(texts: Sequence[str], limit: int) -> bool:
    """Two brackets take a hundred bytes once parsed. Those inside strings count, since JSON there is parsed too."""
    if sum(map(len, texts)) <= 2 * limit:
        return False
    return sum(min(text.count(pair[0]), text.count(pair[1])) for text in texts for pair in ("[]", "{}")) > limit


def _opens_too_deep(text: str) -> bool:
    try:
        loads(text[:_OPENING_CHARS])
    except (ValueError, RecursionError) as error:
        return isinstance(error, RecursionError)
    return False


def _parse(text: str, max_nesting: int) -> Json:
    try:
        return loads(text)
    except RecursionError:
        raise _too_deep(max_nesting) from None
    except ValueError as error:
        raise Refusal(
            f"The body is not valid JSON ({clip(str(error), 100)}). In n8n, write it as "
            "={{ { threadId: … } }}, so that quotes in a message cannot break it.",
            code="bad_body",
        ) from None


def _form_pairs(text: str) -> list[tuple[str, str]]:
    if text.startswith("="):
        raise Refusal("The body starts with =. The n8n expression has one = too many: remove it.", code="bad_body")
    if "=" not in text:
        raise Refusal("The body is neither JSON nor a form. Send a JSON object.", code="bad_body")
    try:
        return parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FORM_FIELDS)
    except ValueError:
        raise Refusal(f"A form may have {MAX_FORM_FIELDS} fields. Send JSON.", code="too_large", status=413) from None


def _with_lists(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    children = {name: _with_lists(child) for name, child in value.items()}
    is_list = list(children) == [str(index) for index in range(len(children))]
    return list(children.values()) if is_list else children


def _finish(fields: JsonObject, max_nesting: int, *, clean: bool) -> tuple[JsonObject, list[str]]:
    if is_deeper_than(fields, max_nesting):
        raise _too_deep(max_nesting)
    cleaner = Cleaner()
    if clean:
        fields = cleaner.value(fields)
    renamed = {camel_case(name): value for name, value in fields.items()}
    renamed.update((name, fields[name]) for name in renamed.keys() & fields.keys())
    return renamed, [_REPLACED] if cleaner.changed else []


def _too_deep(max_nesting: int) -> Refusal:
    return Refusal(f"The body is nested more than {max_nesting} levels deep. Flatten it.", code="too_deep")


def _too_many(max_containers: int) -> Refusal:
    return Refusal(
        f"The body holds more than {max_containers:,} lists and objects. Have the tool return fewer rows, or raise "
        "TEMBORY_MAX_CONTAINERS on the server.",
        code="too_large",
        status=413,
    )
