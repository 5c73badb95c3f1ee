"""The part of a message that its sender is saying: not what they forward, quote or strike out, and without markup."""

import re

# Nothing marks where a pasted message ends, so everything from its first line on is someone else's.
_DATE, _TIME = r"\d{1,2}[/.-]\d{1,2}(?:[/.-]\d{2,4})?", r"\d{1,2}:\d\d(?::\d\d)?(?:\s?[ap]\.?\s?m\.?)?"
_STAMP = rf"(?:{_DATE},? {_TIME}|{_TIME},? {_DATE})"
_FORWARDED = re.compile(
    rf"\[{_STAMP}\] [^:\n]{{1,60}}:|^\W{{0,3}}{_STAMP} - [^:\n]{{1,60}}:"
    r"|^[\W_]{0,20}(?:(?:mensagem|mensaje|messaggio) )?"
    r"(?:(?:re)?encaminhad[oa]|reenviad[oa]|inoltrat[oa]|forwarded|fwd:)"
    r"|\b(?:recebi|recibí|ricevuto|received|got|mandaram|mandou|enviaram|olha|veja) "
    r"(?:só )?(?:i[s]?[st]o|e[s]?[st][aeo]|questo|this|uma? (?:mensagem|sms|e-?mail))\b[^\n:]{0,60}[:\n]",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r'"[^"\n]{0,500}"|“[^”\n]{0,500}”|«[^»\n]{0,500}»|^>.*|(?<!\S)~[^~\n]{1,500}~', re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w.@])_{1,2}(?=\S)([^\n]{1,500}?)_{1,2}(?![\w@])")
_MARKUP = re.compile(r"[*`\u200e\u200f]|</?(?:b|i|u|em|strong|span|p|div|br)\b[^<>@]{0,100}>", re.IGNORECASE)
READ_CHARS = 4_000


def own_words(text: str) -> str:
    text = _MARKUP.sub("", text[:READ_CHARS].replace("’", "'"))
    forwarded = _FORWARDED.search(text)
    return _QUOTED.sub(" ", _EMPHASIS.sub(r"\1", text[: forwarded.start()] if forwarded else text))
