import getpass
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from django.core.management import CommandError, CommandParser

from memory.engine.values import compact
from memory.management.base import ServiceCommand
from memory.models.imports import Import
from memory.providers.http import OutgoingError
from memory.services.imports.files import import_file
from memory.services.imports.progress import error_text, import_json
from memory.services.imports.pulling import pull
from memory.services.imports.sources import add_source, start_pull
from memory.services.imports.workflows import WorkflowNeeded
from memory.services.jobs.dispatch import withheld
from memory.services.projects.audit import COMMAND_LINE
from memory.services.projects.lifecycle import get_or_create_project

_FLAGS = {"dateOrder": "--date-order", "timeZone": "--time-zone", "threadId": "--thread"}


class Command(ServiceCommand):
    help = "Import history from a file or from an n8n server. The format is detected, and twice changes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a file, - for stdin, or n8n's address with N8N_API_KEY set")
        parser.add_argument("--project", required=True, metavar="SLUG", help="created if it is new")
        parser.add_argument("--date-order", choices=("dmy", "mdy"), help="for dates like 03/04/2026")
        parser.add_argument("--time-zone", metavar="ZONE", help="for times with no zone; the project's unless given")
        parser.add_argument("--thread", metavar="ID", help="for messages that name no session")
        parser.add_argument("--workflow", metavar="ID", default="", help="the n8n workflow's id or name, or all")
        parser.add_argument("--every", type=int, metavar="MINUTES", help="have the server keep pulling")
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        is_address = file.lower().startswith(("http://", "https://"))
        if not is_address and (options["workflow"] or options["every"] is not None):
            raise CommandError("--workflow and --every need n8n's address in the place of a file.")
        # No worker runs here, so a nudge for each thread's summary would only pile up in memory.
        with withheld():
            record = self._pull(file, options) if is_address else self._read(file, options)
        if options["json"]:
            self.stdout.write(compact(import_json(record)))
        elif record.done or record.skips or not record.error:
            self._report(record)
        if record.error:
            flag = _FLAGS.get(record.error["field"])
            raise CommandError(error_text(record.error) + (f" Use {flag}." if flag else ""))

    def _read(self, path: str, options: dict[str, Any]) -> Import:
        given = {"dateOrder": options["date_order"], "timeZone": options["time_zone"], "threadId": options["thread"]}
        with _opened(path) as file:
            project = get_or_create_project(options["project"])
            return import_file(project=project, file=file, options=given, actor=COMMAND_LINE, watch=self._show)

    def _pull(self, url: str, options: dict[str, Any]) -> Import:
        if options["every"] is not None and not 1 <= options["every"] <= 10_080:
            raise CommandError("--every must be from 1 to 10080 minutes.")
        key = os.environ.get("N8N_API_KEY") or (getpass.getpass("n8n API key: ") if sys.stdin.isatty() else "")
        if not key:
            raise CommandError("Put an n8n API key in the variable N8N_API_KEY. n8n makes one under Settings, n8n API.")
        if len(url) > 500 or len(options["workflow"]) > 500:
            raise CommandError("The address or the workflow's id is too long.")
        try:
            source = add_source(
                project=get_or_create_project(options["project"]),
                url=url,
                key=key,
                workflow_id=options["workflow"],
                every_minutes=options["every"],
                actor=COMMAND_LINE,
            )
        except WorkflowNeeded as error:
            choices = [f"\n  --workflow {workflow}  ({name})" for workflow, name in error.choices.items()]
            everything = "\n  --workflow all  (only if they all serve this project's client)" if choices else ""
            raise CommandError(f"{error}{''.join(choices)}{everything}") from None
        except OutgoingError as error:
            raise CommandError(str(error)) from None
        record = start_pull(source, actor=COMMAND_LINE, queue=False)
        pull(record, watch=self._show)
        return record

    def _show(self, record: Import) -> None:
        if record.done:
            count = f"{record.done:,} of {record.total:,}" if record.total else f"{record.done:,}"
            self.stderr.write(count, style_func=str, ending="\r" if self.stderr.isatty() else "\n")

    def _report(self, record: Import) -> None:
        self.stdout.write(
            f"{record.saved:,} saved, {record.merged:,} merged, {record.duplicate:,} already there, "
            f"{record.skipped:,} skipped ({record.format or 'no messages'})."
        )
        for label, entries in (("Skipped", record.skips), ("Note", record.notes)):
            for entry in entries:
                more = entry["count"] - len(entry["places"])
                places = ", ".join(entry["places"]) + (f" and {more:,} more" if more and entry["places"] else "")
                self.stdout.write(f"{label}: {entry['reason']}" + (f" ({places})" if places else ""))


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    """A file that can be read twice: a pipe is copied first."""
    try:
        file = open(sys.stdin.fileno() if path == "-" else path, "rb")  # noqa: SIM115 (closed below)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    with file, tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        yield file if file.seekable() else copy
