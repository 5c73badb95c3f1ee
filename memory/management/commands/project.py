from typing import Any

from django.core.management import CommandError, CommandParser

from memory.management.base import ServiceCommand
from memory.models.projects import Project
from memory.services.erasure.clearing import clear_files_if_small
from memory.services.erasure.projects import delete_project, finish_deleting
from memory.services.projects.audit import COMMAND_LINE
from memory.services.projects.lifecycle import existing_project, rename_project


class Command(ServiceCommand):
    help = "List, rename and delete projects."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="Print each project's slug and name.")
        rename = actions.add_parser("rename", help="The slug stays, so links and keys hold.")
        delete = actions.add_parser("delete", help="Delete a project and all that it holds, for good.")
        for action in (rename, delete):
            action.add_argument("slug")
        rename.add_argument("name")
        delete.add_argument("--yes", action="store_true")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "list":
            for project in Project.objects.filter(is_deleted=False):
                self.stdout.write(f"{project.slug}\t{project.name}")
            return
        project = existing_project(options["slug"])
        if action == "rename":
            rename_project(project=project, name=options["name"], actor=COMMAND_LINE)
            self.stdout.write(f"{project.slug} is now named {project.name}.")
            return
        if not options["yes"]:
            raise CommandError(
                f"This deletes {project.name} and its {project.threads.count()} threads for good. Add --yes."
            )
        delete_project(project=project, actor=COMMAND_LINE)
        finish_deleting(project.pk)
        clear_files_if_small()
        self.stdout.write(f"Deleted {project.name}.")
