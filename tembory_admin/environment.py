"""Reads TEMBORY_* variables. Each may also be given as NAME_FILE, the path of a file that holds the value."""

import difflib
import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

PREFIX = "TEMBORY_"
_known: set[str] = set()


def text(name: str, default: str = "") -> str:
    name = PREFIX + name
    _known.update((name, f"{name}_FILE"))
    if path := os.environ.get(f"{name}_FILE"):
        try:
            return Path(path).read_text().strip()
        except OSError as error:
            raise ImproperlyConfigured(f"{name}_FILE names {path}, which cannot be read: {error.strerror}.") from None
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be a whole number above zero, not {value!r}.")
    return int(value)


def choice(name: str, *options: str, default: str = "") -> str:
    """One of `options`. With no `default`, it is the first."""
    value = text(name, default or options[0]).lower()
    if value not in options:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be one of {', '.join(options)}, not {value!r}.")
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and (urlsplit(value).scheme not in schemes or "://" not in value):
        raise ImproperlyConfigured(f"{PREFIX}{name} must start with {' or '.join(f'{s}://' for s in schemes)}.")
    return value.rstrip("/") if value.startswith("http") else value


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def misspelt() -> list[str]:
    """A warning for each variable that is nearly one of ours. Others are left alone: platforms set their own."""
    unknown = sorted(name for name in os.environ if name.startswith(PREFIX) and name not in _known)
    return [
        f"{name} is not a setting. Did you mean {match}?"
        for name in unknown
        for match in difflib.get_close_matches(name, _known, n=1, cutoff=0.88)
    ]
