"""Telling a person's or a company's name from the other words that follow "my name is" or "I'm"."""

import re
from itertools import dropwhile, takewhile

from memory.engine.profile.common_names import GIVEN_NAMES, SURNAMES
from memory.engine.search.lexicon import ABBREVIATIONS, PLEASANTRIES, STOP_WORDS, TIME_WORDS
from memory.engine.values import fold, word_set

_PARTICLES = word_set("de da do dos das del della di van von la &")
_NAME_ENDS = word_set(
    "and e y i i'm i'd i've but mas pero ma from por please my meu minha mi can could how what need want thanks quero "
    "queria gostaria preciso tenho estou pode quiero quisiera necesito tengo vorrei voglio email cpf "
    "obrigado obrigada gracias grazie thank bom boa buenos buenas tudo prazer aqui here sou soy moro falo vim"
)
_NOT_NAMES = word_set(
    "not no nao non wrong misspelled misspelt spelled spelt incorrect missing on in at the a an o um un una el also "
    "different still already too errado incorrecto sbagliato muito muy molto very so sorry here there fine good ok "
    "okay sure ready back happy done new just really hard long short common private secret important importante "
    "dificil difficile diferente outro otro esse este sujo limpo sobrenome apellido cognome telefone endereco rg "
    "numero type cliente client customer member dono dona gerente responsavel titular mae pai myself based "
    "correct right unusual weird rare irrelevant above below same igual grande composto comum estranho certo correto "
    "simples curto longo completo feio negativado largo corto raro correcto compuesto comun giusto lungo"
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
# What follows "sou o" or "aqui é a" when it is no name: kin, roles, businesses and their departments.
_ROLES = word_set("""
    esposa esposo marido mulher filho filha irmao irma avo tio tia neto neta sobrinho sobrinha namorado namorada noivo
    noiva amigo amiga vizinho vizinha sogro sogra moca moco rapaz pessoa mesmo mesma proprio propria novo nova favor
    paciente sindico sindica morador moradora inquilino inquilina proprietario proprietaria comprador compradora
    vendedor vendedora corretor corretora entregador motoboy fornecedor contador contadora diretor diretora socio socia
    secretaria tecnico tecnica representante assistente atendente candidato candidata administrador administradora
    clinica loja banco empresa escola hospital hotel farmacia padaria oficina escritorio condominio restaurante salao
    equipe central suporte policia
""")
_COMPANY_FORMS = word_set("srl spa snc ltda eireli sl inc llc ltd gmbh")
_OF = re.compile(r" (?:d[aeio]|della?) ")
# "Trabalho no Centro" and "I work at Night" say where and when.
_PLACES_AND_TIMES = word_set(
    "night nights home downtown centro rua avenida av bairro zona shopping interior rio brasil segunda terca quarta "
    "quinta sexta sabado domingo natal natale pasqua feriado mr mrs ms dr sr sra "
    "area setor ramo departamento rh ti financeiro administrativo comercial marketing comercio governo estado exterior "
    "capital cidade norte sul leste oeste nordeste litoral barra recife acre amapa amazonas bahia ceara maranhao para "
    "paraiba parana piaui df eua japao canada chile paraguai uruguai"
)
# "Minha empresa é MEI" says what sort it is.
_SORTS = word_set("""
    mei me epp cnpj pj simples nacional lucro real presumido pequena pequeno nova nueva familiar pyme startup small
""")
_LEAD_INS = word_set(
    "e eh eu sou a o soy es sono i'm it's oi ola claro sim ok ah nome nombre name pode ser colocar dr dra"
)
_EVERYDAY_WORDS = PLEASANTRIES.union(TIME_WORDS, ABBREVIATIONS, *STOP_WORDS.values()) - {"mia", "will", "ali"}
# Short words, and the endings of verbs, abstract nouns and laughter.
_NO_NAME_ENDING = re.compile(r"^.{0,4}$|(?:[aei]r|ndo|i|ou|[ai]d[oa]|cao|eza|mente|mento|agem|dade|k|haha)$")


def given_name(words: str, *, may_be_lower_case: bool) -> str:
    """People type their name in lower case in chats. An uncommon one is trusted only when it is all that follows."""
    if may_be_lower_case and words.islower():
        words = _title_case(_typed_name(words.split()))
    name = _capitalized_start(words)
    if not _COMPANY_FORMS.isdisjoint(fold(name).split()):
        # "Marco di Rossi Srl" is Marco, of a company.
        person, *company = _OF.split(name, maxsplit=1)
        name = person if company else ""
    return "" if any(char.isdigit() or char == "_" for char in name) else name


def introduced_name(words: str, *, is_announced: bool) -> str:
    """Anything can follow "I'm": a team, a trade, a star sign. So a name there must be a common one, or be announced
    by an article or a title ("sou a…", "I'm Dr…"), and it must end the clause.
    """
    if is_announced and words.islower() and is_common_name(words):
        return given_name(words, may_be_lower_case=True)
    name = _without_origin(given_name(words, may_be_lower_case=False))
    rest = words.removeprefix(_capitalized_start(words)).split()
    if not name or name.isupper() or (rest and fold(rest[0]) not in _NAME_ENDS):
        return ""
    first, *others = fold(name).split()
    if first in GIVEN_NAMES:
        return name
    is_role = first in _ROLES or first in _PARTICLES or _only_describes(name)
    return name if not is_role and (is_announced or not SURNAMES.isdisjoint(others)) else ""


def answered_name(words: str, *, question: str, reply: str, is_whole_answer: bool) -> str:
    """People who are asked their name often answer something else, so an unusual name needs more in its favour."""
    parts = list(dropwhile(lambda word: fold(word) in _LEAD_INS, re.findall(r"[^\W\d_][\w'-]*|\?", words)))
    if not parts or "?" in parts:
        return ""
    if fold(parts[0]) in GIVEN_NAMES and fold(parts[0]) not in _EVERYDAY_WORDS:
        # A phone gives the first word its capital, whatever its owner would have typed.
        is_marked = not " ".join(parts).isupper() and any(part[0].isupper() for part in parts[1:])
        return given_name(" ".join(parts) if is_marked else " ".join(parts).lower(), may_be_lower_case=True)
    named = [fold(part) for part in parts if part not in _PARTICLES]
    unfit = (_EVERYDAY_WORDS, _NOT_NAMES, _NAME_ENDS, _ROLES, _PLACES_AND_TIMES, re.findall(r"\w+", fold(question)))
    if not 0 < len(named) <= 6 or any(word in words for word in named for words in unfit):
        return ""
    name = _title_case([part.lower() for part in parts])
    is_greeted = re.search(
        rf"\b(?:, |(?i:oi|ol[aá]|prazer|obrigad[oa]|hi|thanks) ){re.escape(name.split()[0])}\b", reply
    )
    is_written_as_one = len(named) > 1 and (" ".join(parts) == name or not SURNAMES.isdisjoint(named[1:]))
    is_all_that_was_asked = is_whole_answer and len(named) == 1 and question.count("?") < 2
    is_plausible = is_all_that_was_asked and not _NO_NAME_ENDING.search(named[0]) and not _only_describes(name)
    return name if is_greeted or is_written_as_one or is_plausible else ""


def company_name(words: str) -> str:
    name = _capitalized_start(words)
    parts = fold(name).split()
    is_sort = all(part in _SORTS or part in _COMPANY_FORMS for part in parts)
    return "" if is_sort or parts[0] in _PLACES_AND_TIMES or _only_describes(name) else name


def is_common_name(words: str) -> bool:
    return fold(words).partition(" ")[0] in GIVEN_NAMES


def _typed_name(parts: list[str]) -> list[str]:
    """The words of a name that no capitals mark."""
    named = [fold(part) for part in parts if part not in _PARTICLES]
    if not named or any(part.endswith("'s") for part in parts[:2]):
        return []
    is_alone = len(named) <= 2 and _NAME_ENDS.isdisjoint(named) and _NOT_NAMES.isdisjoint(named)
    if named[0] in GIVEN_NAMES:
        return parts if is_alone else list(takewhile(_is_name_part, parts))
    return parts if is_alone and not _DESCRIPTION.fullmatch(named[0]) else []


def _is_name_part(word: str) -> bool:
    return word in _PARTICLES or fold(word) in GIVEN_NAMES or fold(word) in SURNAMES


def _title_case(parts: list[str]) -> str:
    return " ".join(part if part in _PARTICLES else part.title() for part in parts)


def _without_origin(name: str) -> str:
    """ "Ana de Souza" is a name. "Ana da Clínica Sorriso" is Ana."""
    person, *origin = _OF.split(name, maxsplit=1)
    return person if origin and not _is_name_part(origin[0].split()[0]) else name


def _only_describes(name: str) -> bool:
    return all(word in _NOT_NAMES or _DESCRIPTION.fullmatch(word) for word in fold(name).split())


def _capitalized_start(words: str) -> str:
    """Empty when the words name someone else ("Ana's husband") or nobody."""
    name: list[str] = []
    for word in words.split():
        if fold(word) in _NAME_ENDS or not (word[0].isupper() or name and word in _PARTICLES):
            break
        name.append(word)
    while name and name[-1] in _PARTICLES:
        name.pop()
    if not name or fold(name[0]) in _NOT_NAMES or name[-1].endswith("'s"):
        return ""
    return " ".join(name)
