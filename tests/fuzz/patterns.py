"""Tries every regular expression of the source on long repetitive text, looking for time that outgrows the length."""

import itertools
import pkgutil
import re
import time
from importlib import import_module
from pathlib import Path

import memory

_UNITS = [
    *" \n\t\\\"'`.,:;=-_+/@#*[]{}()<>0aAé",
    "a ",
    "A ",
    "1 ",
    "a.",
    "1.",
    "a-",
    "1-",
    "a_",
    "a1",
    "aA",
    "a@",
    ", ",
]
_UNITS += ["a:", '"a":', '\\"', "\n ", "\n-", "a/", "a=", "{{", "[[", "<a", "Aa ", "1,", "%2", "a\n"]
_SHORT, _LONG = 1000, 16_000


def patterns():
    found = {}
    for info in pkgutil.walk_packages(memory.__path__, "memory."):
        for name, value in vars(import_module(info.name)).items():
            for pattern in _patterns_in(value, depth=3):
                found.setdefault(pattern, f"{info.name}.{name}")
    return found


def outgrowing():
    """For each pattern whose time grows over four times faster than the text: its name, the text and the seconds."""
    code = "\n".join(path.read_text() for path in Path(memory.__path__[0]).rglob("*.py"))
    for pattern, name in patterns().items():
        # A pattern that is only ever tried at one position cannot be slowed by restarting at every other.
        uses = set(re.findall(rf"\b{name.rpartition('.')[2]}\.(\w+)", code))
        run = pattern.fullmatch if uses and uses <= {"match", "fullmatch"} else pattern.findall
        source = pattern.pattern if isinstance(pattern.pattern, str) else pattern.pattern.decode("latin-1")
        words = list(dict.fromkeys(re.findall(r"(?<!\\)[A-Za-z\[<][A-Za-z :-]{2,}", source)))[:6]
        beginnings = itertools.product(["", *words, '"'], _UNITS)
        for start, unit in [*beginnings, *(("", f"{word}{gap}") for word in words for gap in ("", " "))]:
            short = _seconds(run, start, unit, _SHORT)
            if short > 0.0002:
                short = min(short, *(_seconds(run, start, unit, _SHORT) for _ in range(2)))
                long = short * 1000 if short > 0.1 else _seconds(run, start, unit, _LONG)
                if long > 0.02 and long > 4 * short * _LONG / _SHORT:
                    yield name, f"{start}{unit * 3}…", long
                    break


def _seconds(run, start, unit, length):
    text = start + unit * (length // len(unit)) + "\x01"
    subject = text if isinstance(run.__self__.pattern, str) else text.encode()
    started = time.process_time()
    run(subject)
    return time.process_time() - started


def _patterns_in(value, depth):
    owner = getattr(value, "__self__", None) if type(value).__name__.startswith("builtin") else value
    if isinstance(owner, re.Pattern):
        yield owner
    elif depth and type(value) in (dict, list, tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _patterns_in(item, depth - 1)
