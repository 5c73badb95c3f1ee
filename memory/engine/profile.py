"""A contact's profile: what the caller gives, and what users plainly say of themselves."""

import re
from collections.abc import Iterator

from memory.engine.facts.shapes import word_set
from memory.engine.values import Json, clip, compact, embedded_json, fold

MAX_PROFILE_FIELDS = 50
_KEY_CHARS = 80
_VALUE_CHARS = 500
_MAX_DEPTH = 4
_READ_CHARS = 4_000

_IS = r"(?: (?:is|é|e|eh|es|è)\b:?|'s|:) ?"
_MY = r"(?:my|meu|minha|mi|mio|mia)(?: (?:new|novo|nova|nuevo|nuovo|nuova|work|personal|full))?"
_REACH_ME = r"(?:reach|contact) me (?:at|on) "
_WORDS = r"([^\W_][\w'’&-]{0,30}(?: [\w'’&-]{1,30}){0,5})"
_EMAIL = r"([\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4})"
_PHONE = r"(\+?\(?\d[\d ().-]{6,18}\d)(?![\w@])"


def _statement(opening: str, value: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{opening}){value}", re.IGNORECASE)


_NAMED = _statement(rf"{_MY} (?:name|nome|nombre)(?: completo)?{_IS}|(?:me chamo|me llamo|mi chiamo) ", _WORDS)
_INTRODUCED = _statement(r"(?:i'm|i am|(?:eu )?sou(?: [oa])?|aqui é [oa]|soy|sono) ", _WORDS)
_COMPANY = _statement(
    rf"{_MY} (?:company|empresa|azienda)(?: is called | se chama | se llama | si chiama |{_IS}(?:[ao] )?)"
    r"|(?:i work (?:at|for)|trabalho n[ao]|trabajo para|lavoro (?:per|presso)) ",
    _WORDS,
)
_OWN_EMAIL = _statement(
    rf"{_MY} (?:e-?mail|correo|mail|indirizzo e-?mail)(?: address| electr[oó]nico)?(?:{_IS}| )|{_REACH_ME}", _EMAIL
)
_OWN_PHONE = _statement(
    rf"{_MY} (?:n[uú]mero d[ei] )?(?:phone|mobile|cell|whatsapp|tel[eé]fon[eo]|celular|m[oó]vil|cellulare)"
    rf"(?: number)?{_IS}|{_MY} (?:number|n[uú]mero){_IS}|{_REACH_ME}",
    _PHONE,
)
_PREFERENCE = _statement(
    r"(?:i (?:always |usually )?prefer|(?:eu )?prefiro|prefiero|preferisco) ", r"([^.!?;,\n]{3,80})(?=[.!;,\n]|$)"
)
_QUOTED = re.compile(r'"[^"\n]{0,500}"|“[^”\n]{0,500}”|«[^»\n]{0,500}»|^>.*', re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?\n]")
# Before a statement, these make it denied, supposed or someone else's.
_DOUBTS = word_set(
    "not don't never if whether suppose pretend said says wrote writes told think thought nao nunca se disse diz falou "
    "escreveu acha si dijo dice non detto scritto"
)
_PARTICLES = word_set("de da do dos das del della di van von la &")
_NAME_ENDS = word_set("and e y i i'm but mas pero ma from por please")
_NOT_NAMES = word_set(
    "not no nao non wrong misspelled spelled incorrect missing on in the a an o um el different still also already "
    "errado incorrecto sbagliato muito very so sorry here fine good ok okay sure ready interested looking trying back "
    "happy done new going just really cliente client customer member gold silver premium vip dono dona gerente "
    "responsavel titular mae pai american brazilian italian english spanish"
)
_PASSING_CHOICES = word_set(
    "to not that this it the if o a os as esse essa este esta que nao no el la il lo non quello"
)


def stated_profile(text: str) -> dict[str, str]:
    """Only first-person statements count: "my email is…" does, "send it to…" does not."""
    text = _QUOTED.sub(" ", text[:_READ_CHARS].replace("’", "'"))
    found = {
        "name": [_name(words) for words in _stated(_NAMED, text)]
        or [_introduction(words) for words in _stated(_INTRODUCED, text)],
        "company": [_proper_name(words) for words in _stated(_COMPANY, text)],
        "email": list(_stated(_OWN_EMAIL, text)),
        "phone": [number for number in _stated(_OWN_PHONE, text) if 8 <= sum(map(str.isdigit, number)) <= 15],
        "preferences": [_lasting(words) for words in _stated(_PREFERENCE, text)],
    }
    return {key: kept[-1] for key, values in found.items() if (kept := [value for value in values if value])}


def _stated(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for match in pattern.finditer(text):
        lead_in = _SENTENCE_END.split(text[max(match.start() - 60, 0) : match.start()])[-1]
        is_question = text[match.end() : match.end() + 1] == "?"
        if not is_question and _DOUBTS.isdisjoint(re.findall(r"[\w']+", fold(lead_in))[-5:]):
            yield match[1].strip()


def _proper_name(words: str) -> str:
    """The capitalized words at the start, or "" when they name someone else ("Ana's husband") or nobody."""
    kept: list[str] = []
    for word in words.split():
        if fold(word) in _NAME_ENDS or not (word[0].isupper() or kept and word in _PARTICLES):
            break
        kept.append(word)
    while kept and kept[-1] in _PARTICLES:
        kept.pop()
    if not kept or fold(kept[0]) in _NOT_NAMES or kept[-1].endswith("'s"):
        return ""
    return " ".join(kept)


def _name(words: str) -> str:
    parts = words.split()
    # People type their name in lower case in chats; trust it only when it is all that follows.
    is_bare = len(parts) <= 2 and words.islower() and _NOT_NAMES.isdisjoint(map(fold, parts))
    name = words.title() if is_bare and _NAME_ENDS.isdisjoint(parts) else _proper_name(words)
    return "" if any(char.isdigit() or char == "_" for char in name) else name


def _introduction(words: str) -> str:
    """ "I'm X" names someone only when X is capitalized as a name is, and ends the clause."""
    name = _name(words) if words[0].isupper() else ""
    rest = words.removeprefix(name).split()
    return name if not name.isupper() and (not rest or fold(rest[0]) in _NAME_ENDS) else ""


def _lasting(preference: str) -> str:
    """ "I prefer mornings" lasts; "I prefer the second one" is a choice in this conversation."""
    words = fold(preference).split()
    return preference if words and words[0] not in _PASSING_CHOICES else ""


def given_profile(value: Json) -> dict[str, Json]:
    """The caller's `profile` as flat fields (`address.city`), capped in number and size, without empty ones."""
    profile = embedded_json(value) if isinstance(value, str) else value
    fields: dict[str, Json] = {}
    for key, field in _flat(profile, "", _MAX_DEPTH) if isinstance(profile, dict) else ():
        fields[clip(key, _KEY_CHARS)] = field
        if len(fields) == MAX_PROFILE_FIELDS:
            break
    return fields


def _flat(record: dict[str, Json], prefix: str, depth: int) -> Iterator[tuple[str, Json]]:
    for name, value in record.items():
        key = prefix + name.strip()
        if isinstance(value, str):
            value = clip(value.strip(), _VALUE_CHARS)
        if not key or value in (None, "", [], {}):
            continue
        if isinstance(value, dict) and depth:
            yield from _flat(value, f"{key}.", depth - 1)
        elif isinstance(value, str) or len(text := compact(value)) <= _VALUE_CHARS:
            yield key, value
        else:
            yield key, clip(text, _VALUE_CHARS)
