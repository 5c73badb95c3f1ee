"""Keeps a masked page's links working: personal data travels in them encrypted, and is opened for the view."""

import base64
import re
from contextlib import suppress
from urllib.parse import quote, unquote_plus

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.http import QueryDict
from django.utils.crypto import salted_hmac

from memory.engine.privacy.detection import find_personal_data
from memory.engine.privacy.masking import STAND_IN
from memory.models.projects import Project
from memory.services.projects.masking import id_shown_as

_PREFIX = "masked~"
_PARAMETER = re.compile(r"(?<=[?&])([^=&#]*=)([^&#]+)")


class SealedLinks:
    def __init__(self, project: Project) -> None:
        self._project = project
        # SIV gives one value one ciphertext, so a link is the same from one page to the next.
        self._cipher = AESSIV(salted_hmac("masked links", project.slug, algorithm="sha256").digest())

    def address(self, address: str, *, seal_all: bool = False) -> str:
        """An address of this site, with its parameters sealed where they need it."""

        def seal_parameter(parameter: re.Match[str]) -> str:
            value = unquote_plus(parameter[2])
            sealed = self._seal(value) if seal_all else self.value(value)
            return parameter[0] if sealed == value else parameter[1] + quote(sealed, safe="")

        return _PARAMETER.sub(seal_parameter, address)

    def value(self, value: str) -> str:
        if value.startswith(_PREFIX) or not find_personal_data(value):
            return value
        # The page to come back to must stay an address: signing in and switching the language read it.
        is_way_back = value.startswith("/p/") and not find_personal_data(value.partition("?")[0])
        return self.address(value) if is_way_back else self._seal(value)

    def opened(self, query: QueryDict) -> QueryDict:
        """Also reads a customer's stand-in that was copied into a search or a filter."""
        opened = QueryDict(mutable=True)
        for name, values in query.lists():
            opened.setlist(name, [self._open(value) for value in values])
        return opened

    def _seal(self, value: str) -> str:
        return _PREFIX + base64.urlsafe_b64encode(self._cipher.encrypt(value.encode(), None)).decode().rstrip("=")

    def _open(self, value: str) -> str:
        if value.startswith(_PREFIX):
            with suppress(InvalidTag, ValueError):
                return self._cipher.decrypt(base64.urlsafe_b64decode(f"{value[len(_PREFIX) :]}=="), None).decode()
        return (STAND_IN.search(value) and id_shown_as(self._project, value.strip())) or value
