"""Phones, documents, cards and emails in the spellings that people and programs give them, and a way to spot one."""

import re
from html import unescape
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from hypothesis import strategies as st

SEPARATORS = ["", "", " ", "-", ".", " - ", "/", "_", "\u00a0", "\u2011"]
SETTINGS = ["{}", "tel{}", "wa_{}", "({})", "Olá, é {}.", "https://x.example/?to={}&a=b", "id:{}:chat", '{{"a":"{}"}}']


class Planted(NamedTuple):
    text: str
    # The part that identifies someone, without punctuation.
    secret: str


def digits(count):
    # No run of one digit, which a page's own figures could match by chance.
    return st.permutations("01234567890123456789").map(lambda shuffled: "".join(shuffled[:count]))


def with_check_digits(base, most_weight):
    for _ in range(2):
        rest = sum(int(digit) * (2 + place % (most_weight - 1)) for place, digit in enumerate(base[::-1])) % 11
        base += str(0 if rest < 2 else 11 - rest)
    return base


@st.composite
def numbers(draw):
    country, area = draw(st.sampled_from([[], ["55"], ["+55"]])), draw(st.sampled_from(["11", "(21)", "085", "47"]))
    shapes = {"cpf": (3, 3, 3, 2), "cnpj": (2, 3, 3, 4, 2), "card": (4, 4, 4, 4), "amex": (4, 6, 5), "phone": (4, 4)}
    kind = draw(st.sampled_from(sorted(shapes)))
    secret = "7" + draw(digits(sum(shapes[kind]) - 1))
    if kind in ("cpf", "cnpj"):
        secret = with_check_digits(secret[:-2], most_weight=11 if kind == "cpf" else 9)
    groups = re.fullmatch("".join(f"(.{{{size}}})" for size in shapes[kind]), secret).groups()
    parts = [*country, area, *draw(st.sampled_from([["9"], []])), *groups] if kind == "phone" else groups
    return Planted(parts[0] + "".join(draw(st.sampled_from(SEPARATORS)) + part for part in parts[1:]), secret)


@st.composite
def emails(draw):
    name = draw(st.sampled_from(["zuleica.q", "Zuleica_Q+loja", "zuleicaq77", "zuleica-q"]))
    return Planted(f"{name}@{draw(st.sampled_from(['example.com', 'Mail.Example.com.br']))}", "zuleicaq")


@st.composite
def planted_values(draw):
    text, secret = draw(numbers() | emails())
    setting = draw(st.sampled_from(SETTINGS))
    is_encoded = "https" in setting and text.isascii()
    return Planted(setting.format(quote(text, safe="") if is_encoded else text), secret)


def shows(page, planted):
    """Whether any seven characters in a row of the secret can be read, in the text or in the markup."""
    parts = [planted.secret[start : start + 7] for start in range(len(planted.secret) - 6)]
    for view in (page, re.sub(r"<[^<>]*>", "", page)):
        plain = re.sub(r"[\s.()/_+\u2011-]", "", unquote_plus(unquote_plus(unescape(view)))).lower()
        if any(part in plain for part in parts):
            return True
    return False
