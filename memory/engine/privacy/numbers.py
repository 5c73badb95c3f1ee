"""Which runs of digits in a text are a phone, a CPF, a CNPJ or a card. In doubt, a long number is taken for one."""

import re
from collections.abc import Iterator
from itertools import cycle

from memory.engine.spellings import BRAZILIAN_PHONE

Span = tuple[int, int]
# Beside ordinary punctuation: a link's `+`, WhatsApp's bold, and the invisible marks around a copied number.
_SEPARATOR = r"[ \t.()/_*+\-\u00a0\u200b-\u200f\u2010-\u2015\u202a-\u202f\u2212]"
_RUN = re.compile(rf"(?:\+ ?)?\(?\d+(?:{_SEPARATOR}{{1,5}}\d+)*")
# Two numbers in a row are set apart by a space or a slash.
_PIECE = re.compile(r"[+(]{0,2}\d(?:[^\s/]*\d)?")
_NOT_DIGITS = re.compile(r"\D+")
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
# These are taken out first, so that a date and its hour do not add up to a phone.
_SOMETHING_ELSE = re.compile(
    rf"(?<!\d)(?<!\d[-/.])(?:{_YEAR}([-/.]){_MONTH}\1{_DAY}|{_DAY}([-/.]){_DAY}\2{_YEAR})(?![-/.]?\d)"
    rf"|(?<!\d)(?<!\d{_SEPARATOR})\d\d/\d\d(?:/\d\d)?(?= (?:\d\d?[:h]|(?:- )?\d\d/\d\d))"
    r"|(?<!\d)[012]?\d:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?!\d)"
    r"|(?<![\d.])\d{1,3}(?:\.\d{3}){1,4},\d\d(?!\d)"
    r"|(?<![0-9a-fA-F])[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?<![0-9A-Za-z])(?=(?:\d{0,64}+[a-fA-F]{1,64}+){4})[0-9a-fA-F]{24,128}+(?![0-9A-Za-z])"
)
# A decimal, a figure with thousands, an IP address, or a span of years.
_FIGURE = re.compile(
    rf"\d{{1,3}}\.\d+|\d{{1,8}}\.\d\d?|\d{{1,3}}(?:\.\d{{3}})+|[12]?\d?\d(?:\.[12]?\d?\d){{3}}|{_YEAR}\D+{_YEAR}"
)
_WITHOUT_AREA_CODE = re.compile(r"\d{4,5}\D{1,3}\d{4}|9\D?\d{4}\D{0,3}\d{4}|\d{3}(?: \d{3}){2}|\d{3}(?: \d\d){3}")
# Since 2026 a CNPJ may hold letters.
_CNPJ = re.compile(r"(?=([0-9A-Z]{2}[. ]?[0-9A-Z]{3}[. ]?[0-9A-Z]{3}[/ .]?[0-9A-Z]{4}[- .]?\d\d)(?!\d))", re.IGNORECASE)
_PUNCTUATED_CNPJ = re.compile(r"\w\w\.\w{3}\.\w{3}/\w{4}-\d\d")
_LEAST_DIGITS = 8
_MOST_DIGITS = 19
# Fewer digits than this, left beside a known number or by a cut, tell nothing of anyone.
_HARMLESS_DIGITS = 4


def personal_numbers(text: str) -> Iterator[Span]:
    text = _SOMETHING_ELSE.sub(lambda other: "\0" * len(other[0]), text)
    for cnpj in _CNPJ.finditer(text):
        if _is_cnpj_with_letters(cnpj[1], text[cnpj.start() - 1 : cnpj.start()]):
            yield cnpj.span(1)
    for run in _RUN.finditer(text):
        if len(run[0]) >= _HARMLESS_DIGITS:
            start, end = run.span()
            is_cut = "…" in text[max(start - 2, 0) : start] + text[end : end + 3]
            yield from ((start + first, start + last) for first, last in _in_run(run[0], is_cut))


def _in_run(run: str, is_cut: bool) -> list[Span]:
    digits = _digits(run)
    whole = [(int(run.startswith("(") and ")" not in run), len(run))]
    if len(digits) < _LEAST_DIGITS:
        return whole if is_cut and len(digits) >= _HARMLESS_DIGITS else []
    if _is_well_formed(digits):
        return whole
    if several := _numbers_in_a_row(run):
        return several
    if _FIGURE.fullmatch(run):
        return []
    is_phone = len(digits) >= 10 or run[0] == "+" or ")" in run or _WITHOUT_AREA_CODE.fullmatch(run.lstrip("("))
    return whole if is_phone or is_cut else []


def _numbers_in_a_row(run: str) -> list[Span]:
    """The split that leaves the fewest digits outside well-formed numbers, so that each gets its usual stand-in."""
    pieces = [(piece.span(), _digits(piece[0])) for piece in _PIECE.finditer(run)]
    if 3 * len(pieces) > len(run):
        return []
    # For the pieces from each one on: the digits left over, and where a number that starts there ends.
    left_over, ends = [0] * (len(pieces) + 1), dict[int, int]()
    for first in reversed(range(len(pieces))):
        left_over[first], digits = left_over[first + 1] + len(pieces[first][1]), ""
        for last in range(first, len(pieces)):
            if len(digits := digits + pieces[last][1]) > _MOST_DIGITS:
                break
            if left_over[last + 1] <= left_over[first] and _is_well_formed(digits):
                left_over[first], ends[first] = left_over[last + 1], last
    spans: list[Span] = []
    first = 0
    while ends and first < len(pieces):
        last = ends.get(first, first)
        while first not in ends and last + 1 < len(pieces) and last + 1 not in ends:
            last += 1
        if sum(len(digits) for _, digits in pieces[first : last + 1]) > _HARMLESS_DIGITS:
            spans.append((pieces[first][0][0], pieces[last][0][1]))
        first = last + 1
    return spans


def _digits(text: str) -> str:
    return _NOT_DIGITS.sub("", text)


def _is_well_formed(digits: str) -> bool:
    if BRAZILIAN_PHONE.fullmatch(digits):
        return True
    # As a JSON number, a CPF loses its leading zeros.
    if 9 <= len(digits) <= 11:
        return _has_check_digits(digits.zfill(11), weights=range(2, 12))
    if len(digits) == 14 and _has_check_digits(digits, weights=range(2, 10)):
        return True
    return 13 <= len(digits) <= _MOST_DIGITS and digits[0] in "23456" and _passes_luhn(digits)


def _is_cnpj_with_letters(text: str, before: str) -> bool:
    code = "".join(filter(str.isalnum, text)).upper()
    if code.isdecimal() or not code.isascii():
        return False
    if _PUNCTUATED_CNPJ.fullmatch(text):
        return True
    # One in a hundred strings has the right check digits by chance, so it must also start where a word does.
    starts_a_word = not before.isalnum() or (before.isalpha() and text[0].isdecimal())
    return starts_a_word and text in (text.upper(), text.lower()) and _has_check_digits(code, weights=range(2, 10))


def _has_check_digits(code: str, *, weights: range) -> bool:
    """The Receita Federal's two digits, modulo 11. A letter counts as its ASCII code less 48."""
    values = [ord(character) - ord("0") for character in code]
    for position in (-2, -1):
        total = sum(value * weight for value, weight in zip(reversed(values[:position]), cycle(weights)))
        if total * 10 % 11 % 10 != values[position]:
            return False
    return True


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0
