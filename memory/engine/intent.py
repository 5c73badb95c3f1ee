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
_TOOL_WORD = _any_of(_TOOLS)
_CALLING = _any_of(r"(?:call|invo|cham|llam|chiam)\w{0,6}")
# A shop's customer means a screwdriver: "can I assemble it without tools?"
_HARDWARE = _any_of(
    r"(?:assembl|instal|mont|vend|sell|includ|inclui|incluy|requir|ele[ct]+ric)\w{0,6}|power tools?|box|kit|caixa|caja"
)
_NO_TOOLS = _any_of(
    rf"(?<!\bi )(?:don'?t|do not|never|no need to) (?:call|use|run|invoke) {_FEW_WORDS}{_TOOLS}",
    rf"(?:nao|no|non) (?:precisa )?(?:cham|us|utili[zc]|execut|llam|ejecut|chiam|esegu|rod)[aei]\w{{0,4}} "
    rf"{_FEW_WORDS}{_TOOLS}",
    rf"(?:without|sem|sin|senza) (?:(?:call|us|cham|llam|chiam|utiliz)\w{{1,5}} {_FEW_WORDS}|any )?{_TOOLS}",
    r"no tool calls|no tools(?: please|$)|(?:only|just) from memory|from memory only",
    r"(?:so|apenas|solo) (?:de|da|a|pela|com a) memoria",
)
_STATUS = _any_of(
    r"what (?:have|did) (?:you|we) (?:already |just )?(?:done|do|run|call|called|tried|try)",
    r"(?:what|which) (?:actions?|steps?|calls?) (?:did you|have you|(?:were|was|have been) (?:taken|made|done|run))",
    r"what(?:'s| has)? happened so far",
    r"(?:was|were|has|have) (?:my|the|it|that) (?:\w{1,20} ){0,2}(?:made|sent|done|booked|cancell?ed|created)(?= ?\?)",
    r"(?:quais|que|cuales|quali) (?:acoes|acciones|azioni) (?:voce|vc|foram|ja|has|hiciste|se|hai|sono)",
    r"o que (?:ja )?(?:fizemos|a gente (?:ja )?fez)|que hemos hecho|cosa abbiamo (?:gia )?fatto",
    r"what(?:'s| has| was| have)? (?:already )?(?:been )?done(?! is done)|what you(?:'ve| have)? (?:did|done)",
    rf"(?:which|what|how many|quais|que|quantas|cuales|cuantas|che|qual|quali|quanti) {_FEW_WORDS}{_TOOLS} "
    rf"{_FEW_WORDS}(?:use|used|call|called|run|ran|(?:us|cham|llam|chiam|execut|ejecut|rod|utiliz+)"
    r"(?:ou|aste|aron|a[dt][aeio]s?))",
    rf"(?:what|which) was the (?:last|first) {_TOOLS}",
    r"how many times (?:did|have) you|quantas vezes (?:voce|vc)|cuantas veces (?:has|lo)|quante volte hai",
    r"(?:did|have) you (?:already |actually )?(?:send|sent|book|cancel|charge|create|update|refund|schedule|do|done)"
    r"(?:l?e?d)?|did (?:it|that) (?:go through|work)|(?:is|was) (?:it|that) done",
    r"did (?:my|the) \w{1,20} go through|deu certo(?= ?(?:\w{1,20} ){0,2}\w{0,20}\?)",
    r"o que (?:(?:voce|vc|ja) ){1,3}(?:fez|executou)|o que (?:ja )?foi feito|o que fez(?= ?\?| ate)",
    r"(?:voce|vc) ja (?!abriu|fechou)\w{2,15}(?:ou|ez|iu)",
    r"(?:foi|foram) \w{1,15}(?:ad|id|eit)[oa]s?(?= ?\?)|ja (?:enviou|mandou|agendou|cancelou|marcou|fez(?= [oa] ))",
    r"que (?:has|ha|se ha) hecho|que (?:hiciste|hizo|se hizo)|ya (?:lo |la )?(?:\w{2,15}(?:aste|iste)|has \w{2,15}do)",
    r"cosa (?:hai|ha|avete|e stato) (?:gia )?fatto|(?:hai|avete) gia \w{2,15}to",
)
# "My last bill" and "yesterday's rate" are a tool's to look up. "My last question" is not.
_OUTSIDE_THE_THREAD = (
    r"(?! (?:\w{1,20} ){0,4}(?:yesterday|ontem|ayer|ieri|(?:last|latest|ultim[oa])\b"
    r"(?! (?:thing|message|question|coisa|mensagem|pergunta|mensaje|pregunta|cosa|messaggio|domanda))))"
)
# "Repeat that order" asks for another one.
_AN_ACTION = r"(?! (?:[oa] |el |la |il )?(?:order|purchase|payment|booking|pedido|compra|ordine)\b(?! (?:id|number)))"
_RECALL = _any_of(
    r"(?:do|did|can) you (?:remember|recall)|remind me (?:what|which|of|when|where|how|who)|recap",
    r"what (?:did|have) (?:i|we|you) (?:just )?(?:say|said|tell|told|ask|asked|agree|agreed|mention|choose|discuss)",
    rf"(?:(?:what|which) (?:was|were) (?:the|my|that|our)|(?:qual|cual|quale) (?:era|foi|fue)){_OUTSIDE_THE_THREAD}",
    rf"(?:(?:say|repeat) (?:that|it)|(?:pode|puedes) repetir|puoi ripetere){_AN_ACTION}|what(?:'s| is) my name",
    r"what(?:'s| is) (?:my|the) (?:\w{1,20} ){1,3}again|what(?:'s| is) my (?:e-?mail|phone)",
    r"qual (?:e )?[oa] (?:\w{1,20} ){1,5}mesmo(?= ?\?)|qual (?:e )?(?:o )?meu (?:e-?mail|telefone)",
    r"(?:voce|vc|se) lembra|lembra (?:d[oae]|meu|minha|qual|o que|quando)|me (?:re)?lembr[ae] (?:qual|o que|quando)",
    r"o que (?:eu|a gente|nos|voce) (?:te )?(?:disse|falei|falou|pedi|combinou|combinamos)",
    r"qual (?:e )?(?:o )?meu nome|como (?:eu )?me chamo",
    r"te acuerdas|recuerdas|recuerdame (?:que|cual|cuando)|que (?:te )?(?:dije|pedi|dijiste)",
    r"como me llamo|cual es mi nombre",
    r"ti ricordi|ricordami (?:cosa|qual|quale|quando)|cosa (?:ti )?(?:ho|avevo|hai) (?:detto|chiesto)",
    r"come mi chiamo|qual'era",
)
_REQUEST = _any_of(
    r"book|cancel|change|check|search|find|look up|send|resend|create|update|delete|remove|add|schedule|reschedule",
    r"order|buy|pay|refund|return|exchange|track|reserve|upgrade|modify|proceed|go ahead|try again|how much|available",
    r"(?:agend|reagend|remarc|desmarc|marc|cancel|reserv|envi|reenvi|mand|busc|procur|consult|verific|alter|mud|troc|cri|cre"
    r"|atualiz|actualiz|compr|pag|cambi|cerc|prenot|annull|invi|modific|controll|aggiorn|ordin|confirm|conferm)"
    r"(?:a|e|i|ar|are)(?:l[oae]|me|mi)?",
    r"marque|remarque|busque|verifique|troque|pague|devolver|reembolso|rimborso|disponi(?:vel|veis|ble|bile|bilidade?)",
    r"tem horario|um horario|do you have any\w{0,5}|quanto custa|cuanto cuesta|quanto costa",
)
_FRESH_LOOK = _any_of(r"again|now|also|then|please|de novo|novamente|agora|tambem|otra vez|ahora|di nuovo|adesso")


