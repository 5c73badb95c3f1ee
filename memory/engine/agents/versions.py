"""What makes an agent's version, and how one stored prompt serves all of its turns."""

import hashlib
import re
from dataclasses import dataclass
from os.path import commonprefix

from memory.engine.errors import Refusal
from memory.engine.languages import pattern, plain
from memory.engine.requests.readers import read_object
from memory.engine.values import Json, JsonObject, as_text, clip, compact

MAX_PROMPT_CHARS = 200_000
MAX_TOOLS = 200
# Stands for the context in a stored prompt.
MEMORY = "{{ memory }}"
_CONTEXT_EXPRESSION = re.compile(rf"{re.escape(MEMORY)}|\{{\{{[^{{}}]{{0,200}}\.context\b[^{{}}]{{0,300}}\}}\}}")
# A line that tells the agent what day or time it is.
_CLOCK_LINE = re.compile(
    r"\d{4}-\d\d-\d\d|\d[/.]\d\d?[/.]\d{2,4}|\d\b.{1,20}\b20\d\d\b"
    r"|\b(?:now|today|current (?:date|time)|agora|hoje|atual|hoy|ahora|oggi)\b"
)
_TIME_OR_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:t[\d:.]+z?)?|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\d?/\d\d|\d\d?[:h]\d\d(?::\d\d)?(?: ?[ap]m)?"
    r"|\d\d?(?=\w{0,2},? (?:de |of )?(?:#|20\d\d))|\b20\d\d\b|-feira"
)


@dataclass(frozen=True, slots=True)
class Agent:
    name: str = ""
    version: str = ""
    model: str = ""
    prompt: str = ""
    template: str = ""
    # Each has a `name`, and may have a `description` and `parameters`.
    tools: tuple[JsonObject, ...] = ()

    @property
    def digest(self) -> str:
        wording = self.template or "\n".join(map(_undated, self.prompt.splitlines()))
        return hashlib.sha256(compact([wording.strip(), self.model, self.tools]).encode()).hexdigest()[:10]


def read_agent(value: Json, field: str) -> Agent | None:
    given = read_object(value, field)
    name, version, model, prompt, template = (
        as_text(given.get(key) or "") for key in ("name", "version", "model", "systemPrompt", "promptTemplate")
    )
    if max(len(prompt), len(template), len(compact(given.get("tools")))) > MAX_PROMPT_CHARS:
        raise Refusal(f"A prompt, or the list of tools, is longer than {MAX_PROMPT_CHARS:,} characters.", field=field)
    listed = given["tools"][:MAX_TOOLS] if isinstance(given.get("tools"), list) else []
    tools = sorted(filter(None, map(_tool, listed)), key=lambda tool: tool["name"])
    # n8n marks a field that holds expressions with a first "=".
    agent = Agent(
        clip(name, 200), clip(version, 100), clip(model, 200), prompt, template.removeprefix("="), tuple(tools)
    )
    return agent if agent != Agent() else None


def changed_lines(stored: str, prompt: str) -> list[Json]:
    """How a turn's prompt differs from its version's: each entry replaces the lines from one number to another."""
    old, new = stored.split("\n"), prompt.split("\n")
    if len(old) == len(new):
        return [[at, at + 1, [line]] for at, line in enumerate(new) if line != old[at]]
    head = len(commonprefix([old, new]))
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
    return [[head, len(old) - tail, new[head : len(new) - tail]]]


def with_lines(stored: str, changes: list[Json]) -> str:
    lines = stored.split("\n")
    for start, end, replacement in changes:
        lines[start:end] = replacement
    return "\n".join(lines)


def around_context(prompt: str) -> tuple[str, str]:
    """The words before the context's place, and after it. With no such place, the context comes last."""
    before, *after = _CONTEXT_EXPRESSION.split(prompt, maxsplit=1)
    return (before, after[0]) if after else (f"{prompt}\n\n", "")


def _tool(given: Json) -> JsonObject | None:
    tool = given.get("function", given) if isinstance(given, dict) else {"name": given}
    if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
        return None
    return {key: tool[key] for key in ("name", "description", "parameters") if tool.get(key)} if tool["name"] else None


def _undated(line: str) -> str:
    if not _CLOCK_LINE.search(text := plain(line)):
        return line
    for names in ("time.weekdays", "time.months"):
        text = pattern(names).sub("#", text)
    return _TIME_OR_DATE.sub("", text)
