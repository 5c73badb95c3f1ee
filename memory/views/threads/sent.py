"""The sentToAgent panel, and the preview of the next context."""

from collections import defaultdict

from django.utils.translation import gettext as _

from memory.engine.agents.versions import around_context
from memory.engine.context.registry import BLOCKS
from memory.engine.debugger.diff import blocks_of
from memory.engine.settings import resolve_settings
from memory.engine.values import JsonObject, compact
from memory.models.threads import Thread
from memory.services.agents.versions import best_known_prompt
from memory.services.debugger.explain import diff, left_out
from memory.services.turns.load import preview_load
from memory.views.threads.changes import STATE_BLOCKS, changed_blocks, changed_settings, field_name
from memory.views.threads.replay import replay_context
from memory.views.threads.shown import Shown

_COLOURS = {
    "conversationFrame": "c1",
    "toolEvidence": "c2",
    "actionLedger": "c3",
    "canonicalFacts": "c4",
    "activeSummary": "c5",
    "memoryCompression": "c5",
    "knowledge": "c6",
    "outsideMemory": "c6",
    "recentHighlights": "c6",
    "profileFacts": "c7",
}


def sent_context(shown: Shown) -> JsonObject:
    execution, load = shown.execution, shown.load
    view = shown.given.get("view", "sent")
    if view not in (("left-out", "changed", "replay", "raw") if load else ("replay",)):
        view = "sent"
    context: JsonObject = {"view": view, "sent": by_block(load.context, execution.max_chars) if load else None}
    if view == "sent" and (prompt := best_known_prompt(execution)):
        context["prompt"] = [part.strip() for part in around_context(prompt)]
    if load and view == "left-out":
        by_reason = defaultdict(list)
        for omission in left_out(load.manifest):
            if omission["block"] in STATE_BLOCKS:
                omission["label"] = field_name(omission["block"], omission["what"])
            by_reason[omission["why"]].append(omission)
        unlisted = load.manifest["leftOutCount"] - len(load.manifest["leftOut"])
        context |= {"omissions": list(by_reason.items()), "unlisted": unlisted}
    if view == "changed":
        since = diff(execution=execution)
        context |= {
            "previous_turn": since["previousTurn"],
            "changed_settings": list(changed_settings(since)),
            "changes": changed_blocks(since),
        }
    if view == "replay":
        context |= replay_context(shown)
        if result := context.get("replay"):
            context["replayed"] = by_block(result["context"], resolve_settings(result["settings"])[0].budget)
    return context


def preview_context(thread: Thread, given: dict[str, str]) -> JsonObject:
    settings, _warnings = resolve_settings(thread.project.settings)
    message = given.get("input", "")
    load = preview_load(thread, None if thread.is_group else thread.contact, message, settings)
    return {"sent": by_block(load.context, settings.budget), "message": message, "context": load.context, "here": ""}


def by_block(context: str, budget: int) -> JsonObject:
    blocks = []
    start = 0.0
    for name, value in blocks_of(context).items():
        chars = len(compact(value))
        width = 100 * chars / len(context)
        blocks.append(
            {
                "name": name,
                "note": _(BLOCKS[name].purpose),
                "value": value,
                "chars": chars,
                "share": round(100 * chars / budget, 1),
                "colour": _COLOURS.get(name, "c8"),
                "start": start,
                "width": width,
            }
        )
        start += width
    for block in blocks:
        block |= {"start": f"{100 * block['start'] / start:.2f}", "width": f"{100 * block['width'] / start:.2f}"}
    return {
        "blocks": blocks,
        "chars": len(context),
        "budget": budget,
        "percent": round(100 * len(context) / budget),
        "tokens": -(-len(context) // 4),
    }
