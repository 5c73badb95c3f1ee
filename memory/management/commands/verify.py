import os
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memory.formats.export import check_seal, key_text, read_public_key
from memory.management.base import ServiceCommand
from memory.services.store.crypto import signing_key


class Command(ServiceCommand):
    help = "Check that a JSONL export is whole, unchanged, and signed by this server or by the given key."

    def add_arguments(self, parser: CommandParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("file", type=Path, nargs="?")
        what.add_argument("--show-key", action="store_true", help="print this server's public key")
        parser.add_argument("--public-key", metavar="K", help="trust only this key: base64, hex, PEM or a file of one")

    def handle(self, *args: Any, file: Path | None, public_key: str | None, **options: Any) -> None:
        trusted = signing_key().public_key()
        if file is None:
            self.stdout.write(key_text(trusted))
            return
        try:
            if public_key is not None:
                in_file = os.path.isfile(public_key)
                trusted = read_public_key(Path(public_key).read_text(errors="replace") if in_file else public_key)
            with file.open("rb") as lines:
                seal = check_seal(lines)
        except OSError as error:
            raise CommandError(f"{error.filename} cannot be read: {error.strerror}.") from None
        signer = "the given key" if public_key else "this server"
        if seal.signer != trusted:
            raise CommandError(
                f"The file was not signed by {signer}, but by {key_text(seal.signer)}. For another server's file, "
                "ask its administrator for the output of `tembory verify --show-key` and pass it as --public-key."
            )
        self.stdout.write(f"{file} is whole and unchanged: {seal.count} records, signed by {signer}.")
