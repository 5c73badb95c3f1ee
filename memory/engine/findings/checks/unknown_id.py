import re
from collections.abc import Iterator, Sequence
from itertools import islice

from memory.engine.facts import key_stem
from memory.engine.facts.shapes import ID_WORDS, key_words
from memory.engine.findings.check import Check, at_call
from memory.engine.findings.evidence import sources
from memory.engine.findings.inputs import ids_used, stands_alone
from memory.engine.findings.review import History, MadeCall, Turn
from memory.engine.records import Finding
from memory.engine.snapshot import Fact, PastCall
from memory.engine.tools.kind import tool_action
from memory.engine.values import fold, gettext_noop

_GENERIC = ID_WORDS - {"sku", "skus"}
_PREFIX = re.compile(r"[A-Za-z]{2,12}[_-](?=\d+$)")
_DIGITS = re.compile(r"\d+")
_PUNCTUATION = "[ ().+/-]{0,2}"
# These bound the work on a turn of many calls.
_MAX_USES = 200
_MAX_SEARCHES = 10
_SHOWN_OFFERS = 3


def unknown_ids(turn: Turn, history: History) -> Iterator[Finding]:
    unexplained: dict[str, tuple[MadeCall, Fact]] = {}
    returned: set[str] = set()
    for call in turn.calls:
        for fact in ids_used(call, turn):
            if fact.value not in returned and len(unexplained) < _MAX_USES:
                unexplained.setdefault(fact.value, (call, fact))
        returned.update(fact.value for fact in call.past.memo.facts if fact.origin != "input")
    known = history.known_ids(unexplained) if unexplained else ()
    suspects = [use for value, use in unexplained.items() if value not in known]
    for call, fact in suspects[:_MAX_SEARCHES]:
        before = [other for other in turn.calls if other.past.position < call.past.position]
        earlier = [*history.calls(), *(other.past for other in before)]
        offers = list(islice(_offers(fact, earlier, call.past), _SHOWN_OFFERS))
        # One small number, such as the stage of a deal, is no list to choose from.
        if len(offers) > (len(fact.value) < 3) and not _is_written_in(
            fact.value, list(sources(turn, history, before=call.past.position))
        ):
            yield CHECK.found(
                call.past.name,
                {"key": fact.key, "value": fact.value, "offered": [offer.value for _, offer in offers]},
                at_call(call.past, "used", path=fact.path, value=fact.value),
                *(at_call(source, "offered", path=offer.path, value=offer.value) for source, offer in offers),
            )


def _offers(used: Fact, calls: Sequence[PastCall], user: PastCall) -> Iterator[tuple[PastCall, Fact]]:
    """The values that tools returned for the same key, newest first."""
    seen = {used.value}
    for call in reversed(calls):
        for fact in call.memo.facts if call.status != "error" else ():
            if fact.origin != "input" and fact.value not in seen and _is_same_key(used, fact, user):
                seen.add(fact.value)
                yield call, fact


def _is_same_key(used: Fact, offered: Fact, call: PastCall) -> bool:
    wanted, given = key_stem(used.key), key_stem(offered.key)
    if wanted and wanted == given:
        return True
    # `lines[0].sku` and `items[0].sku` are one key. So are two keys whose values bear one prefix, as `prv_` is.
    if _last_step(used) == _last_step(offered) and not _GENERIC.issuperset(key_words(_last_step(used))):
        return True
    if (prefix := _PREFIX.match(used.value)) and offered.value.startswith(prefix[0]):
        return True
    if used.path == _last_step(offered) and _is_same_sort(used.value, offered.value):
        return True
    # `new_plan_id` and `plans[0].id` are one key if their values look alike; so are two bare `id`s.
    related = not _roots(wanted).isdisjoint(_roots(given)) or _last_step(used) == _last_step(offered)
    was_refused, tool = call.status == "error", call.name
    # A record's bare `id` is what a key such as `Event_ID` asks for, whichever language names the tool.
    is_bare = _last_step(offered).lower() in ("id", "uid") and "id" in key_words(used.key)
    if (
        is_bare
        and used.value.isdigit() == offered.value.isdigit()
        and (was_refused or (_is_opaque(used, offered) and tool_action(tool) in ("cancel", "change", "edit", "read")))
    ):
        return True
    if was_refused and (related or (used.value in call.memo.error and _is_same_sort(used.value, offered.value))):
        return True
    is_alike = _DIGITS.sub("0", used.value) == _DIGITS.sub("0", offered.value)
    return related and is_alike and (not used.value.isdigit() or len(used.value) == len(offered.value))


def _is_opaque(*facts: Fact) -> bool:
    return all(len(fact.value) > 9 and not fact.value.isdigit() and "@" not in fact.value for fact in facts)


def _is_same_sort(one: str, other: str) -> bool:
    return (one.isdigit() and other.isdigit()) or one[:3] == other[:3]


def _roots(stem: str) -> set[str]:
    """Enough of each word to match its plural in any of the languages: medico and medici."""
    return {word[:5] for word in stem.split()}


def _last_step(fact: Fact) -> str:
    return fact.path.rpartition(".")[2]


def _is_written_in(value: str, texts: Sequence[str]) -> bool:
    """Facts are capped and people type loosely, so the last word goes to a search of the texts themselves."""
    wanted = fold(value).lstrip("#+")
    digits = re.sub(_PUNCTUATION, "", wanted)
    if digits.isdigit() and len(digits) >= 8:
        # The agent may have added a country code to a phone, or taken the dots out of a document number.
        return any(map(re.compile(_PUNCTUATION.join(digits[-8:])).search, texts))
    return any(stands_alone(wanted, text.lower()) for text in texts)


CHECK = Check(
    code="unknown_id",
    severity="error",
    title=gettext_noop("Unknown id"),
    meaning=gettext_noop("The agent used an id that nobody gave it."),
    message=gettext_noop(
        "%(tool)s used %(key)s %(value)s, which appears nowhere earlier in this thread. Tools had offered %(offered)s."
    ),
    fix=gettext_noop(
        "The agent may have made this id up. Say in the tool's description that the id must come from an earlier "
        "result, and check that the right one was in the context."
    ),
    rule=unknown_ids,
)
