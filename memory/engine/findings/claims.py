"""Sentences of a reply that say an action is done."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory.engine.findings.actions import ANY, ASKS, IMPERSONAL_PAST, NOUNS, OWN_PAST, PARTICIPLES
from memory.engine.tools.names import word_set
from memory.engine.values import fold

# own: "I cancelled it". event: "it has been cancelled" or "Cancelled!", which a lookup could report too.
# state: "it is cancelled". past: "it was cancelled", which usually tells history. nod: "Done!".
Voice: TypeAlias = Literal["own", "event", "state", "past", "nod"]

_READ_CHARS = 6_000
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]*")
_CLAUSE_BREAK = re.compile(r"[,;:()¿—–]| - |\b(?:but|mas|pero|ma|porém|però|so|and(?= I\b))\b")
_QUOTED = re.compile(r"“[^”]{0,300}”|\"[^\"]{12,300}\"")
_WORD = re.compile(r"\w+(?:[-.@]\w+)*")
_LIST_ITEM = re.compile(r"\s*(?:[-•|>]|\* |\d+\))")
_SUCCESSFULLY = re.compile(r"\b(?:successfully|com sucesso|con exito|exitosamente|correctamente|con successo)\b")
_SUCCEEDED = re.compile(r"\b(?:(?:was|were|is) (?:successful|complete)|went through|deu certo|a buon fine)\b")
_NOD = re.compile(
    r"(?:(?:it s|that s|all|you re|you are|tudo|todo|tutto|esta|ya esta|ecco) )*"
    r"(?:done|all set|feito|pronto|prontinho|listo|hecho|fatto)"
)
_ANY_PARTICIPLE = re.compile(r"\w{3,}(?:ed|[ai]d[oa]s?|[aiu]t[oaie])")
# A tool that only reads can do these.
_NOT_ACTIONS = tuple(
    word_set("""
        verif valid authent autent identif locat localiz retriev check review receiv recebid recibid ricevut deliver
        entreg consegn encontr trovat calcul calcol consult match load ship connect noted anotad
    """)
)
_FILLERS = word_set("""
    successfully now just already also all both fully officially automatically since therefore then gone went ahead
    and ja agora tambem devidamente ya ahora tambien correctamente exitosamente gia appena anche ora correttamente
    lo la los las le les te l li ti gli vi
""")
_OWN = word_set("he hemos ho abbiamo deixei deje")
_JUST_DID = word_set("acabei acabamos acabo")
_HAVE = word_set("have ve has s")
_BEEN = word_set("been sido stato stata stati state foi foram fue fueron ficou ficaram quedo quedaron queda quedan")
_IS = word_set("is are re s esta estao estan ta sono è")
_WAS = word_set("was were")
_NEGATIONS = word_set("not t never nothing none neither nor nao nada nenhum nenhuma nunca ningun ninguna non nessun")
_UNREAL = word_set("""
    will ll would d could should may might must can cannot want wants like need needs ensure sure verify check
    when after before until whether because says said mentioned believe think shows show showing indicates appears
    seems looks see quando apos depois antes porque cuando despues hasta dopo prima perche disse dice consta parece
    vejo veo vedo risulta sembra which who
""")
_ANNOUNCING = ("confirm", "conferm", "inform", "know", "avis", "comunic")
_CONDITIONS = word_set("if once unless assuming caso si se qualora")
_SPANISH_AFTER_SE = word_set("ha han te le lo la les")
_PREPOSITIONS = word_set("for to on at with para pra com no na em as por con el en al a per alle il")
_DETERMINERS = word_set("a an the your um uma o seu sua un una tu su il tuo tua")
_NOT_A_SUBJECT = word_set("""
    be being get ser sera serao seria sendo siendo seran essere sara verra viene sao son e es era no status
    you voce tem tiene ha hai
""")
_TAKEN = word_set("fully already gia ya totalmente")
_TELLING = word_set("sure note below above mistake error assumption too abaixo")


@dataclass(frozen=True, slots=True)
class Claim:
    sentence: str
    action: str
    voice: Voice
    verb: str


def read_claims(reply: str) -> list[Claim]:
    text = unicodedata.normalize("NFC", reply[:_READ_CHARS]).replace("**", "").replace("`", "")
    claims = []
    for at, match in enumerate(_SENTENCE.finditer(text)):
        sentence = match[0].strip()
        opens_reply = at < 3 and not _LIST_ITEM.match(sentence)
        for words, may_be_bare in _asserted_clauses(sentence):
            for action, voice, verb in _claims_in(words, may_be_bare=may_be_bare and opens_reply):
                claims.append(Claim(sentence, action, voice, verb))
    return claims


def _asserted_clauses(sentence: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each clause up to a condition or a question, and whether the clause stands without a label."""
    plain = _QUOTED.sub(" it ", sentence)
    clauses = _CLAUSE_BREAK.split(plain.partition("¿")[0])
    if plain.endswith("?") and "¿" not in plain:
        clauses.pop()
    for clause in clauses:
        words = _WORD.findall(clause.lower())
        condition = next((at for at in range(len(words)) if _is_condition(words, at)), None)
        yield words[:condition], condition is None and f":{clause}" not in plain and f"({clause}" not in plain
        if condition is not None:
            return


