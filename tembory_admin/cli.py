"""The `tembory` command, which is also `manage.py`."""

import os
import sys
from importlib import import_module

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands, load_command_class
from django.db import Error as DatabaseError

from memory.engine.errors import Refusal
from tembory_admin import __version__, container, environment, schema
from tembory_admin.encryption.driver import check_key
from tembory_admin.store import DATABASE_NAME

# `serve` prepares the store once it holds its port, and the others replace the store.
_PREPARE_THE_STORE_THEMSELVES = {"serve", "restore", "encrypt", "decrypt"}
# A backup is what one takes before an upgrade.
_WORK_ON_AN_OLD_STORE = {"backup", "verify"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tembory_admin.settings")
    try:
        _run(sys.argv[1:])
    except (ImproperlyConfigured, CommandError) as error:
        sys.exit(str(error))
    except Refusal as refusal:
        sys.exit(refusal.detail)
    except DatabaseError as error:
        sys.exit(f"The database cannot be used: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(__version__)
        return
    container.enter(arguments[0] if arguments else "")
    # Imported here because Django would hide a wrong setting behind "Unknown command".
    import_module(os.environ["DJANGO_SETTINGS_MODULE"])
    for warning in environment.misspelt():
        print(warning, file=sys.stderr)
    django.setup()
    ours = sorted(name for name, app in get_commands().items() if app == "memory")
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_overview(ours))
        return
    name, wants_help = arguments[0], bool({"--help", "-h"} & set(arguments))
    if not (settings.DATABASE_URL or wants_help):
        check_key(settings.DATA_DIR / DATABASE_NAME, may_be_plain=name in ("encrypt", "decrypt"))
    if name == "migrate" and not wants_help:
        schema.migrate(arguments[1:])
        return
    if name in ours and name not in _PREPARE_THE_STORE_THEMSELVES and not wants_help:
        schema.prepare(if_old="leave" if name in _WORK_ON_AN_OLD_STORE else "refuse")
    execute_from_command_line(["tembory", *arguments])


def _overview(names: list[str]) -> str:
    lines = [f"  {name:10}{load_command_class('memory', name).help.splitlines()[0]}" for name in names]
    return "\n".join(["Usage: tembory COMMAND [options]", "", *lines, "", "`tembory COMMAND --help` says more."])
