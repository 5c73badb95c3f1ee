"""An execution's seven panels: the one-line state of each, and what the open one needs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from memory.engine.tools.output import parse_output
from memory.engine.values import JsonObject, as_text
from memory.models.executions import SaveStatus
from memory.services.threads.known_facts import known_facts
from memory.services.turns.visual import slm_visual
from memory.views.summaries.panel import panel_context
from memory.views.tags import short_number
from memory.views.threads.sent import sent_context
from memory.views.threads.shown import Shown

# A line, and its tone.
State = tuple[str, str]
_INLINE_CHARS = 500_000
_CALLS_OPEN = 8
_FACTS_LISTED = 100
_TURNS_IN_CHAT = 15
_BASES = {
    "operator": gettext_noop("an operator said so"),
    "caller": gettext_noop("the workflow said so"),
    "node": gettext_noop("from what n8n knows of the tool"),
    "payload": gettext_noop("from what was sent and returned"),
    "name": gettext_noop("from the tool's name"),
    "model": gettext_noop("only the model wrote this, so it is no evidence"),
    "guess": gettext_noop("a guess"),
}


@dataclass(frozen=True, slots=True)
class Panel:
    template: str
    purpose: str
    state: Callable[[Shown], State]
    context: Callable[[Shown], JsonObject] = lambda shown: {}


def tabs(shown: Shown) -> list[JsonObject]:
    states = ((name, panel, panel.state(shown)) for name, panel in PANELS.items())
    return [{"name": name, "purpose": _(p.purpose), "state": line, "tone": tone} for name, p, (line, tone) in states]


def _sent_state(shown: Shown) -> State:
    execution = shown.execution
    if shown.load is None:
        return _("recorded by n8n") if execution.extras.get("recordedPrompt") else _("no load"), ""
    sizes = {"chars": short_number(execution.context_chars), "budget": short_number(execution.max_chars)}
    return _("%(chars)s of %(budget)s") % sizes, ""


def _slm_state(shown: Shown) -> State:
    slm = shown.load.visual["slm"] if shown.load else slm_visual(shown.execution.thread, None)
    if slm["error"]:
        return _("failed"), "warning"
    sources = {"model": _("by the model"), "extractive": _("extractive"), "operator": _("edited")}
    return sources.get(slm["source"], _("pending") if slm["pending"] else _("none sent")), ""


def _tools_state(shown: Shown) -> State:
    outcomes = Counter(event.status for event in shown.events)
    if not shown.execution.is_saved:
        return _("unknown"), ""
    if not shown.execution.tools_captured:
        return _("not captured"), "warning"
    if failed := outcomes["error"]:
        return ngettext("%(count)s failed", "%(count)s failed", failed) % {"count": failed}, "error"
    if unknown := outcomes["unknown"]:
        return ngettext("%(count)s unknown", "%(count)s unknown", unknown) % {"count": unknown}, "warning"
    count = outcomes.total()
    return ngettext("%(count)s call", "%(count)s calls", count) % {"count": count} if count else _("no calls"), ""


def _io_state(shown: Shown) -> State:
    execution, count = shown.execution, len(shown.execution.messages)
    if execution.error:
        return _("agent failed"), "error"
    if execution.is_saved and all(message.role == "user" for message in execution.messages):
        return _("no reply"), "warning"
    return ngettext("%(count)s message", "%(count)s messages", count) % {"count": count}, ""


def _save_state(shown: Shown) -> State:
    execution = shown.execution
    states: dict[str, State] = {
        SaveStatus.PENDING: (_("waiting"), "warning"),
        SaveStatus.REFUSED: (_("refused"), "error"),
        SaveStatus.MISSING: (_("never saved"), "error"),
        SaveStatus.MERGED: (_("merged"), "ok"),
    }
    return states.get(execution.save_status, (_("saved"), "ok"))


def _memory_state(shown: Shown) -> State:
    count = len(shown.load.visual["memory"]["latestIds"]) if shown.load else 0
    return ngettext("%(count)s id", "%(count)s ids", count) % {"count": count} if count else _("no ids"), ""


def _conversation_state(shown: Shown) -> State:
    return _("up to turn %(turn)s") % {"turn": shown.execution.turn}, ""


def _slm_context(shown: Shown) -> JsonObject:
    return panel_context(shown.execution)


def _tools_context(shown: Shown) -> JsonObject:
    fixes = shown.execution.thread.project.tool_kind_fixes.filter(tool__in={event.name for event in shown.events})
    fix_of = {fix.tool: fix for fix in fixes}
    calls, room = [], _INLINE_CHARS
    for event in shown.events:
        size = len(as_text(event.input)) + len(as_text(event.output))
        fits = size <= room
        room -= size * fits
        fix = fix_of.get(event.name)
        calls.append(
            {
                "event": event,
                "parsed": parse_output(event.output),
                "kind": fix.kind if fix else event.kind,
                "fix": fix,
                "parent": next((other.name for other in shown.events if other.position == event.parent), ""),
                "kind_basis": _(_BASES["operator" if fix else event.kind_basis]),
                "status_basis": _(_BASES[event.status_basis]),
                "size": size,
                "inline": fits,
                "open": len(shown.events) <= _CALLS_OPEN or event.status == "error",
            }
        )
    return {"calls": calls}


def _io_context(shown: Shown) -> JsonObject:
    execution = shown.execution
    return {"raw_io": {"input": execution.input, "output": execution.output, **execution.extras}}


def _memory_context(shown: Shown) -> JsonObject:
    thread = shown.execution.thread
    # Every correction in force is listed, so that each can be undone.
    facts, latest = known_facts(thread), thread.corrections.order_by("-pk").values("pk")[:_FACTS_LISTED]
    return {
        "facts": facts[:_FACTS_LISTED],
        "more_facts": max(len(facts) - _FACTS_LISTED, 0),
        "corrections": list(thread.corrections.filter(Q(undone_revision=None) | Q(pk__in=latest)).order_by("-pk")),
    }


def _conversation_context(shown: Shown) -> JsonObject:
    thread, turn = shown.execution.thread, shown.execution.turn
    recent = thread.executions.filter(turn__lte=turn).defer("memo", "extras").order_by("-turn")[:_TURNS_IN_CHAT]
    in_force = thread.corrections.filter(target="message", undone_revision=None).order_by("pk")
    changes = {(change.turn, change.role): change for change in in_force}
    chat = [
        {"execution": execution, "message": message, "correction": changes.get((execution.turn, message.role))}
        for execution in list(recent)[::-1]
        for message in execution.messages
    ]
    return {"chat": chat, "earlier_turn": max(turn - _TURNS_IN_CHAT, 0)}


PANELS = {
    "sentToAgent": Panel(
        "threads/panels/sent.html", gettext_noop("What the agent was sent"), _sent_state, sent_context
    ),
    "slm": Panel("summaries/panel.html", gettext_noop("The summary"), _slm_state, _slm_context),
    "tools": Panel("threads/panels/tools.html", gettext_noop("The tool calls"), _tools_state, _tools_context),
    "io": Panel("threads/panels/io.html", gettext_noop("The message and the reply"), _io_state, _io_context),
    "save": Panel("threads/panels/save.html", gettext_noop("Whether the turn was stored"), _save_state),
    "memory": Panel(
        "threads/panels/memory.html", gettext_noop("Facts and corrections"), _memory_state, _memory_context
    ),
    "conversation": Panel(
        "threads/panels/conversation.html",
        gettext_noop("The messages so far"),
        _conversation_state,
        _conversation_context,
    ),
}