def read_intent(text: str) -> Intent:
    """A request for an action outweighs a question about the past, so that a needed tool is never discouraged."""
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]} {text[-_READ_CHARS // 2 :]}"
    words = " ".join(fold(text).replace("’", "'").split())
    if _TOOL_WORD.search(words) and _HARDWARE.search(words) and not _CALLING.search(words):
        words = _TOOL_WORD.sub("", words)
    if _NO_TOOLS.search(words):
        return "no_tools"
    about_the_past = _STATUS.search(words) or _RECALL.search(words)
    if about_the_past is None:
        return "may_need_tool" if _REQUEST.search(words) else "general"
    if _asks_for_more(words, about_the_past):
        return "may_need_tool"
    return "status" if about_the_past.re is _STATUS else "recall"


def _asks_for_more(words: str, question: re.Match[str]) -> bool:
    """Whether an earlier sentence or a later clause asks for an action, or the same sentence for a fresh look."""
    before = re.split(r"[.?!]", words[: question.start()])
    after = re.split(r"[.?!,;]| if not | se nao | si no ", words[question.end() :])
    if _REQUEST.search(" ".join(before[:-1] + after[1:])):
        return True
    action = _REQUEST.search(before[-1])
    return bool(action and _FRESH_LOOK.search(before[-1]))
