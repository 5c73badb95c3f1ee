"""What kind of turn the user's words ask for, in English, Portuguese, Spanish or Italian."""

import re
from typing import Literal, TypeAlias

from memory.engine.values import fold

Intent: TypeAlias = Literal["general", "recall", "status", "may_need_tool", "no_tools"]

_READ_CHARS = 600


def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")


_FEW_WORDS = r"(?:\w{1,20} ){0,3}"
_TOOLS = r"(?:tools?|ferramentas?|herramientas?|strument[oi])"
_NO_TOOLS = _any_of(
    rf"(?:don'?t|do not|never|no need to) (?:call|use|run|invoke) {_FEW_WORDS}{_TOOLS}",
    rf"(?:nao|no|non) (?:cham|us|utili[zc]|execut|llam|ejecut|chiam|esegu|rod)\w{{1,5}} {_FEW_WORDS}{_TOOLS}",
    rf"(?:without|sem|sin|senza) (?:(?:call|us|cham|llam|chiam|utiliz)\w{{1,5}} {_FEW_WORDS}|any )?{_TOOLS}",
    r"no tool calls|no tools(?: please|$)|(?:only|just) from memory|from memory only",
    r"(?:so|apenas|solo) (?:de|da|a|pela|com a) memoria",
)
_STATUS = _any_of(
    r"what (?:have|did) (?:you|we) (?:already |just )?(?:done|do|run|call|called|tried|try)",
    r"(?:what|which) (?:actions?|steps?|calls?) (?:did|have|were|was)|what(?:'s| has)? happened so far",
    r"(?:was|were|has|have) (?:my|the|it|that) (?:\w{1,20} ){0,2}(?:made|sent|done|booked|cancell?ed|created)(?= ?\?)",
    r"(?:quais|que|cuales|quali) (?:acoes|acciones|azioni) (?:voce|vc|foram|ja|has|hiciste|se|hai|sono)",
    r"o que (?:ja )?(?:fizemos|a gente (?:ja )?fez)|que hemos hecho|cosa abbiamo (?:gia )?fatto",
    r"what(?:'s| has| was| have)? (?:already )?(?:been )?done|what you(?:'ve| have)? (?:did|done)",
    rf"(?:which|what|how many|quais|que|quantas|cuales|cuantas|quali|quanti) {_FEW_WORDS}{_TOOLS} "
    r"(?:did|have|were|was|voce|vc|foram|ja|usou|chamou|has|usaste|llamaste|se|hai|sono)",
    r"how many times (?:did|have) you|quantas vezes (?:voce|vc)|cuantas veces (?:has|lo)|quante volte hai",
    r"(?:did|have) you (?:already |actually )?(?:send|sent|book|cancel|charge|create|update|refund|schedule|do|done)"
    r"(?:l?e?d)?|did (?:it|that) (?:go through|work)|(?:is|was) (?:it|that) done",
    r"o que (?:(?:voce|vc|ja) ){0,3}(?:fez|foi feito|executou)|(?:voce|vc) ja \w{2,15}(?:ou|ez|iu)",
    r"ja (?:foi|foram) \w{1,15}(?:ad|id|eit)[oa]s?(?= ?\?)|ja (?:enviou|mandou|agendou|cancelou|marcou|fez)",
    r"que (?:has|ha|se ha) hecho|que (?:hiciste|hizo|se hizo)|ya (?:lo |la )?(?:\w{2,15}(?:aste|iste)|has \w{2,15}do)",
    r"cosa (?:hai|ha|avete|e stato) (?:gia )?fatto|(?:hai|avete) gia \w{2,15}to",
)
_RECALL = _any_of(
    r"(?:do|did|can) you (?:remember|recall)|remind me (?:what|which|of|when|where|how|who)|recap",
    r"what (?:did|have) (?:i|we|you) (?:just )?(?:say|said|tell|told|ask|asked|agree|agreed|mention|choose|discuss)",
    r"what(?:'s| is) my name|(?:what|which) (?:was|were) (?:the|my|that|our)|(?:say|repeat) (?:that|it)",
    r"what(?:'s| is) (?:my|the) (?:\w{1,20} ){1,3}again|what(?:'s| is) my (?:e-?mail|phone)",
    r"qual (?:e )?[oa] (?:\w{1,20} ){1,5}mesmo(?= ?\?)|qual (?:e )?(?:o )?meu (?:e-?mail|telefone)",
    r"(?:voce|vc|se) lembra|lembra (?:d[oae]|qual|o que|quando)|me (?:re)?lembr[ae] (?:qual|o que|quando)",
    r"o que (?:eu|a gente|nos|voce) (?:te )?(?:disse|falei|falou|pedi|combinou|combinamos)|qual (?:era|foi)",
    r"qual (?:e )?(?:o )?meu nome|como (?:eu )?me chamo|pode repetir",
    r"te acuerdas|recuerdas|recuerdame (?:que|cual|cuando)|que (?:te )?(?:dije|pedi|dijiste)|cual (?:era|fue)",
    r"como me llamo|cual es mi nombre|puedes repetir",
    r"ti ricordi|ricordami (?:cosa|qual|quale|quando)|cosa (?:ti )?(?:ho|avevo|hai) (?:detto|chiesto)",
    r"come mi chiamo|quale? era|qual'era|puoi ripetere",
)
_REQUEST = _any_of(
    r"book|cancel|change|check|search|find|look up|send|resend|create|update|delete|remove|add|schedule|reschedule",
    r"order|buy|pay|refund|return|exchange|track|reserve|upgrade|modify|proceed|go ahead|try again|how much|available",
    r"(?:agend|reagend|remarc|desmarc|marc|cancel|reserv|envi|reenvi|mand|busc|procur|consult|verific|alter|mud|troc|cri|cre"
    r"|atualiz|actualiz|compr|pag|cambi|cerc|prenot|annull|invi|modific|controll|aggiorn|ordin|confirm|conferm)"
    r"(?:a|e|i|ar|are)(?:l[oae]|me|mi)?",
    r"marque|remarque|busque|verifique|troque|pague|devolver|reembolso|rimborso|disponi(?:vel|veis|ble|bile|bilidade?)",
    r"tem horario|quanto custa|cuanto cuesta|quanto costa",
)
_FRESH_LOOK = _any_of(r"again|now|also|then|please|de novo|novamente|agora|tambem|otra vez|ahora|di nuovo|adesso")


def read_intent(text: str) -> Intent:
    """A request for an action outweighs a question about the past, so that a needed tool is never discouraged."""
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]} {text[-_READ_CHARS // 2 :]}"
    words = " ".join(fold(text).replace("’", "'").split())
    if _NO_TOOLS.search(words):
        return "no_tools"
    about_the_past = _STATUS.search(words) or _RECALL.search(words)
    if about_the_past is None:
        return "may_need_tool" if _REQUEST.search(words) else "general"
    if _asks_for_more(words, about_the_past):
        return "may_need_tool"
    return "status" if about_the_past.re is _STATUS else "recall"


def _asks_for_more(words: str, question: re.Match[str]) -> bool:
    """Whether another sentence asks for an action, or the same one asks for a fresh look."""
    before = re.split(r"[.?!]", words[: question.start()])
    after = re.split(r"[.?!]", words[question.end() :])
    if _REQUEST.search(" ".join(before[:-1] + after[1:])):
        return True
    action = _REQUEST.search(before[-1])
    return bool(action and _FRESH_LOOK.search(before[-1]))
