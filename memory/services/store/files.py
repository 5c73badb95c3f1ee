"""Writing the files that commands are asked for."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings

from memory.engine.errors import Refusal
from tembory_admin.store import DATABASE_NAME, SECRET_NAME


@contextmanager
def replacing(target: Path, *, in_store: bool = False) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes `target`'s place once it is whole, so a failure loses nothing."""
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device, such as /dev/stdout, is written to and never replaced.
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        is_store = target.name == SECRET_NAME or target.name.partition("-")[0] == DATABASE_NAME
        if is_store and target.parent == settings.DATA_DIR and not in_store:
            raise Refusal(f"{target} is part of the live store. Name another file.")
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".tembory-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"{target} cannot be written: {error.strerror}.") from None
