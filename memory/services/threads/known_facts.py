"""The facts that a thread holds now, each with what has become of it."""

from django.utils import timezone

from memory.engine.context.state import derive_state
from memory.engine.settings import Settings
from memory.engine.snapshot import Outside
from memory.engine.spellings import canonical
from memory.engine.values import JsonObject
from memory.models.threads import Thread
from memory.services.threads.snapshots import Moment, read_snapshot, span_now

_STATE_AFTER = {"pin": "pinned", "correct": "corrected", "forget": "forgotten"}


def known_facts(thread: Thread) -> list[JsonObject]:
    """Newest first, each value once, as far back as a load reads."""
    moment = Moment(timezone.now(), "", (), Outside(tool_kinds=thread.project.tool_kinds))
    snapshot = read_snapshot(span_now(thread, thread.last_turn + 1), moment, Settings())
    seen = [(past.turn, None, fact) for past in snapshot.turns for fact in past.memo.facts]
    sightings = [*seen, *((call.turn, call.name, fact) for call in snapshot.calls for fact in call.memo.facts)]
    # A value's source is where it was given, rather than where the agent repeated it.
    sightings.sort(key=lambda sighting: (sighting[2].origin not in ("input", "assistant"), sighting[0]))
    facts: dict[str, JsonObject] = {
        fact.value: {
            **{"key": fact.key, "value": fact.value, "path": fact.path, "label": fact.label, "origin": fact.origin},
            **{"turn": turn, "tool": tool, "state": "current", "replacedBy": None},
        }
        for turn, tool, fact in sightings
    }
    for replaced in derive_state(snapshot).replaced:
        facts.get(replaced.old, {}).update(state="superseded", replacedBy=replaced.new)
    for change in snapshot.corrections:
        for fact in facts.values() if change.target == "fact" else ():
            if canonical(fact["value"]) == canonical(change.value) and fact["value"] != change.replacement:
                fact.update(state=_STATE_AFTER[change.action], replacedBy=change.replacement or None)
    return sorted(facts.values(), key=lambda fact: -fact["turn"])
