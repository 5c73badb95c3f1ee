import secrets
import sys
from getpass import getpass
from typing import Any

from django.core.management import CommandError, CommandParser

from memory.management.base import ServiceCommand
from memory.services.access.accounts import reset_password


class Command(ServiceCommand):
    help = "Set an account's password, end its sessions and lift its lock-out."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--generate", action="store_true", help="make up a password and print it")

    def handle(self, *args: Any, username: str, generate: bool, **options: Any) -> None:
        password = secrets.token_urlsafe(15) if generate else _ask()
        reset_password(username=username, password=password)
        self.stdout.write(password if generate else f"Changed the password of {username}.")


def _ask() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("New password: ")
    if password != getpass("Once more: "):
        raise CommandError("The two passwords differ. Nothing was changed.")
    return password
