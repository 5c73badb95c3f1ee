"""Masks a finished response, so that no template can forget to."""

import re
from html import escape, unescape
from itertools import accumulate

from django.http import HttpResponse, HttpResponseBase

from memory.engine.privacy.detection import find_personal_data
from memory.models.projects import Project
from memory.services.projects.masking import masker_for
from memory.views.privacy.sealed_links import SealedLinks

# Escaping leaves no bracket in text or in an attribute's value, so every bracket is a tag's.
_TAG = re.compile(r"(<[^<>]*>)")
# A search's highlights and the links on ids can cut a phone number or an email in two.
_INLINE = r'</?(?:mark|ins|del|wbr)>|<a class="id"[^<>]*>[^<>]*</a>'
_PART = re.compile(rf"(?P<text>(?:[^<>]++|{_INLINE})+)|{_TAG.pattern}")
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w:-]+)=("[^"]*"|'[^']*')""")
_ADDRESSES = {"href", "action", "formaction", "hx-get", "hx-post", "hx-push-url"}
# A chart's coordinates read as long numbers, and so may a token.
_NOT_TEXT = {"d", "points", "viewBox", "transform", "style", "src", "hx-headers"}
_ADDRESS_HEADERS = ("Location", "HX-Push-Url", "HX-Replace-Url", "HX-Redirect")


def mask_response(response: HttpResponseBase, project: Project) -> HttpResponseBase:
    """Downloads are streams, and an export masks itself."""
    page = _Page(project)
    for header in filter(response.has_header, _ADDRESS_HEADERS):
        response[header] = page.links.address(response[header])
    if isinstance(response, HttpResponse):
        is_html = response.get("Content-Type", "").startswith("text/html")
        response.content = _PART.sub(page.part, response.text) if is_html else page.masker.value(response.text)
    return response


class _Page:
    def __init__(self, project: Project) -> None:
        self.masker, self.links = masker_for(project), SealedLinks(project)

    def part(self, part: re.Match[str]) -> str:
        if part["text"] is None:
            return self._tag(part[0])
        if part[0].isspace():
            return part[0]
        pieces = _TAG.split(part[0])
        texts = [unescape(piece) for piece in pieces[::2]]
        masked = self._across(texts)
        pieces[::2] = [
            raw if new == old else escape(new) for raw, old, new in zip(pieces[::2], texts, masked, strict=True)
        ]
        # A link on a part of a phone number holds that part, which by itself does not look personal.
        changed = (new != old for old, new in zip(texts[1:], masked[1:], strict=True))
        pieces[1::2] = [self._tag(tag, seal_all=seal) for tag, seal in zip(pieces[1::2], changed, strict=True)]
        return "".join(pieces)

    def _across(self, texts: list[str]) -> list[str]:
        """Masks texts that read as one. A stand-in goes in the text where its value starts."""
        whole = "".join(texts)
        if not (found := find_personal_data(whole)):
            return texts
        characters = list(whole)
        for start, end, value in found:
            characters[start:end] = [self.masker.stand_in(value), *[""] * (end - start - 1)]
        ends = accumulate(map(len, texts))
        return ["".join(characters[end - len(text) : end]) for text, end in zip(texts, ends, strict=True)]

    def _tag(self, tag: str, *, seal_all: bool = False) -> str:
        def mask_attribute(attribute: re.Match[str]) -> str:
            name, value = attribute[1], unescape(attribute[2][1:-1])
            if name in _NOT_TEXT:
                return attribute[0]
            if name in _ADDRESSES and value.startswith(("/", "?")):
                masked = self.links.address(value, seal_all=seal_all)
            elif name == "value" and ('type="hidden"' in tag or value.startswith("/")):
                masked = self.links.value(value)
            else:
                masked = self.masker.text(value)
            return attribute[0] if masked == value else f'{name}="{escape(masked)}"'

        return _ATTRIBUTE.sub(mask_attribute, tag)
