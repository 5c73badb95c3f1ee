"""Masks a finished page, so that no template can forget to."""

import re
from html import escape, unescape
from urllib.parse import quote, unquote_plus

from django.http import HttpResponse, HttpResponseBase
from django.utils.crypto import salted_hmac

from memory.engine.privacy import Masker

mask = Masker(salted_hmac("stand-ins", "pages").digest()).text

# Escaping leaves no bracket in text or in an attribute's value, so every bracket is a tag's.
_TAG = re.compile(r"<[^<>]*>")
# A search's highlights and the links on ids can cut a phone number or an email in two.
_INLINE = r'</?mark>|<a class="id"[^<>]*>[^<>]*</a>'
_PART = re.compile(rf"(?P<text>(?:[^<>]++|{_INLINE})++)|{_TAG.pattern}")
_ATTRIBUTE = re.compile(r"""\b(title|value|alt|placeholder|aria-label|data-[\w-]+|hx-vals)=("[^"]*"|'[^']*')""")
_ADDRESS = re.compile(r'\b(href|action|hx-get|hx-post|hx-push-url)="([^"?]*\?)([^"]*)"')
# A page's cursor is a time and a row number, which can read as a phone number.
_PARAMETER = re.compile(r"(?<==)(?<![?&]cursor=)(?<!^cursor=)[^&#]+")
_MOST_ENCODINGS = 3


def mask_response(response: HttpResponseBase) -> HttpResponseBase:
    """Downloads are streams, and an export masks itself."""
    if isinstance(response, HttpResponse) and response.get("Content-Type", "").startswith("text/html"):
        response.content = _PART.sub(_mask_part, response.content.decode())
    return response


def _mask_part(part: re.Match[str]) -> str:
    if part["text"] is None:
        return _mask_tag(part)
    plain = unescape(_TAG.sub("", part[0]))
    masked = mask(plain)
    return _TAG.sub(_mask_tag, part[0]) if masked == plain else escape(masked)


def _mask_tag(tag: re.Match[str]) -> str:
    return _ADDRESS.sub(_mask_address, _ATTRIBUTE.sub(_mask_attribute, tag[0]))


def _mask_attribute(attribute: re.Match[str]) -> str:
    value = unescape(attribute[2][1:-1])
    masked = _mask_query(value) if value.startswith("/") else mask(value)
    return attribute[0] if masked == value else f'{attribute[1]}="{escape(masked)}"'


def _mask_address(address: re.Match[str]) -> str:
    query = address[3].replace("&amp;", "&")
    masked = _mask_query(query)
    return address[0] if masked == query else f'{address[1]}="{address[2]}{masked.replace("&", "&amp;")}"'


def _mask_query(query: str) -> str:
    def mask_parameter(parameter: re.Match[str]) -> str:
        value = parameter[0]
        # One address may carry another, encoded again.
        for _ in range(_MOST_ENCODINGS):
            value = unquote_plus(value)
        return parameter[0] if mask(value) == value else quote(mask(value))

    return _PARAMETER.sub(mask_parameter, query)
