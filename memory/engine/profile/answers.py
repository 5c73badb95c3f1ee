"""What a customer gives in answer to the agent: "Qual seu nome?", and then just a name."""

import re
from collections.abc import Collection

from memory.engine.profile.names import answered_name
from memory.engine.profile.own_words import READ_CHARS, own_words
from memory.engine.profile.stated import EMAIL, PHONE, is_phone, stated_profile
from memory.engine.values import fold

_NOUNS = {
    "name": "nome|nombre|name",
    "email": r"(?:endereco de |indirizzo )?e-?mail|correo",
    "phone": r"(?:numero d[eoi] )?(?:telefon[eo]|telemovel|celular|cellulare|movil|whats(?:app)?|zap)|phone|mobile",
}
# "O nome do paciente" and "your dog's name" are someone else's. "Telefone de contato" is not.
_NOBODY_ELSES = r"(?<!'s )\b(?:{})\b(?! (?:complet[oa] )?(?:d[aeio]s?|del\w{{0,2}}|of) (?!conta[ct]))"
_FIELDS = {key: re.compile(_NOBODY_ELSES.format(nouns)) for key, nouns in _NOUNS.items()}
_OWN_DETAILS = re.compile(
    r"\b(?:[st]eu|[st]ua|[st]uo|[st]us?|your|vosso)s? (?:melhor |primeiro |full |first |best )?"
    rf"(?:{'|'.join(_NOUNS.values())}|cpf|dados|datos|dati|details)\b|\b(?:nome completo|nombre completo|full name)\b"
)
_WHO_ARE_YOU = re.compile(
    r"como (?:(?:voce|vc|o senhor|a senhora) se chama|(?:posso|devo) (?:te |lhe )?chama|te (?:chamas|llamas))"
    r"|come ti chiami|com quem (?:eu )?(?:falo|estou falando|tenho o prazer)|who am i (?:speak|talk|chatt)ing"
)
_REQUEST = re.compile(
    r"\?|:\s*$|\b(?:inform[ae]\w?|di[gz]a?|dizer|pass[ae]r?|mand[ae]r?|envi[ae]r?|digit[ae]r?|precis\w+|falta|favor"
    r"|indi[qc]\w+|necesito|dime|dimmi|serve|need|tell|send|share|please)\b",
    re.MULTILINE,
)
_SENTENCE = re.compile(r"[^.!?]+[.!?]*")
_EMAIL, _PHONE = re.compile(EMAIL), re.compile(rf"(?<![\w.]){PHONE}")
_DOCUMENT = re.compile(r"\b(?:cpf|cnpj|rg|nif|dni|pedido|protocolo)\b")
_SOMEONE_ELSES = re.compile(r"\b(?:del[ea]|d[oa] (?:meu|minha)|de mi|di mi[oa]|my \w+'s|his|her)\b")
_LONGEST_ANSWER = 300


def profile_from(text: str, *, question: str = "", reply: str = "") -> dict[str, str]:
    """All that a customer's message tells of them. `question` came just before it, and `reply` just after."""
    if len(text) > _LONGEST_ANSWER or not (asked := _asked_for(question)):
        return stated_profile(text)
    return _answers(asked, text, question, reply) | stated_profile(text)


def possible_profile(text: str) -> dict[str, str]:
    """What a message may have told, whatever had been asked."""
    return _answers(_FIELDS, text[:_LONGEST_ANSWER], "", text) | stated_profile(text)


def _asked_for(question: str) -> set[str]:
    asked = set()
    for sentence in _SENTENCE.findall(fold(question[-READ_CHARS:]).replace("*", "").replace("’", "'")):
        if _WHO_ARE_YOU.search(sentence):
            asked.add("name")
        if _OWN_DETAILS.search(sentence) and _REQUEST.search(sentence):
            asked.update(key for key, noun in _FIELDS.items() if noun.search(sentence))
    return asked


def _answers(asked: Collection[str], text: str, question: str, reply: str) -> dict[str, str]:
    text = own_words(text)
    if _SOMEONE_ELSES.search(fold(text)):
        return {}
    emails, rest = _EMAIL.findall(text), _EMAIL.sub("\n", text)
    # Where a document was asked for too, bare digits may be either.
    may_be_document = _DOCUMENT.search(fold(f"{question} {text}"))
    phones = [n for n in _PHONE.findall(rest) if is_phone(n) and not (may_be_document and n.isdigit())]
    parts = [part for part in re.split(r"[\n,;/!]|\.(?:\s|$)| - |[+(]?\d[\d ().-]*", rest) if part.strip()]
    names = (answered_name(part, question=question, reply=reply, is_whole_answer=len(parts) == 1) for part in parts)
    found = {"name": list(filter(None, names))[:1], "email": emails, "phone": phones}
    return {key: values[0] for key, values in found.items() if key in asked and len(values) == 1}
