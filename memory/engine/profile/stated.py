"""What users plainly say of themselves. A wrong fact is worse than none, so any doubt drops a statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.engine.facts.shapes import is_date, word_set
from memory.engine.profile.names import company_name, given_name, introduced_name
from memory.engine.values import fold

_READ_CHARS = 4_000
_AROUND_CHARS = 120

_IS = r"(?: (?:is|é|e|eh|es|è)\b:?|'s|:) ?"
_MY = r"(?:my|meu|minha|mi|mio|mia)(?: (?:new|novo|nova|nuevo|nuovo|nuova|work|personal|full))?"
_REACH_ME = r"(?:reach|contact|call|text) me (?:at|on) "
# "No" denies a Spanish verb. Elsewhere it opens a correction ("no my name is"), or means "in the".
_UNLESS_NO = r"(?<!\bno )"
_TITLE = r"(?:(?:dra?|mrs?|ms|sra?|prof|dott|sig)\.? )?"
_WORDS = r"([^\W_][\w'&-]{0,30}(?: (?-i:[A-Z]\.(?= [A-Z]))| [\w'&-]{1,30}){0,5})"
_EMAIL = r"([\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4})"
_PHONE = r"(\+?\(?\d[\d ().-]{6,18}\d)(?![\w@])"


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
    rf"{_MY} (?:e-?mail|correo|mail|indirizzo e-?mail)(?: address| electr[oó]nico)?(?:{_IS}| )|{_REACH_ME}", _EMAIL
)
_OWN_PHONE = _statement(
    rf"{_MY} (?:n[uú]mero d[ei] )?(?:phone|mobile|cell|whatsapp|tel[eé]fon[eo]|celular|m[oó]vil|cellulare)"
    # Eight or nine bare digits after "my number" are as likely an order's or a member's.
    rf"(?: number)?{_IS}|{_MY} (?:number|n[uú]mero){_IS}(?!\d{{8,9}}\b)|{_REACH_ME}",
    _PHONE,
)
_PREFERENCE = _statement(
    rf"(?:i (?:always |usually )?prefer|(?:eu )?prefiro|{_UNLESS_NO}prefiero|preferisco) ",
    r"([^.!?;,\n]{3,80})(?=[.!;,\n]|$)",
)
_QUOTED = re.compile(r'"[^"\n]{0,500}"|“[^”\n]{0,500}”|«[^»\n]{0,500}»|^>.*', re.MULTILINE)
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
)
_GREETINGS = word_set(
    "hi hello hey there yes yeah no ok okay sure and good morning afternoon evening oi ola bom boa dia tarde noite sim "
    "e hola buenas buenos dias tardes noches yo y ciao salve buongiorno buonasera io il tudo bem"
)
_PASSING_OPENINGS = word_set(
    "to not that this it the if you option o a os as esse essa este esta que sim nao opcao no el la opcion ninguno il "
    "lo non quello opzione cancelar remarcar trocar devolver esperar aguardar annullare aspettare"
)
_ONE_DAY = word_set(
    "today tonight tomorrow monday tuesday wednesday thursday friday saturday sunday hoje amanha segunda terca quarta "
    "quinta sexta sabado domingo hoy lunes martes miercoles jueves viernes oggi domani lunedi martedi mercoledi "
    "giovedi venerdi sabato domenica"
)


class _Statement(NamedTuple):
    value: str
    # Nothing but a greeting comes before it: "Ciao, sono Anna", and not "gli ospiti sono Anna e Paolo".
    opens_clause: bool
    rest_of_sentence: str


def stated_profile(text: str) -> dict[str, str]:
    """Only first-person statements count: "my email is…" does, "send it to…" does not."""
    text = _QUOTED.sub(" ", text[:_READ_CHARS].replace("’", "'"))
    found = {
        "name": [given_name(said.value, may_be_lower_case=said.opens_clause) for said in _statements(_NAMED, text)]
        or [introduced_name(said.value) for said in _statements(_INTRODUCED, text) if said.opens_clause],
        "company": [company_name(said.value) for said in _statements(_COMPANY, text)],
        "email": list(_still_in_use(_OWN_EMAIL, text)),
        "phone": list(filter(_is_phone, _still_in_use(_OWN_PHONE, text))),
        "preferences": [said.value for said in _statements(_PREFERENCE, text) if _is_lasting(said.value)],
    }
    return {key: kept[-1] for key, values in found.items() if (kept := [value for value in values if value])}


def _statements(pattern: re.Pattern[str], text: str) -> Iterator[_Statement]:
    for match in pattern.finditer(text):
        start, end = match.span()
        before = fold(_SENTENCE_END.split(text[max(start - _AROUND_CHARS, 0) : start])[-1])
        clause = _WORD.findall(before.rpartition(",")[2])
        is_question = text[end : end + 1] == "?" or not _ASKING.isdisjoint(clause[-1:])
        if not is_question and _DOUBTS.isdisjoint(clause[-5:]) and not _REPORTED.search(before):
            rest = _SENTENCE_END.split(text[end : end + _AROUND_CHARS])[0]
            yield _Statement(match[1].strip(), _GREETINGS.issuperset(clause), fold(rest))


def _still_in_use(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (said.value for said in _statements(pattern, text) if not _WITHDRAWN.search(said.rest_of_sentence))


def _is_phone(number: str) -> bool:
    """Fifteen digits with no country code are a handset's serial number."""
    return 8 <= sum(map(str.isdigit, number)) <= (15 if number.startswith("+") else 13) and not is_date(number)


def _is_lasting(preference: str) -> bool:
    """Mornings last. "The second one", "Friday" and "2 pm" are choices in this conversation."""
    first = "".join(_WORD.findall(fold(preference))[:1])
    return first.isalpha() and first not in _PASSING_OPENINGS and first not in _ONE_DAY
