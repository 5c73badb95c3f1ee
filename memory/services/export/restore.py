"""Reads a JSONL export into a project. What is already there changes nothing, so a cut-off run can be repeated."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import groupby, islice
from typing import IO

import msgspec
from django.db import DataError, IntegrityError
from msgspec.structs import replace

from memory.engine.agents.report_settings import report_settings
from memory.engine.channels.settings import channel_settings
from memory.engine.errors import Refusal
from memory.engine.review.rules import read_rules
from memory.engine.settings import resolve_settings
from memory.engine.snapshot import Kind
from memory.engine.values import Json, JsonObject, clip, gettext_noop
from memory.formats.export import VERSION, check_seal, read_records
from memory.models.collections import Collection, Note
from memory.models.projects import Project
from memory.services.export.restored_people import People
from memory.services.export.restored_threads import RestoredThread
from memory.services.export.rows import read_row
from memory.services.jobs.queue import enqueue
from memory.services.knowledge.collections import reindex_collection
from memory.services.projects.audit import SERVER, Area, audit
from memory.services.projects.settings import RECOUNT_JOB
from memory.services.store.transactions import write_transaction

Progress = Callable[[dict[str, int]], object]
_RECORDS_A_TRANSACTION = 10
_SIGNS_OF_A_BAD_RECORD = (LookupError, TypeError, ValueError, AttributeError, OverflowError, Collection.DoesNotExist)


def restore_export(*, project: Project, file: IO[bytes], progress: Progress = lambda counts: None) -> dict[str, int]:
    """Counts executions `imported` and `skipped`, `threads`, and threads `setAside` because their name was taken."""
    file.seek(0)
    seal = check_seal(file)
    _check_header(seal.header)
    with _reading(1):
        _restore_tuning(project, seal.header)
    counts = Counter(imported=0, skipped=0, threads=0, setAside=0)
    with closing(People(project)) as people:
        for thread_name, records in groupby(read_records(file, seal), lambda numbered: _thread_name(*numbered)):
            thread = RestoredThread(project, people, counts)
            add = thread.add if thread_name else partial(_restore_other, project, people)
            while batch := list(islice(records, _RECORDS_A_TRANSACTION)):
                with write_transaction():
                    for number, record in batch:
                        with _reading(number):
                            add(record)
                    thread.finish_batch()
                progress(dict(counts))
            thread.finish()
        people.store_profile_facts()
    for collection in project.collections.filter(notes__isnull=False, notes__pieces=None).distinct():
        reindex_collection(collection)
    return dict(counts)


def _check_header(header: JsonObject) -> None:
    if header.get("version") != VERSION:
        raise Refusal("This export was written by a newer version of Tembory Admin. Upgrade this server.", field="file")
    if header.get("holds") == "auditEvents":
        raise Refusal("This is an audit log. It can be verified, but not imported.", field="file")
    if header.get("masked"):
        raise Refusal(
            "This export is masked: its customers' ids are stand-ins. Have an owner export again without masking, "
            "on the Export page or with `tembory export --unmasked`.",
            code="masked_export",
            field="file",
        )


def _restore_tuning(project: Project, header: JsonObject) -> None:
    """A project that has settings of its own keeps them."""
    settings = msgspec.convert(header.get("settings", {}), JsonObject)
    resolve_settings(settings, {})
    given = {
        "settings": settings,
        "tool_kinds": msgspec.convert(header.get("toolKinds", {}), dict[str, Kind]),
        "muted_findings": msgspec.convert(header.get("mutedFindings", []), list[tuple[str, str]]),
        "rules": msgspec.to_builtins(read_rules(header.get("rules", []))),
        "channel": msgspec.to_builtins(channel_settings(msgspec.convert(header.get("channel", {}), JsonObject), {})),
        # What a project's clients may see is its own owner's choice.
        "report": msgspec.to_builtins(replace(report_settings(header.get("report", {})), shows=(), shows_cost=False)),
    }
    if missing := {name: value for name, value in given.items() if value and not getattr(project, name)}:
        with write_transaction():
            Project.objects.filter(pk=project.pk).update(**missing)
            action = gettext_noop("Took settings from an imported export: %(parts)s")
            audit(project, SERVER, Area.SETTINGS, action, parts=", ".join(missing))
            if "timeZone" in missing.get("settings", ()):
                enqueue(RECOUNT_JOB, project=project)
        project.refresh_from_db()


def _thread_name(number: int, record: JsonObject) -> Json:
    with _reading(number):
        return record["restore"]["thread"]["key"] if record["type"] in ("execution", "thread") else None


def _restore_other(project: Project, people: People, record: JsonObject) -> None:
    if record["type"] == "contact":
        people.add(record)
    elif record["type"] == "collection":
        collection = read_row(Collection, record, project=project)
        if not project.collections.filter(name=collection.name).exists():
            collection.save()
    elif record["type"] == "note":
        note = read_row(Note, record, collection=project.collections.get(name=record["collection"]))
        if not note.collection.notes.filter(title=note.title, changed_at=note.changed_at, text=note.text).exists():
            note.save()
    else:
        raise ValueError(f"unknown type {record['type']!r}")


@contextmanager
def _reading(line: int) -> Iterator[None]:
    try:
        yield
    except (IntegrityError, DataError):
        raise _bad_line(line, "it contradicts itself") from None
    except _SIGNS_OF_A_BAD_RECORD as error:
        raise _bad_line(line, clip(repr(error), 200)) from None


def _bad_line(line: int, cause: str) -> Refusal:
    return Refusal(f"Line {line} of the export cannot be restored: {cause}.", code="broken_export", field="file")
