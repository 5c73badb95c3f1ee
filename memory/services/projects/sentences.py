"""Shows a finished English sentence, such as a refusal or a stored warning, in the reader's language.

The API answers in English and the store holds what it answered. So a sentence is written as
`gettext_noop("… %(name)s …") % {…}`, and a page finds the catalogue's entry that it was made from.
"""

import gettext
import re
from functools import cache

from django.conf import settings
from django.utils.html import format_html
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

_PLACEHOLDER = re.compile(r"%\((\w+)\)[sd]")
# A shorter entry, such as "%(count)s of %(total)s", would match sentences that were not made from it.
_LEAST_FIXED_CHARS = 12
_MAX_CHARS = 2000


def translated(sentence: str) -> str:
    """Unchanged if the catalogue has no entry for it."""
    if not sentence or len(sentence) > _MAX_CHARS:
        return sentence
    if (whole := _(sentence)) != sentence:
        return whole
    for entry, pieces in _entries_with_values(get_language()):
        if (values := _values(sentence, pieces)) is not None:
            # A value may be a phrase of ours too. A single word is more likely the user's own.
            phrases = {name: translated(value) for name, value in values.items() if " " in value}
            return _(entry).replace(")d", ")s") % (values | phrases)
    return sentence


def sentence_html(sentence: str) -> str:
    """For templates. What stays English is marked so, for screen readers and browsers' translators."""
    shown = translated(str(sentence))
    return format_html('<span lang="en">{}</span>', shown) if shown == sentence else shown


def _values(sentence: str, pieces: list[str]) -> dict[str, str] | None:
    """`pieces` are an entry's fixed texts with the names of its values between them."""
    first, *middle, last = pieces
    if not (sentence.startswith(first) and sentence.endswith(last)):
        return None
    rest, values = sentence[len(first) : len(sentence) - len(last)], {}
    for name, following in zip(middle[:-1:2], middle[1::2], strict=True):
        values[name], found, rest = rest.partition(following) if following else ("", "?", rest)
        if not found:
            return None
    return values | {middle[-1]: rest}


@cache
def _entries_with_values(language: str) -> list[tuple[str, list[str]]]:
    """Those with the most fixed text come first, since they are the surest match."""
    catalogue = gettext.translation("django", settings.LOCALE_PATHS[0], [to_locale(language)], fallback=True)
    entries = [
        (len(_PLACEHOLDER.sub("", entry)), entry, [piece.replace("%%", "%") for piece in _PLACEHOLDER.split(entry)])
        for entry in getattr(catalogue, "_catalog", ())
        if isinstance(entry, str) and _PLACEHOLDER.search(entry)
    ]
    return [(entry, pieces) for fixed, entry, pieces in sorted(entries, reverse=True) if fixed >= _LEAST_FIXED_CHARS]