def _is_condition(words: list[str], at: int) -> bool:
    following = words[at + 1] if at + 1 < len(words) else ""
    if words[at] == "se":  # "If" in Portuguese and Italian, a pronoun in Spanish.
        return following not in _SPANISH_AFTER_SE and following not in IMPERSONAL_PAST
    return words[at] in _CONDITIONS and bool(following)


def _claims_in(words: list[str], *, may_be_bare: bool) -> Iterator[tuple[str, Voice, str]]:
    plain = [word if word == "è" else fold(word) for word in words]
    clause = " ".join(plain)
    if may_be_bare and _NOD.fullmatch(clause):
        yield ANY, "nod", ""
        return
    successfully = bool(_SUCCESSFULLY.search(clause))
    for at, word in enumerate(plain):
        if word in _NEGATIONS or (word == "no" and _is_negation(words, at)) or _opens_unreal(plain, at):
            return
        action, voice = _read_verb(words, plain, at, successfully=successfully, may_be_bare=may_be_bare)
        following = plain[at + 1 : at + 4]
        # "I confirmed your address" tells of a check; "I confirmed your booking", of an action.
        only_checked = word.startswith("conf") and voice == "own" and "book" not in map(NOUNS.get, following)
        is_taken = action == "book" and voice == "state" and plain[at - 1] in _TAKEN
        if action and voice and not (only_checked or is_taken) and _TELLING.isdisjoint(following[:2]):
            yield action, voice, word
    if _SUCCEEDED.search(clause):
        yield ANY, "event", ""


def _opens_unreal(plain: list[str], at: int) -> bool:
    """Whether the rest of the clause is a wish, a reason or hearsay."""
    if plain[at] in ("that", "que", "che"):
        return at > 0 and not plain[at - 1].startswith(_ANNOUNCING)
    return plain[at] in _UNREAL or (at == 0 and plain[0] in ("since", "as", "como") and "you" in plain[:2])


def _is_negation(words: list[str], at: int) -> bool:
    """In Portuguese, "no" is "in the"."""
    following = words[at + 1] if at + 1 < len(words) else ""
    return at == 0 or following in _OWN | _BEEN | _FILLERS | {"se", "ha", "han", "está"} or following in OWN_PAST


def _read_verb(
    words: list[str], plain: list[str], at: int, *, successfully: bool, may_be_bare: bool
) -> tuple[str | None, Voice | None]:
    word, before = plain[at], [other for other in plain[max(at - 6, 0) : at] if other not in _FILLERS]
    last, second_last = ([*reversed(before), "", ""])[:2]
    if action := OWN_PAST.get(words[at].partition("-")[0]):
        return action, "own"
    if last == "se" and words[at] in IMPERSONAL_PAST:
        return IMPERSONAL_PAST[words[at]], "own" if successfully else "event"
    if last == "de" and second_last in _JUST_DID:
        return ASKS.get(word.removesuffix("lo").removesuffix("la").removesuffix("te")), "own"
    action = PARTICIPLES.get(word)
    if not action and successfully and _ANY_PARTICIPLE.fullmatch(word) and not word.startswith(_NOT_ACTIONS):
        action = ANY if last in _BEEN | _WAS | _HAVE | _OWN | {"i", "we"} else None
    if not action:
        return None, None
    if last in _OWN or last in ("i", "we") or (last in _HAVE and second_last in ("i", "we")):
        return action, "own"
    if plain[0] in ("i", "ho", "he") and at > 1 and plain[at - 1] in ("and", "then", "e", "y"):
        return action, "own"
    if last in _BEEN or (last in ("ha", "han") and "se" in before) or (may_be_bare and _is_bare(plain, at)):
        return action, "own" if successfully else "event"
    if last in _IS or last in _WAS:
        is_now = plain[at - 1] in ("now", "agora", "ahora", "ora")
        return action, "own" if successfully else "event" if is_now else "past" if last in _WAS else "state"
    return None, None


def _is_bare(plain: list[str], at: int) -> bool:
    """A participle with no verb beside it: "Enviado!", "Pedido cancelado", "Booked for Friday"."""
    subject = [word for word in plain[:at] if word not in _FILLERS]
    following = plain[at + 1] if at + 1 < len(plain) else ""
    ends_there = not following or following in _PREPOSITIONS or following in _FILLERS
    if not subject:
        return ends_there or following in _DETERMINERS
    return ends_there and len(subject) <= 4 and all(map(_can_be_subject, subject)) and not (at and following == "a")


def _can_be_subject(word: str) -> bool:
    return not (word in _NOT_A_SUBJECT or word in _IS or word in _WAS or word in _HAVE)
