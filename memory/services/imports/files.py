"""Importing a file: at once from the command line, and through a job when a request cannot wait."""

import base64
import io
import math
import tempfile
import time
import zlib
from collections.abc import Callable
from typing import BinaryIO

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clip, gettext_noop
from memory.formats.export import is_export
from memory.formats.imports.reading import read_file
from memory.models.imports import Import, UploadPiece
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.services.export.restore import restore_export
from memory.services.imports.options import OPTION_FIELDS, read_options
from memory.services.imports.preview import SMALL_BYTES
from memory.services.imports.progress import ProgressTimer, finish, nothing_imported, write_progress
from memory.services.imports.turns import import_turn
from memory.services.jobs.queue import enqueue, handler
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

Watcher = Callable[[Import], None]

# A request imports a small file itself, for up to this long, and leaves the rest to a job.
REQUEST_SECONDS = 8.0
_PIECE_BYTES = 1_000_000
_SET_ASIDE = gettext_noop(
    'Another thread already had the same name, so the imported turns are in a namespace such as "imported 1".'
)


def import_file(*, project: Project, file: BinaryIO, options: JsonObject, actor: str, watch: Watcher) -> Import:
    """Runs to the end. A file that cannot be read gives a failed import, not an exception."""
    record = _start(project, options, actor)
    _read_and_save(record, file, watch=watch)
    return record


def import_upload(*, project: Project, file: BinaryIO, options: JsonObject, actor: str) -> Import:
    record = _start(project, options, actor)
    if file.seek(0, io.SEEK_END) <= SMALL_BYTES:
        _read_and_save(record, file, deadline=time.monotonic() + REQUEST_SECONDS)
    if not record.has_ended:
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            encrypted = encrypt(base64.b64encode(zlib.compress(piece, 1)).decode())
            with write_transaction():
                UploadPiece.objects.create(upload=record, encrypted=encrypted)
        enqueue("import", key=record.pk, project=project)
    return record


@handler("import")
def run_import(job: Job) -> None:
    record = Import.objects.select_related("project").filter(pk=job.key).first()
    if record is None or record.has_ended:
        return
    with tempfile.TemporaryFile() as file:
        try:
            for pk in record.pieces.order_by("pk").values_list("pk", flat=True):
                file.write(zlib.decompress(base64.b64decode(decrypt(record.pieces.get(pk=pk).encrypted))))
        except Refusal as refusal:
            finish(record, refusal)
        else:
            _read_and_save(record, file)


def _start(project: Project, options: JsonObject, actor: str) -> Import:
    read_options(options, project)
    given = {name: options[name] for name in OPTION_FIELDS if options.get(name)}
    with write_transaction():
        return Import.objects.create(project=project, actor=clip(actor, 200), options=given)


def _read_and_save(
    record: Import, file: BinaryIO, *, deadline: float = math.inf, watch: Watcher = lambda _: None
) -> None:
    """Goes on from where the record says that an earlier attempt stopped."""
    write_progress(record)
    try:
        file.seek(0)
        if is_export(file.read(1000)):
            _restore(record, file, watch)
        else:
            _save_turns(record, file, deadline, watch)
    except Refusal as refusal:
        if refusal.status == 503:
            raise
        finish(record, refusal)
    else:
        if record.done != record.total:
            write_progress(record)
        else:
            finish(
                record,
                None if record.found_turns or record.format == "tembory_export" else nothing_imported(record.skips),
            )


def _save_turns(record: Import, file: BinaryIO, deadline: float, watch: Watcher) -> None:
    with read_file(file, read_options(record.options, record.project)) as reading:
        if record.total is None:
            record.format, record.total = reading.format, reading.spool.turn_count
            record.skips, record.notes = reading.report.skipped.entries, reading.report.notes.entries
        timer = ProgressTimer()
        for turn in reading.spool.turns(record.done):
            if time.monotonic() > deadline:
                return
            if timer.is_due():
                write_progress(record)
                watch(record)
            import_turn(record, turn)
            record.done += 1


def _restore(record: Import, file: BinaryIO, watch: Watcher) -> None:
    timer = ProgressTimer()

    def count(counts: dict[str, int]) -> None:
        record.saved, record.duplicate = counts["imported"], counts["skipped"]
        record.done = record.saved + record.duplicate
        if counts["setAside"]:
            record.notes = [{"reason": _SET_ASIDE, "count": counts["setAside"], "places": []}]
        if timer.is_due():
            write_progress(record)
            watch(record)

    record.format = "tembory_export"
    file.seek(0)
    count(restore_export(project=record.project, file=file, progress=count))
    record.total = record.done
