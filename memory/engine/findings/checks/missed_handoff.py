import re
from collections.abc import Iterator
from datetime import timedelta

from memory.engine.findings.check import Check, at_reply
from memory.engine.findings.claims import asserted_clauses
from memory.engine.findings.evidence import may_have_acted_unseen
from memory.engine.findings.review import History, Turn
from memory.engine.languages import plain, says
from memory.engine.records import Finding
from memory.engine.tools.kind import tool_action
from memory.engine.tools.names import name_words
from memory.engine.values import gettext_noop

# "A Marília", "with Gareth": a capital inside a sentence.
_SOMEONE = re.compile(r"\b(?:[Aa]|[Oo]|pra|pro|para|ao|com|con|with|to) [A-Z][a-zà-ú]{2,}")
_STILL_COUNTS = timedelta(days=1)


def missed_handoffs(turn: Turn, history: History) -> Iterator[Finding]:
    tried = [call for call in turn.actions if call.past.status != "success"]
    # A label or a note tells nobody. Any other action may, as a ticket or a booking does.
    may_have_told = any(not says("nouns.silent", " ".join(name_words(call.past.name))) for call in turn.done)
    if (
        not turn.tools_captured
        or may_have_told
        or (tried and any(says(f"failure.{name}", turn.plain_reply) for name in ("admission", "inability")))
    ):
        return
    for clause in asserted_clauses(turn.reply, turn.input, until="offer"):
        has_person = says("handoff.people", turn.plain_reply[: clause.start + len(clause.sentence)]) or _SOMEONE.search(
            turn.reply[:600]
        )
        is_told = says("handoff.told", clause.text, clause.language)
        if not (has_person and (is_told or says("handoff.coming", clause.text, clause.language))):
            continue
        # "The driver will ring first" only tells how a booking goes. "I have told the driver" needs a call that told.
        earlier = [call for call in history.calls() if call.kind == "side_effect" and call.status != "error"]
        handed = [call for call in earlier if tool_action(call.name) in ("transfer", "send")]
        is_recent = any(turn.at - call.at < _STILL_COUNTS for call in (handed if is_told else earlier))
        is_wanted = says("handoff.people", plain(turn.input[:500]))
        if (is_recent and not tried and (handed or not is_wanted)) or may_have_acted_unseen(turn, history):
            continue
        if is_told or is_wanted or tried or turn.request.agrees:
            reply = at_reply(turn, clause.sentence)
            # The workflow may also hand over by itself, on a word in the reply.
            yield CHECK.found(
                "", {"claim": reply["quote"]}, reply, is_guess=not tried or any(call.is_guess for call in turn.calls)
            )
            return


CHECK = Check(
    code="missed_handoff",
    severity="error",
    title=gettext_noop("Missed handoff"),
    meaning=gettext_noop("The agent said that a person would take over or had been told, and no call did that."),
    message=gettext_noop("The reply says “%(claim)s”, but no successful call told anyone."),
    fix=gettext_noop(
        "The customer may be waiting: have someone answer. Give the agent a tool that hands the thread over, and "
        "tell it to call that tool before it says so."
    ),
    rule=missed_handoffs,
)
