"""Changing a project's outcomes, prices and what its client sees."""

import secrets
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from memory.engine.agents.report_settings import MAX_OUTCOMES, Outcome, ReportSettings, report_settings
from memory.engine.errors import Refusal
from memory.engine.values import fold, gettext_noop
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.services.agents.pricing import REPRICE_JOB
from memory.services.jobs.queue import enqueue
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction

_CALLS_LOOKED_AT = 5000


def save_outcome(*, project: Project, name: str, tools: Sequence[str], actor: str, outcome_id: str = "") -> Outcome:
    outcome = Outcome(outcome_id or secrets.token_hex(4), name.strip(), tuple(dict.fromkeys(tools)))
    if not 0 < len(outcome.name) <= 100:
        raise Refusal(gettext_noop("Give the outcome a name of up to 100 characters."), field="name")
    if not 0 < len(outcome.tools) <= 50:
        raise Refusal(gettext_noop("Choose from 1 to 50 tools whose calls it counts."), field="tools")

    def add(settings: ReportSettings) -> ReportSettings:
        outcomes = {one.id: one for one in settings.outcomes} | {outcome.id: outcome}
        if len({fold(one.name) for one in outcomes.values()}) < len(outcomes):
            raise Refusal(gettext_noop("An outcome already has this name."), code="duplicate", field="name", status=409)
        if len(outcomes) > MAX_OUTCOMES:
            raise Refusal(gettext_noop("The project has as many outcomes as it may. Delete one first."), status=409)
        return replace(settings, outcomes=tuple(outcomes.values()))

    _change(project, add, actor)
    return outcome


def delete_outcome(*, project: Project, outcome_id: str, actor: str) -> None:
    def remove(settings: ReportSettings) -> ReportSettings:
        staying = tuple(one for one in settings.outcomes if outcome_id not in (one.id, one.name))
        if staying == settings.outcomes:
            raise Refusal("This project has no such outcome.", code="not_found", field="id", status=404)
        return replace(settings, outcomes=staying)

    _change(project, remove, actor)


def set_cost_display(*, project: Project, currency: str, rate: float, shows_cost: bool, actor: str) -> None:
    _change(project, lambda settings: replace(settings, currency=currency, rate=rate, shows_cost=shows_cost), actor)


def set_shown_to_clients(*, project: Project, shows: Sequence[str], actor: str) -> None:
    with write_transaction():
        _store(project, lambda settings: replace(settings, shows=tuple(shows)))
        action = gettext_noop("Set what clients see of each turn: %(parts)s")
        audit(project, actor, Area.SETTINGS, action, parts=", ".join(shows) or "–")


def set_price(*, project: Project, model: str, price: tuple[float, float] | None, actor: str) -> None:
    def change(settings: ReportSettings) -> ReportSettings:
        enqueue(REPRICE_JOB, project=project)
        return replace(settings, prices={name: one for name, one in (settings.prices | {model: price}).items() if one})

    _change(project, change, actor)


def recent_actions(project: Project) -> list[str]:
    """The tools that an outcome could count."""
    calls = ToolEvent.objects.filter(project=project, status="success").order_by("-execution")
    return sorted(
        {name for name, kind in calls.values_list("name", "kind")[:_CALLS_LOOKED_AT] if kind == "side_effect"}
    )


def _change(project: Project, change: Callable[[ReportSettings], ReportSettings], actor: str) -> None:
    with write_transaction():
        _store(project, change)
        audit(project, actor, Area.SETTINGS, gettext_noop("Changed the report's outcomes, prices or currency"))


def _store(project: Project, change: Callable[[ReportSettings], ReportSettings]) -> None:
    stored = Project.objects.select_for_update(no_key=True).values_list("report", flat=True).get(pk=project.pk)
    project.report = msgspec.to_builtins(change(report_settings(stored)))
    project.save(update_fields=["report"])
