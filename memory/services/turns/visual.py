"""`visual`: the seven panels in a few lines each, for n8n's log."""

import math
from collections.abc import Sequence

from memory.engine.context.building import Context
from memory.engine.settings import Settings
from memory.engine.snapshot import ActiveSummary, Snapshot
from memory.engine.values import JsonObject, clip, iso
from memory.models.executions import Execution
from memory.models.storage import live
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent

SCHEMA = "tembory.visual.v2"
_EVENTS_SHOWN = 30


def load_visual(thread: Thread, snapshot: Snapshot, context: Context, settings: Settings) -> JsonObject:
    """The parts that a load settles."""
    blocks = context.manifest["blocks"]
    messages = [(past.turn, message) for past in snapshot.turns for message in past.memo.messages]
    return {
        "sentToAgent": _sent(len(context.text), settings.budget, blocks, context.manifest["leftOutCount"]),
        "slm": slm_visual(thread, snapshot.summary),
        "memory": {
            "intent": context.intent,
            "profile": snapshot.outside.profile,
            "latestIds": context.manifest["latestIds"],
        },
        "conversation": {
            "messageCount": thread.message_count,
            "timeline": [{"turn": turn, "role": m.role, "text": clip(m.text, 80)} for turn, m in messages[-4:]],
        },
    }


def slm_visual(thread: Thread, summary: ActiveSummary | None) -> JsonObject:
    text = summary.text if summary else ""
    return {
        "source": summary.source if summary else "none",
        "cached": summary is not None,
        "pending": thread.summary_pending,
        "coversTurn": summary.covers_turn if summary else None,
        "chars": len(text),
        "preview": clip(text, 200),
        "error": thread.summary_error or None,
    }


def stored_load_visual(execution: Execution) -> JsonObject | None:
    return live.load_visual(execution.pk) if execution.loaded_at else None


def execution_visual(execution: Execution, from_load: JsonObject | None, events: Sequence[ToolEvent]) -> JsonObject:
    loaded = from_load or {
        "sentToAgent": _sent(0, None, {}, 0),
        "slm": slm_visual(execution.thread, None),
        "memory": {"intent": execution.intent, "profile": {}, "latestIds": []},
        "conversation": {"messageCount": execution.thread.message_count, "timeline": []},
    }
    return {
        "schema": SCHEMA,
        **loaded,
        "tools": {
            "captured": execution.tools_captured,
            "via": execution.tools_via or None,
            "events": [{"name": e.name, "kind": e.kind, "status": e.status} for e in events[:_EVENTS_SHOWN]],
        },
        "io": {"input": clip(execution.input, 300), "output": clip(execution.output, 300)},
        "save": {
            "status": execution.save_status,
            "at": iso(execution.saved_at),
            "error": clip(execution.save_error or execution.error, 500) or None,
        },
    }


def _sent(chars: int, budget: int | None, blocks: dict[str, int], left_out: int) -> JsonObject:
    largest = sorted(blocks.items(), key=lambda block: -block[1])[:3]
    return {
        "chars": chars,
        "approxTokens": math.ceil(chars / 4),
        "maxChars": budget,
        "loadedSections": list(blocks),
        "largestSections": [{"name": name, "chars": size} for name, size in largest],
        "leftOut": left_out,
    }
