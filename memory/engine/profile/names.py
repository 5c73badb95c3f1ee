"""Telling a person's or a company's name from the other words that follow "my name is" or "I'm"."""

import re

from memory.engine.facts.shapes import word_set
from memory.engine.values import fold

_PARTICLES = word_set("de da do dos das del della di van von la &")
_NAME_ENDS = word_set(
    "and e y i i'm i'd i've but mas pero ma from por please my meu minha mi can could how what need want thanks quero "
    "queria gostaria preciso tenho estou pode quiero quisiera necesito tengo vorrei voglio email cpf"
)
_NOT_NAMES = word_set(
    "not no nao non wrong misspelled misspelt spelled spelt incorrect missing on in at the a an o um un una el also "
    "different still already too errado incorrecto sbagliato muito muy molto very so sorry here there fine good ok "
    "okay sure ready back happy done new just really hard long short common private secret important importante "
    "dificil difficile diferente outro otro esse este sujo limpo sobrenome apellido cognome telefone endereco rg "
    "numero type cliente client customer member dono dona gerente responsavel titular mae pai myself based"
)
# What people call themselves with a capital letter: origin, faith, health, tier and trade.
_DESCRIPTION = re.compile(
    r"(?:american|mexican|italian|colombian|peruan|chilen|venezolan|cuban|argentin|brasile[nr]|brasilian|diabetic"
    r"|alergic|allergic|vegan|vegetarian|catolic|cattolic|evangelic|celiac|medic|advogad|abogad|aposentad|jubilad"
    r"|casad|autonom|ingenier|enfermer|alun|idos|professor|profesor|espanol|spagnol|portugues|frances)[oa]?"
    r"|canadian|brazilian|australian|indian|korean|russian|nigerian|asian|african|european|german|french|dutch|swiss"
    r"|greek|english|british|irish|scottish|spanish|polish|jewish|muslim|christian|catholic|hindu|deaf|blind|pregnant"
    r"|gold|silver|bronze|platinum|diamond|premium|prime|vip|elite|basic|regular|business|economy|ouro|prata|oro"
    r"|late|sick|angry|upset|tired|unable|available|free|home|single|male|female|student|estudante|estudiante"
    r"|\w{4,30}(?:ing|(?<!m)ed|ese|ense|ista|eir[oa])"
)
_COMPANY_FORMS = word_set("srl spa snc ltda eireli sl inc llc ltd gmbh")
_OF = re.compile(r" (?:d[aeio]|della?) ")
# "Trabalho no Centro" and "I work at Night" say where and when.
_PLACES_AND_TIMES = word_set(
    "night nights home downtown centro rua avenida av bairro zona shopping interior rio brasil segunda terca quarta "
    "quinta sexta sabado domingo natal natale pasqua feriado"
)


def given_name(words: str, *, may_be_lower_case: bool) -> str:
    """People type their name in lower case in chats. It is trusted only when it is all that follows."""
    parts = words.split()
    named = [fold(part) for part in parts if part not in _PARTICLES]
    if may_be_lower_case and words.islower() and 0 < len(named) <= 2 and _NAME_ENDS.isdisjoint(named):
        is_name = _NOT_NAMES.isdisjoint(named) and not _DESCRIPTION.fullmatch(named[0]) and "'s" not in words
        words = " ".join(part if part in _PARTICLES else part.title() for part in parts) if is_name else ""
    name = _capitalized_start(words)
    if not _COMPANY_FORMS.isdisjoint(fold(name).split()):
        # "Marco di Rossi Srl" is Marco, of a company.
        person, *company = _OF.split(name, maxsplit=1)
        name = person if company else ""
    return "" if any(char.isdigit() or char == "_" for char in name) else name


def introduced_name(words: str) -> str:
    """After "I'm", a name must be capitalized as a name is, and end the clause."""
    name = given_name(words, may_be_lower_case=False)
    rest = words.removeprefix(_capitalized_start(words)).split()
    ends_clause = not rest or fold(rest[0]) in _NAME_ENDS
    return name if ends_clause and not name.isupper() and not _only_describes(name) else ""


def company_name(words: str) -> str:
    name = _capitalized_start(words)
    return "" if fold(name).partition(" ")[0] in _PLACES_AND_TIMES or _only_describes(name) else name


def _only_describes(name: str) -> bool:
    return all(word in _NOT_NAMES or _DESCRIPTION.fullmatch(word) for word in fold(name).split())


def _capitalized_start(words: str) -> str:
    """Empty when the words name someone else ("Ana's husband") or nobody."""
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
