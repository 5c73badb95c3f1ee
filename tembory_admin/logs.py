"""One JSON object a line, with the request's id and never what anyone wrote."""

import json
import logging
import re
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str] = ContextVar("request_id", default="")
# Celery passes these fixed words as an argument.
_BROKER_LOST = "consumer: Connection to broker lost. Trying to re-establish the connection..."


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            entry["requestId"] = current
        if record.exc_info and record.exc_info[0]:
            # An exception's text may quote a customer's words; its type and place never do.
            entry["exception"] = record.exc_info[0].__name__
            entry["stack"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(record.exc_info[2])]
        return json.dumps(entry)


class Useful(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        # Django repeats every 503 as an error. The request's own line has it already.
        return record.name != "django.request" or bool(record.exc_info)


def _message(record: logging.LogRecord) -> str:
    """Our lines as they are. Libraries quote paths, headers and exceptions, so theirs keep only the fixed words."""
    if record.name.startswith(("tembory", "memory")):
        return record.getMessage()
    if record.name == "django.request":
        return "Unexpected error."
    if record.name.startswith(("django.security", "asyncio", "waitress")):
        return re.split(r"[:%'\"/<]", str(record.msg), maxsplit=1)[0].strip()
    if not record.args:
        return str(record.msg)
    if isinstance(record.args, Mapping):
        return str(record.msg) % {name: _without_content(value) for name, value in record.args.items()}
    return " ".join((str(record.msg) % tuple(map(_without_content, record.args))).split())


def _without_content(value: object) -> object:
    if isinstance(value, BaseException):
        return type(value).__name__
    return value if isinstance(value, int | float) or value == _BROKER_LOST else "_"
