"""Reads TEMBORY_* variables. Each may also be given as NAME_FILE, the path of a file that holds the value."""

import difflib
import os
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from memory.engine.decoding import decode

PREFIX = "TEMBORY_"
_known: set[str] = set()


def text(name: str, default: str = "", *, keep_mark: bool = False) -> str:
    """A file's byte order mark is no part of its value, unless `keep_mark` says so."""
    name = PREFIX + name
    _known.update((name, f"{name}_FILE"))
    if path := os.environ.get(f"{name}_FILE"):
        try:
            return (Path(path).read_text() if keep_mark else _read_text(Path(path))).strip()
        except UnicodeError:
            raise ImproperlyConfigured(f"{name}_FILE names {path}, which is not text. Save it as UTF-8.") from None
        except OSError as error:
            raise ImproperlyConfigured(f"{name}_FILE names {path}, which cannot be read: {error.strerror}.") from None
    return os.environ.get(name, "").strip() or default


def number(name: str, default: int, *, least: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def choice(name: str, *options: str, default: str = "") -> str:
    """One of `options`. With no `default`, it is the first."""
    value = text(name, default or options[0]).lower()
    if value not in options:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be one of {', '.join(options)}, not {value!r}.")
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if not value:
        return ""
    scheme, separator, rest = value.partition("://")
    scheme = scheme.lower()
    if scheme not in schemes or not separator:
        raise ImproperlyConfigured(f"{PREFIX}{name} must start with {' or '.join(f'{s}://' for s in schemes)}.")
    try:
        host = urlsplit(value).hostname
    except ValueError:
        raise bad_address(name) from None
    if not scheme.startswith("http"):
        return f"{scheme}://{rest}"
    if not host:
        raise bad_address(name)
    return f"{scheme}://{rest.rstrip('/')}"


def bad_address(name: str) -> ImproperlyConfigured:
    """It does not quote the address, which may hold a password."""
    return ImproperlyConfigured(
        f"{PREFIX}{name} is not a valid address. Check its host and port. In a password, write # as %23, / as %2F, "
        "? as %3F and @ as %40."
    )


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def networks(name: str, default: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in words(name) or default.split() if word != "none"]
    except ValueError:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be none, or addresses and networks like 10.0.0.0/8.") from None


def misspelt() -> list[str]:
    """A warning for each variable that is nearly one of ours. Others are left alone: platforms set their own."""
    unknown = sorted(name for name in os.environ if name.startswith(PREFIX) and name not in _known)
    return [
        f"{name} is not a setting. Did you mean {match}?"
        for name in unknown
        for match in difflib.get_close_matches(name, _known, n=1, cutoff=0.88)
    ]


def _read_text(path: Path) -> str:
    """Notepad may start a file with a byte order mark, and PowerShell's `>` writes UTF-16."""
    if (decoded := decode(path.read_bytes())) is None:
        raise UnicodeError
    return str(decoded)
