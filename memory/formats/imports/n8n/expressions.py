"""Works out the plain n8n expressions that name a session or a message. Nothing is ever run as code."""

import re
from collections.abc import Sequence

from memory.engine.values import Json, JsonObject
from memory.formats.imports.n8n.run_data import Execution, dig, object_at, text_at

_MAX_CHARS = 2000
_QUOTED = r"""(?:'[^'\\]*'|"[^"\\]*")"""
_ITEM = r"(?:\.item|\.first\(\)|\.last\(\))"
_ROOT = re.compile(
    rf"\$json|\$input(?P<own>{_ITEM})\.json|\$\((?P<node>{_QUOTED})\)(?P<which>{_ITEM})\.json"
    rf"|\$node\[(?P<old>{_QUOTED})\]\.json"
)
_STEP = re.compile(
    rf"\.split\((?P<separator>{_QUOTED})\)|\.replace\((?P<old>{_QUOTED}),\s*(?P<new>{_QUOTED})\)"
    r"|\??\.(?P<method>toString|trim)\(\)|\??\.(?P<name>[\w$]+)"
    rf"|(?:\?\.)?\[(?:(?P<key>{_QUOTED})|(?P<index>\d{{1,6}}))\]"
)


class _TooHard(Exception):
    """The expression needs JavaScript."""


class Scope:
    """What an expression can see: the node's input item, and the items that led to it, nearest first."""

    def __init__(self, execution: Execution, ancestors: Sequence[tuple[str, JsonObject]]) -> None:
        self.execution = execution
        self.ancestors = ancestors

    def text(self, parameter: Json) -> str:
        """The parameter's value; empty when it has none or cannot be worked out."""
        source = text_at(parameter)
        if not source.startswith("="):
            return source
        if len(source) > _MAX_CHARS:
            return ""
        try:
            return re.sub(r"\{\{(.*?)\}\}", lambda match: self._alternatives(match[1]), source[1:], flags=re.DOTALL)
        except _TooHard:
            return ""

    def _alternatives(self, code: str) -> str:
        for alternative in _split(code, r"\|\||\?\?"):
            terms = [self._term(term.strip()) for term in _split(alternative, r"\+")]
            if len(terms) > 1 and not isinstance(terms[0], str) and not isinstance(terms[1], str):
                raise _TooHard
            if all(text_at(term) for term in terms):
                return "".join(map(text_at, terms))
        raise _TooHard

    def _term(self, code: str) -> Json:
        if re.fullmatch(_QUOTED, code):
            return code[1:-1]
        if code in ("$execution.id", "$workflow.id"):
            return self.execution.id if code == "$execution.id" else self.execution.workflow_id
        root = _ROOT.match(code)
        if root is None:
            raise _TooHard
        value, position = self._item(root), root.end()
        while position < len(code):
            step = _STEP.match(code, position)
            if step is None:
                raise _TooHard
            value, position = _follow(value, step), step.end()
        return value

    def _item(self, root: re.Match[str]) -> Json:
        name = (root["node"] or root["old"] or "")[1:-1]
        if not name:
            return self.ancestors[0][1] if self.ancestors else None
        linked = next((item for node, item in self.ancestors if node == name), None)
        runs = self.execution.runs.get(name, [])
        items = runs[0].items() if len(runs) == 1 else []
        if len(items) == 1 or (items and root["which"] in (".first()", ".last()")):
            return object_at(items, -1 if root["which"] == ".last()" else 0, "json")
        return linked


def _split(code: str, operator: str) -> list[str]:
    """At each operator that is not inside quotes."""
    cuts = [match for match in re.finditer(rf"{_QUOTED}|({operator})", code) if match[1]]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(code)]
    return [code[start:end] for start, end in zip(starts, ends, strict=True)]


def _follow(value: Json, step: re.Match[str]) -> Json:
    if step["method"]:
        return text_at(value).strip()
    if step["separator"]:
        separator = step["separator"][1:-1]
        return text_at(value).split(separator) if separator else None
    if step["old"]:
        return text_at(value).replace(step["old"][1:-1], step["new"][1:-1], 1)
    return dig(value, int(step["index"]) if step["index"] else step["name"] or step["key"][1:-1])
