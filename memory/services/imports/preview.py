"""What a file would be read as. Nothing is stored."""

import io
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

from django.conf import settings

from memory.engine.errors import Refusal
from memory.engine.requests.turns import read_save
from memory.engine.values import Cleaner, JsonObject, clip, is_deeper_than, read_time
from memory.formats.export import check_seal, is_export
from memory.formats.imports.reading import read_file
from memory.formats.imports.results import Turn
from memory.models.projects import Project
from memory.services.imports.options import read_options
from memory.services.imports.progress import nothing_imported

# A request reads a file up to this size whole. Of a larger one it reads this much.
SMALL_BYTES = 10_000_000
_SAMPLES = 3
_SAMPLE_CHARS = 300


@dataclass(frozen=True, slots=True)
class Sample:
    thread_id: str
    at: datetime | None
    input: str
    output: str
    attendant: str
    tools: list[str]


@dataclass(slots=True)
class Preview:
    """An export's turns are not listed: it is signed, so there is nothing in it to misread."""

    format: str
    # Only the file's beginning was read, and the counts are of that.
    is_partial: bool = False
    turns: int | None = None
    threads: int | None = None
    first_at: datetime | None = None
    last_at: datetime | None = None
    samples: list[Sample] = field(default_factory=list)
    skips: list[JsonObject] = field(default_factory=list)
    notes: list[JsonObject] = field(default_factory=list)


def preview_file(*, project: Project, file: BinaryIO, options: JsonObject) -> Preview:
    """Refuses what an import would refuse."""
    is_partial = file.seek(0, io.SEEK_END) > SMALL_BYTES
    file.seek(0)
    if is_export(file.read(1000)):
        if not is_partial:
            file.seek(0)
            check_seal(file)
        return Preview("tembory_export")
    with read_file(file, read_options(options, project), stop_after_bytes=SMALL_BYTES if is_partial else 0) as reading:
        skips, notes = reading.report.skipped.entries, reading.report.notes.entries
        if not (reading.spool.turn_count or is_partial):
            raise nothing_imported(skips)
        preview = Preview(reading.format, is_partial, reading.spool.turn_count, skips=skips, notes=notes)
        threads = set()
        for turn in reading.spool.turns():
            threads.add(str(turn.body.get("threadId")))
            if at := read_time(turn.body.get("at")):
                preview.first_at, preview.last_at = min(at, preview.first_at or at), max(at, preview.last_at or at)
            if len(preview.samples) < _SAMPLES and (sample := _sample(turn)):
                preview.samples.append(sample)
    preview.threads = len(threads)
    return preview


def _sample(turn: Turn) -> Sample | None:
    if is_deeper_than(turn.body, settings.MAX_NESTING):
        return None
    try:
        request = read_save(Cleaner().value(turn.body), max_calls=settings.MAX_TOOL_CALLS)
    except Refusal:
        return None
    exchange = request.exchange
    attendant = " ".join(message.text for message in exchange.messages if message.role == "attendant")
    asked, replied, helped = (clip(text, _SAMPLE_CHARS) for text in (exchange.input, exchange.output, attendant))
    tools = [call.name for call in exchange.calls or ()]
    return Sample(request.address.thread.thread_id, request.at, asked, replied, helped, tools)
