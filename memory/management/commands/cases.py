from argparse import FileType
from typing import Any

from django.core.management import CommandError, CommandParser

from memory.formats.text import open_text
from memory.management.base import ServiceCommand
from memory.providers.http import OutgoingError
from memory.services.projects.lifecycle import existing_project
from memory.services.reruns.cases import run_case
from memory.services.reruns.running import check_model


class Command(ServiceCommand):
    help = "Run a project's test cases. It exits with 1 if one does not pass."

    def add_arguments(self, parser: CommandParser) -> None:
        run = parser.add_subparsers(dest="action", required=True).add_parser("run", help="Run every case.")
        run.add_argument("--project", required=True, metavar="SLUG")
        run.add_argument("--prompt", type=FileType("rb"), metavar="FILE", help="by default, each agent's latest")
        run.add_argument("--model", default="", help="another model at the same address")

    def handle(self, *args: Any, **options: Any) -> None:
        project = existing_project(options["project"])
        check_model(project)
        prompt = ""
        if options["prompt"]:
            with open_text(options["prompt"]) as text:
                prompt = text.read()
        cases = list(project.cases.order_by("created_at"))
        for case in cases:
            try:
                run_case(case, prompt=prompt, model=options["model"])
            except OutgoingError as error:
                raise CommandError(str(error)) from None
            self.stdout.write("\t".join([case.verdict, case.change, str(case.pk), case.name]))
        if failed := sum(case.verdict != "passed" for case in cases):
            raise CommandError(f"{failed} of {len(cases)} cases did not pass.")
        self.stdout.write(f"All {len(cases)} cases passed.")
