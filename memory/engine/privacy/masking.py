"""Stand-ins for personal data. One value always gets the same one, however it is spelt, and two values never do."""

import hmac
import re
from dataclasses import dataclass

from memory.engine.privacy.detection import find_personal_data
from memory.engine.spellings import canonical
from memory.engine.tools.names import name_words
from memory.engine.values import Json, compact, embedded_json, word_set

# With no digit a stand-in is never masked again, and with no vowel it spells no word.
_LETTERS = "bcdfghjklmnpqrstvwxz"
_LENGTH = 10
STAND_IN = re.compile(f"•••[{_LETTERS}]{{{_LENGTH}}}")
_PERSONAL_KEYS = word_set("phone telephone mobile telefone telefono celular cellulare whatsapp cpf cnpj card cartao")
_SHORT_NUMBER = re.compile(r"\d{8,9}")


@dataclass(frozen=True, slots=True)
class Masker:
    """Without `key`, nobody can work out a stand-in by trying every phone number."""

    key: bytes

    def stand_in(self, value: str) -> str:
        digest = hmac.digest(self.key, canonical(value).encode(errors="replace"), "sha256")
        return "•••" + "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LENGTH])

    def text(self, text: str) -> str:
        parts, done = [], 0
        for found in find_personal_data(text):
            parts += [text[done : found.start], self.stand_in(found.value)]
            done = found.end
        return "".join([*parts, text[done:]])

    def value(self, value: Json, name: str = "") -> Json:
        """Masks every key, string and number. A masked number becomes text, and JSON inside a string stays JSON."""
        if isinstance(value, dict):
            masked: dict[str, Json] = {}
            for position, (key, child) in enumerate(value.items()):
                shown = self.text(str(key))
                masked[f"{shown} ({position})" if shown in masked else shown] = self.value(child, str(key))
            return masked
        if isinstance(value, list | tuple):
            return [self.value(child, name) for child in value]
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return value
        if isinstance(value, str) and (inner := embedded_json(value)) is not value:
            return value if (masked := self.value(inner)) == inner else compact(masked)
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        # Too short to be known for a phone by itself.
        if _SHORT_NUMBER.fullmatch(text) and not _PERSONAL_KEYS.isdisjoint(name_words(name)):
            return self.stand_in(text)
        return value if (shown := self.text(text)) == text else shown
