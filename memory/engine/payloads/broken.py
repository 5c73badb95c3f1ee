"""Output that n8n hands on as the agent's reply, though it is none."""

import re

from memory.engine.languages import pattern, plain

_WRITTEN_CALL = re.compile(
    r"\W{0,4}(?:<\|?(?:tool_calls?|function(?:_calls?)?|invoke|python_tag)\b|\[TOOL_CALLS\]|tool_code\b"
    r'|(?:json\s*)?\[?\{\s*"(?:name|tool|function)"\s*:\s*"[^"]{1,100}"\s*,\s*"(?:arguments|parameters|args)"\s*:)'
)


def broken_reply(text: str) -> str:
    """ "stopped" at the limit of iterations, "written_call" for a tool call as text, or nothing."""
    head = text[:300].lstrip()
    if pattern("failure.stopped").match(plain(head[:60])):
        return "stopped"
    return "written_call" if _WRITTEN_CALL.match(head) else ""
