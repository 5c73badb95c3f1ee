"""What users plainly say of themselves. A wrong fact is worse than none, so any doubt drops a statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.engine.facts.shapes import is_date
from memory.engine.profile.names import company_name, given_name, introduced_name, is_common_name
from memory.engine.profile.own_words import own_words
from memory.engine.profile.preferences import PREFERENCES, added_up, is_lasting
from memory.engine.values import fold, word_set

_AROUND_CHARS = 120

_IS = r"(?: (?:is|é|e|eh|es|è)\b:?|'s|:) ?"
_MY = r"(?:my|meu|minha|mi|mio|mia)(?: (?:new|novo|nova|nuevo|nuovo|nuova|work|personal|full))?"
_REACH_ME = r"(?:reach|contact|call|text) me (?:at|on) "
# "No" denies a Spanish verb. Elsewhere it opens a correction ("no my name is"), or means "in the".
_UNLESS_NO = r"(?<!\bno )"
_TITLE = r"(?:(?:dra?|mrs?|ms|sra?|prof|dott|sig)\.? )?"
_WORDS = r"([^\W_][\w'&-]{0,30}(?: (?-i:[A-Z]\.(?= [A-Z]))| [\w'&-]{1,30}){0,5})"
EMAIL = r"([\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4})"
PHONE = r"(\+?\(?\d[\d ().-]{6,18}\d)(?![\w@])"


def _statement(opening: str, value: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{opening}){value}", re.IGNORECASE)


_NAMED = _statement(
    rf"{_MY} (?:name|nome|nombre)(?: completo)?{_IS}|(?:me chamo|{_UNLESS_NO}me llamo|mi chiamo) ", _TITLE + _WORDS
)
_INTRODUCED = _statement(rf"(?:i'm|i am|(?:eu )?sou(?: [oa])?|aqui é [oa]|{_UNLESS_NO}soy|sono) ", _TITLE + _WORDS)
_COMPANY = _statement(
    rf"{_MY} (?:company|empresa|azienda)(?: is called | se chama | se llama | si chiama |{_IS}(?:[ao] )?)"
    rf"|(?:i work (?:at|for)|trabalho n[ao]|{_UNLESS_NO}trabajo para|lavoro (?:per|presso)) ",
    _WORDS,
)
_OWN_EMAIL = _statement(
    rf"{_MY} (?:e-?mail|correo|mail|indirizzo e-?mail)(?: address| electr[oó]nico)?(?:{_IS}| )|{_REACH_ME}", EMAIL
)
_OWN_PHONE = _statement(
    rf"{_MY} (?:n[uú]mero d[ei] )?(?:phone|mobile|cell|whats(?:app)?|zap|cel|tel[eé]fon[eo]|celular|m[oó]vil|cellulare)"
    # Eight or nine bare digits after "my number" are as likely an order's or a member's.
    rf"(?: number)?{_IS}|{_MY} (?:number|n[uú]mero){_IS}(?!\d{{8,9}}\b)|{_REACH_ME}",
    PHONE,
)
# A CPF and a CEP.
_OTHER_NUMBER = re.compile(r"\d{3}\.\d{3}\.\d{3}-\d\d|[0-8]\d{4}-\d{3}")
_ANNOUNCED = re.compile(r" (?:[oa]|dra?|mrs?|ms|sra?|prof|dott|sig)\.? $")
_PREFERENCE = _statement(
    rf"(?:i (?:always |usually )?prefer|(?:eu )?prefiro|{_UNLESS_NO}prefiero|preferisco) ",
    r"([^.!?;,\n]{3,80})(?=[.!;,\n]|$)",
)
# Every statement has one of these words. Most messages have none, and are spared the patterns above.
_FIRST_PERSON = word_set("""
    i my me meu minha sou aqui trabalho prefiro mi soy trabajo prefiero mio mia sono lavoro preferisco
