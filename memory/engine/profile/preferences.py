"""Telling a lasting preference from a choice in this conversation, and adding preferences up."""

import re
from collections.abc import Iterable

from memory.engine.values import fold, word_set

PREFERENCES = "preferences"
_SEPARATOR = "; "
_MOST_PREFERENCES = 8
_WORD = re.compile(r"[\w']+")
_PASSING_OPENINGS = word_set("""
    to not the if you option o a os as que sim nao opcao no el la opcion ninguno il lo non opzione cancelar remarcar
    trocar devolver esperar aguardar pensar deixar manter ver continuar ficar dejar mantener seguir quedarme annullare
    aspettare
""")
# Words that point at something just offered, at one day, or at who should answer now.
_OF_THE_MOMENT = word_set("""
    that this it these those either neither both yours next later first second last other another today tonight
    tomorrow monday tuesday wednesday thursday friday saturday sunday human agent
    esse essa este esta isso isto aquele aquela nesse nessa neste nesta desse dessa ele ela assim outro outra primeiro
    primeira ultimo ultima proximo proxima vem depois agora hoje amanha segunda terca quarta quinta sexta sabado domingo
    atendente humano alguem
    ese esa eso aquel asi otro otra primero primera viene luego ahora hoy lunes martes miercoles jueves viernes persona
    agente asesor alguien
    questo questa quello quella altro altra prossimo prossima oggi domani lunedi martedi mercoledi giovedi venerdi
    sabato domenica operatore
""")
# "Mañana" alone is tomorrow, and "la mañana" is the morning.
_ONE_TIME = re.compile(r"(?<!la )\bmanana\b|\bdia \d|\d/\d|\b(?:mais|mas|piu) (?:tard[ei]|cedo|temprano)\b")
_PART_OF_DAY = re.compile(r"(?:a|la|il|the) (?:tarde|noite|manha|manana|noche|mattina|pomeriggio|sera|mornings)")
_ALWAYS = word_set("always usually sempre siempre geralmente normalmente")
# A person has one answer to each of these questions, so a new one replaces the old.
_SUBJECTS = (
    word_set("manha manana tarde noite noche cedo mattina pomeriggio sera morning mornings afternoons evenings"),
    word_set("pix dinheiro cartao credito debito boleto mbway efectivo tarjeta contanti carta cash card"),
    word_set("audio texto ligacao telefone email whatsapp zap llamada chiamata phone text calls"),
    word_set("entrega retirada retirar buscar delivery pickup"),
    word_set("presencial online remoto"),
)


def added_up(preferences: Iterable[str]) -> str:
    """From oldest to newest. Mornings and Pix both hold; afternoons replace mornings."""
    holding: dict[object, str] = {}
    for preference in (part for given in preferences for part in split_preferences(given)):
        words = _WORD.findall(fold(preference))
        subject = tuple(known for known in _SUBJECTS if not known.isdisjoint(words)) or " ".join(words)
        holding.pop(subject, None)
        holding[subject] = preference
    return _SEPARATOR.join(list(holding.values())[-_MOST_PREFERENCES:])


def split_preferences(text: str) -> list[str]:
    return [part for part in text.split(_SEPARATOR) if part]


def is_lasting(preference: str) -> bool:
    """Mornings last. "The second one", "on Friday" and "2 pm" do not."""
    text = fold(preference)
    words = _WORD.findall(text)
    if _PART_OF_DAY.fullmatch(text) or not _ALWAYS.isdisjoint(words):
        return True
    if not words or not words[0].isalpha() or words[0] in _PASSING_OPENINGS:
        return False
    # "Depois das 18h" and "first class" name no one occasion.
    words = _WORD.findall(re.sub(r"\bdepois d[aeo]s?\b|\bfirst class\b|\bprime(?:i?ra) (?:classe|clase)\b", "", text))
    return _OF_THE_MOMENT.isdisjoint(words) and not _ONE_TIME.search(text)
