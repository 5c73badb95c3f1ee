"""The HTML report: one file, with no script and nothing fetched, that reads on screen and on paper."""

import json
from collections import Counter
from collections.abc import Iterator
from zoneinfo import ZoneInfo

from django.template.loader import render_to_string
from django.utils import timezone, translation

from memory.engine.values import Json, JsonObject, embedded_json, read_time

_ONE_LINE = 100


def report_parts(
    header: JsonObject, payloads: Iterator[JsonObject], *, zone: ZoneInfo, language: str
) -> Iterator[bytes]:
    def part(name: str, **context: object) -> bytes:
        # The request's language is gone by the time that the stream is read.
        with translation.override(language), timezone.override(zone):
            return render_to_string(f"exports/report/{name}.html", context | {"zone": zone.key}).encode()

    def next_payload() -> JsonObject | None:
        # Findings are put into words as they are read.
        with translation.override(language):
            return next(payloads, None)

    yield part("opening", header=header, language=language, created_at=read_time(header["createdAt"]))
    totals, findings, previous_thread = Counter[str](), Counter[tuple[str, str]](), None
    while payload := next_payload():
        thread = [payload[name] for name in ("threadId", "scope", "namespace")]
        calls = [call | {name: _readable(call[name]) for name in ("input", "output")} for call in payload["toolCalls"]]
        shown = payload | {"at": read_time(payload["at"]), "toolCalls": calls}
        yield part("execution", execution=shown, starts_thread=thread != previous_thread)
        previous_thread = thread
        totals.update(executions=1, calls=len(calls), failed_calls=sum(call["status"] == "error" for call in calls))
        findings.update((finding["title"], finding["code"]) for finding in payload["findings"])
    yield part("closing", totals=totals, findings=findings.most_common())


def _readable(value: Json) -> str:
    value = embedded_json(value) if isinstance(value, str) else value
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= _ONE_LINE else json.dumps(value, ensure_ascii=False, indent=2)