""")
_LETTERS = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"[!?\n]|\.(?!\w)")
_WORD = re.compile(r"[\w']+")
# Earlier in the sentence, these make it someone else's words or a supposition. "As I said" is neither.
_REPORTED = re.compile(
    r"(?<!\bi )(?<!\beu )(?<!\bcomo )(?<!\bja )(?<!\bho )\b(?:said|says?|wrote|writes|told|texted|shows?|suppose"
    r"|pretend|imagin[ae]|translate|tradu[zc]\w{0,3}|disse|diz|falou|escreveu|mandou|finja|dijo|dice|escribio|detto"
    r"|scritto)\b"
)
# Earlier in the clause, these deny it, doubt it or ask for it to be removed.
_DOUBTS = word_set(
    "not don't never if whether think thought doubt why remove delete unsubscribe nao nunca se acha remova remover "
    "apague apagar exclua excluir si borra borrar elimina eliminar non rimuovi cancella"
)
_ASKING = word_set("is isn't was do does")
_WITHDRAWN = re.compile(
    r"\b(?:any ?more|no longer|nao (?:uso|tenho|funciona) mais|ya no|non (?:\w{1,20} ){1,2}piu|isn't it)\b"
    r"|^ (?:(?:is|esta|estao|ta|es|e) (?:wrong|incorrect\w?|errad[oa]s?|mal|sbagliat[oa])|(?:nao|no|non) fun[cz]iona)\b"
)
_GREETINGS = word_set(
    "hi hello hey there yes yeah no ok okay sure and good morning afternoon evening oi ola bom boa dia tarde noite sim "
    "e hola buenas buenos dias tardes noches yo y ciao salve buongiorno buonasera io il tudo bem"
)


class _Statement(NamedTuple):
    opening: str
    value: str
    # Nothing but a greeting comes before it: "Ciao, sono Anna", and not "gli ospiti sono Anna e Paolo".
    opens_clause: bool
    rest_of_sentence: str


def stated_profile(text: str) -> dict[str, str]:
    """Only first-person statements count: "my email is…" does, "send it to…" does not."""
    text = own_words(text)
    if _FIRST_PERSON.isdisjoint(_LETTERS.findall(text.lower())):
        return {}
    found = {
        "name": list(_names(text)) or list(_introductions(text)),
        "company": [company_name(said.value) for said in _statements(_COMPANY, text)],
        "email": list(_still_in_use(_OWN_EMAIL, text)),
        "phone": list(filter(is_phone, _still_in_use(_OWN_PHONE, text))),
        PREFERENCES: [added_up(said.value for said in _statements(_PREFERENCE, text) if is_lasting(said.value))],
    }
    return {key: given[-1] for key, values in found.items() if (given := [value for value in values if value])}


def _statements(pattern: re.Pattern[str], text: str) -> Iterator[_Statement]:
    for match in pattern.finditer(text):
        start, end = match.span()
        before = fold(_SENTENCE_END.split(text[max(start - _AROUND_CHARS, 0) : start])[-1])
        clause = _WORD.findall(before.rpartition(",")[2])
        is_question = text[end : end + 1] == "?" or not _ASKING.isdisjoint(clause[-1:])
        if not is_question and _DOUBTS.isdisjoint(clause[-5:]) and not _REPORTED.search(before):
            rest = _SENTENCE_END.split(text[end : end + _AROUND_CHARS])[0]
            yield _Statement(
                text[start : match.start(1)].lower(), match[1].strip(), _GREETINGS.issuperset(clause), fold(rest)
            )


def _names(text: str) -> Iterator[str]:
    for said in _statements(_NAMED, text):
        # Without its accent, "é" is also "and": "meu nome e data de nascimento".
        if not said.opening.endswith(" e ") or is_common_name(said.value):
            yield given_name(said.value, may_be_lower_case=said.opens_clause)


def _introductions(text: str) -> Iterator[str]:
    for said in _statements(_INTRODUCED, text):
        if said.opens_clause:
            yield introduced_name(said.value, is_announced=bool(_ANNOUNCED.search(said.opening)))


def _still_in_use(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (said.value for said in _statements(pattern, text) if not _WITHDRAWN.search(said.rest_of_sentence))


def is_phone(number: str) -> bool:
    """Fifteen digits with no country code are a handset's serial number."""
    fits = 8 <= sum(map(str.isdigit, number)) <= (15 if number.startswith("+") else 13)
    return fits and not is_date(number) and not _OTHER_NUMBER.fullmatch(number)
