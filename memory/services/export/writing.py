"""An export in each of its formats, as a stream of bytes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import repeat
from zoneinfo import ZoneInfo

import msgspec
from django.utils import timezone, translation

from memory.engine.errors import Refusal
from memory.engine.privacy import Masker
from memory.engine.values import Json, JsonObject, gettext_noop, iso
from memory.formats.export import FORMAT, VERSION, signed_lines
from memory.formats.spreadsheet import csv_lines
from memory.models.received import ReceivedMessage
from memory.services.export.records import audit_payloads, restorable_records
from memory.services.export.report import report_parts
from memory.services.export.selection import Selection, id_batches
from memory.services.export.transcript import transcript_parts
from memory.services.projects.audit import Area, audit
from memory.services.projects.masking import masker_for
from memory.services.store.crypto import signing_key

CONTENT_TYPES = {
    "jsonl": "application/x-ndjson",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "transcript": "text/plain; charset=utf-8",
}
SEPARATORS = {"comma": ",", "semicolon": ";"}
_CSV_COLUMNS = (
    *("id", "at", "threadId", "contactId", "turn", "status", "input", "output", "error", "tools", "findings", "tags"),
    *("rating", "durationMs", "runId", "workflowId", "namespace", "toolCalls", "context", "comment", "localTime"),
)
_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Export:
    filename: str
    content_type: str
    chunks: Iterator[bytes]

    @property
    def headers(self) -> dict[str, str]:
        return {
            "Content-Type": self.content_type,
            "Content-Disposition": f'attachment; filename="{self.filename}"',
            "Cache-Control": "no-store",
            # Tells nginx to pass the stream on instead of gathering it.
            "X-Accel-Buffering": "no",
        }


def start_export(
    *, selection: Selection, file_format: str, actor: str, separator: str = "comma", unmasked: bool = False
) -> Export:
    """Checks the request and audits it. The rows are read as the chunks are. Only an owner may ask for `unmasked`."""
    if file_format not in CONTENT_TYPES:
        raise Refusal(f"format must be one of {', '.join(CONTENT_TYPES)}.", field="format")
    if separator not in SEPARATORS:
        raise Refusal(f"separator must be one of {', '.join(SEPARATORS)}.", field="separator")
    project = selection.project
    masker = masker_for(project) if project.mask_personal_data and not unmasked else None
    header = _header(selection, masker)
    if project.mask_personal_data and unmasked:
        audit(project, actor, Area.EXPORT, gettext_noop("Lifted masking for one export"))
    if selection.is_whole_project:
        audit(project, actor, Area.EXPORT, gettext_noop("Exported the project as %(format)s"), format=file_format)
    else:
        action = gettext_noop("Exported a selection (%(selection)s) as %(format)s")
        audit(project, actor, Area.EXPORT, action, selection=selection.subject, format=file_format)

    payloads = (_masked(payload, masker) if masker else payload for payload in audit_payloads(selection))
    if file_format == "jsonl":
        # No customer could reach a thread restored under a stand-in, so a masked file holds the payloads alone.
        records = ({"type": "execution", **p} for p in payloads) if masker else restorable_records(selection)
        parts = signed_lines(header, records, signing_key())
    elif file_format == "json":
        parts = _json_parts(header, payloads, _waiting(selection, masker))
    elif file_format == "csv":
        rows = map(_csv_row, payloads, repeat(project.zone))
        parts = csv_lines(_CSV_COLUMNS, rows, separator=SEPARATORS[separator])
    elif file_format == "transcript":
        parts = transcript_parts(selection, masker, language=translation.get_language())
    else:
        parts = report_parts(header, payloads, zone=project.zone, language=translation.get_language())
    filename = f"tembory-{project.slug}-{timezone.now():%Y%m%d-%H%M%S}.{file_format.replace('transcript', 'txt')}"
    return Export(filename, CONTENT_TYPES[file_format], _in_chunks(parts))


def _masked(payload: JsonObject, masker: Masker) -> JsonObject:
    # A plain hash of a short input, such as a CPF, gives the input to whoever tries them all.
    calls = [call | {"inputHash": masker.stand_in(call["inputHash"])} for call in payload["toolCalls"]]
    return dict(masker.value(payload | {"toolCalls": calls}))


def _header(selection: Selection, masker: Masker | None) -> JsonObject:
    project = selection.project
    header = {
        "project": project.slug,
        "projectName": project.name,
        "createdAt": iso(timezone.now()),
        "filters": masker.value(selection.filters) if masker else selection.filters,
        "masked": masker is not None,
    }
    tuning = {"settings": project.settings, "toolKinds": project.tool_kinds, "mutedFindings": project.muted_findings}
    tuning |= {"rules": project.rules, "channel": project.channel, "report": project.report}
    return header | tuning if selection.is_whole_project and not masker else header


def _json_parts(header: JsonObject, payloads: Iterable[JsonObject], waiting: Iterable[Json]) -> Iterator[bytes]:
    yield msgspec.json.encode({"format": FORMAT, "version": VERSION, **header})[:-1] + b',"executions":['
    count = 0
    for count, payload in enumerate(payloads, 1):
        yield (b",\n" if count > 1 else b"\n") + msgspec.json.encode(payload)
    yield b'\n],"count":%d,"waitingMessages":[' % count
    yield from (b",\n" * bool(at) + msgspec.json.encode(message) for at, message in enumerate(waiting))
    yield b"]}\n"


def _waiting(selection: Selection, masker: Masker | None) -> Iterator[Json]:
    for ids in id_batches(selection.waiting.order_by("thread_id", "at", "pk"), 100):
        messages = ReceivedMessage.objects.filter(pk__in=ids).select_related("thread").order_by("thread_id", "at", "pk")
        for message in messages:
            entry = {"threadId": message.thread.label, "at": iso(message.at), "text": message.words}
            yield masker.value(entry) if masker else entry


def _csv_row(payload: JsonObject, zone: ZoneInfo) -> list[Json]:
    calls = payload["toolCalls"]
    cells = payload | {
        "tools": ", ".join(f"{call['name']} ({call['status']})" for call in calls),
        "toolCalls": [{name: call[name] for name in ("name", "status", "input", "output")} for call in calls] or None,
        "findings": ", ".join(finding["code"] for finding in payload["findings"]),
        "tags": ", ".join(payload["tags"]),
        "rating": payload["feedback"] and payload["feedback"]["rating"],
        "comment": payload["feedback"] and payload["feedback"]["comment"],
        "localTime": f"{datetime.fromisoformat(payload['at']).astimezone(zone):%Y-%m-%d %H:%M:%S}",
    }
    return [cells[column] for column in _CSV_COLUMNS]


def _in_chunks(parts: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for part in parts:
        chunk += part
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)
