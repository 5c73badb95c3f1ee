"""Reads a whole file before anything is saved, so that a broken file or an open question changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import IO, TextIO

from memory.engine.decoding import ENCODINGS
from memory.engine.values import gettext_noop, is_deeper_than, read_time
from memory.formats.imports.columns import kind_of, without_bson_types
from memory.formats.imports.json_files import is_json, json_records
from memory.formats.imports.n8n.executions import execution_turns
from memory.formats.imports.results import Options, Record, Report
from memory.formats.imports.rows import NOT_A_RECORD
from memory.formats.imports.sessions import Sessions
from memory.formats.imports.spool import Spool
from memory.formats.imports.tables import table_records
from memory.formats.text import Unreadable, open_text

_MAX_DEPTH = 150
# Some database tools write UTF-16 with no byte order mark.
_ENCODINGS = (*ENCODINGS, "utf_16_le")
_EMPTY = gettext_noop("The file is empty.")
_TOO_DEEP = gettext_noop("It is nested too deeply.")
_WINDOWS_1252 = gettext_noop("The file is not UTF-8, so it was read as Windows-1252.")
_UNKNOWN = gettext_noop(
    "The format was not recognised. The JSON must hold n8n executions, chat memory rows, lists of messages "
    "with a role and content, or a Tembory export in JSONL."
)
_SEVERAL_WORKFLOWS = gettext_noop(
    "The executions are of several workflows. Check that they all serve the client of this project."
)
_WORKFLOW = gettext_noop("This is an n8n workflow, which holds no history. Import its executions instead.")


@dataclass(frozen=True, slots=True)
class Reading:
    format: str
    report: Report
    spool: Spool


@contextmanager
def read_file(file: IO[bytes], options: Options, *, stop_after_bytes: int = 0) -> Iterator[Reading]:
    """The same file and options always give the same turns in the same order, so an import can resume by count."""
    report = Report()
    with closing(Spool()) as spool:
        with open_text(file, _ENCODINGS) as text:
            records = _records(text, options, report)
            if stop_after_bytes:
                records = _beginning(records, file, stop_after_bytes)
            name = _gather(records, spool, options, report)
            if text.encoding == "cp1252":
                report.notes.add(_WINDOWS_1252)
        yield Reading(name, report, spool)


def _records(text: TextIO, options: Options, report: Report) -> Iterator[Record]:
    start = text.read(10_000)
    text.seek(0)
    if not start.strip():
        raise Unreadable(_EMPTY, code="empty_file")
    if is_json(text):
        return json_records(text, report)
    return table_records(text, report, needs_session=not options.thread)


def _beginning(records: Iterator[Record], file: IO[bytes], size: int) -> Iterator[Record]:
    for record in records:
        yield record
        if file.tell() > size:
            return


def _gather(records: Iterable[Record], spool: Spool, options: Options, report: Report) -> str:
    """Fills the spool with turns, and returns the name of the format."""
    sessions = Sessions(spool, options, report)
    executions = 0
    workflows = set()
    is_recognised = False
    complaint = _UNKNOWN
    for record in records:
        kind = kind_of(record.value)
        is_recognised |= kind is not None
        if kind == "execution":
            executions += 1
            execution = record.value if isinstance(record.value, dict) else {"data": record.value}
            for turn in execution_turns(execution, record.place, report, thread=options.thread):
                workflows.add(turn.body.get("workflowId"))
                moment = read_time(turn.body.get("at"))
                spool.add_turn(turn, moment.timestamp() if moment else 0)
        elif kind is None:
            is_workflow = isinstance(record.value, dict) and "connections" in record.value
            complaint = _WORKFLOW if is_workflow else complaint
            report.skipped.add(NOT_A_RECORD, record.place)
        elif is_deeper_than(record.value, _MAX_DEPTH):
            report.skipped.add(_TOO_DEEP, record.place)
        else:
            add = sessions.add_conversation if kind == "conversation" else sessions.add_row
            add(replace(record, value=without_bson_types(record.value)))
    if len(workflows - {None}) > 1:
        report.notes.add(_SEVERAL_WORKFLOWS)
    if report.skipped.count and not is_recognised:
        reason = report.skipped.entries[0]["reason"]
        raise Unreadable(complaint if reason == NOT_A_RECORD else reason, code="unknown_format")
    for turn, at in sessions.turns():
        spool.add_turn(turn, at)
    formats = sessions.formats + Counter(n8n_executions=executions)
    return max(formats, key=formats.__getitem__, default="")
