"""What the pages that read files share: their messages in the reader's language, and the step that confirms."""

import hashlib
import re
from collections.abc import Iterable

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_htmx.http import HttpResponseClientRedirect

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject
from memory.providers.http import OutgoingError
from memory.services.imports.preview import SMALL_BYTES
from memory.services.imports.progress import error_text, stored_error
from memory.views.access import ProjectRequest

_UNITS = {"line": gettext_lazy("line"), "item": gettext_lazy("item"), "execution": gettext_lazy("execution")}
_PLACE = re.compile(rf"\b({'|'.join(_UNITS)})(?= \d)")


def stored_error_text(error: JsonObject) -> str:
    if not error:
        return ""
    details = {name: _with_places(_(str(value))) if value else value for name, value in error["details"].items()}
    return error_text({**error, "details": details}, _(error["message"]))


def refusal_text(error: Refusal | OutgoingError) -> str:
    return stored_error_text(stored_error(error))


def remark(entry: JsonObject) -> JsonObject:
    places = _with_places(", ".join(entry["places"]))
    more = "…" if places and entry["count"] > len(entry["places"]) else ""
    return {"reason": _(entry["reason"]), "count": entry["count"], "places": places + more}


def digest_of(files: Iterable[UploadedFile], choices: object) -> str:
    """Stands for all that a preview rests on, so that a confirmation applies only to what was shown."""
    digest = hashlib.sha256(ascii(choices).encode())
    for file in files:
        file.seek(0)
        digest.update(ascii((file.name, file.size)).encode() + file.read(SMALL_BYTES))
    return digest.hexdigest()


def go_to(request: ProjectRequest, address: str) -> HttpResponse:
    return HttpResponseClientRedirect(address) if request.htmx else redirect(address)


def _with_places(text: str) -> str:
    return _PLACE.sub(lambda match: str(_UNITS[match[1]]), text)
