import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memory.engine.values import clean_text
from memory.management.base import ServiceCommand
from memory.services.export.selection import select_matching
from memory.services.export.writing import CONTENT_TYPES, SEPARATORS, start_export
from memory.services.projects.audit import COMMAND_LINE
from memory.services.projects.lifecycle import existing_project
from memory.services.store.files import replacing

_FILTERS = {"thread": "threadId", "contact": "contactId"} | {
    name: name for name in ("namespace", "tag", "finding", "tool", "since", "until")
}


class Command(ServiceCommand):
    help = "Write the audit export of a project, or of a part of it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, metavar="SLUG")
        parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="or - for stdout")
        parser.add_argument("--format", choices=CONTENT_TYPES, help="jsonl, unless FILE ends in another")
        parser.add_argument("--separator", choices=SEPARATORS, default="comma", help="for CSV")
        parser.add_argument("--unmasked", action="store_true", help="whole, even if the project masks personal data")
        for option, name in _FILTERS.items():
            parser.add_argument(f"--{option}", help=f"as the API's {name} filter")

    def handle(self, *args: Any, output: Path, **options: Any) -> None:
        if empty := [option for option in _FILTERS if options[option] is not None and not options[option].strip()]:
            raise CommandError(f"--{empty[0]} is empty. Leave it out to export without that filter.")
        query = {name: clean_text(options[option]) for option, name in _FILTERS.items() if options[option]}
        selection = select_matching(existing_project(options["project"]), query)
        if selection.finds_nothing():
            raise CommandError("Nothing matches these filters, so no file was written. Check the ids and the dates.")
        ending = output.suffix.removeprefix(".").lower()
        file_format = options["format"] or (ending if ending in CONTENT_TYPES else "jsonl")
        export = start_export(
            selection=selection,
            file_format=file_format,
            actor=COMMAND_LINE,
            separator=options["separator"],
            unmasked=options["unmasked"],
        )
        if output == Path("-"):
            sys.stdout.buffer.writelines(export.chunks)
            return
        with replacing(output) as file:
            file.writelines(export.chunks)
        self.stderr.write(f"Wrote {output}.", style_func=str)
