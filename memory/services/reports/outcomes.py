"""Changing a project's outcomes, prices and what its client sees."""

import secrets
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from memory.engine.agents.report_settings import MAX_OUTCOMES, Outcome, ReportSettings, report_settings
from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, fold, gettext_noop
from memory.models.projects import Project
from memory.models.tool_events import latest_calls
from memory.services.agents.pricing import REPRICE_JOB
from memory.services.jobs.queue import enqueue
from memory.services.projects.audit import audit_settings
from memory.services.store.transactions import write_transaction

_TURNS_LOOKED_AT = 5000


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
    _change(project, lambda settings: replace(settings, shows=tuple(shows)), actor)


def set_price(*, project: Project, model: str, price: tuple[float, float] | None, actor: str) -> None:
    def change(settings: ReportSettings) -> ReportSettings:
        enqueue(REPRICE_JOB, project=project)
        return replace(settings, prices={name: one for name, one in (settings.prices | {model: price}).items() if one})

    _change(project, change, actor)


def recent_actions(project: Project) -> list[str]:
    """The tools that an outcome could count."""
    calls = latest_calls(project.pk, _TURNS_LOOKED_AT).filter(status="success")
    return sorted({name for name, kind in calls.values_list("name", "kind") if kind == "side_effect"})


def _change(project: Project, change: Callable[[ReportSettings], ReportSettings], actor: str) -> None:
    with write_transaction():
        stored = Project.objects.select_for_update(no_key=True).values_list("report", flat=True).get(pk=project.pk)
        before = report_settings(stored)
        after = change(before)
        project.report = msgspec.to_builtins(after)
        project.save(update_fields=["report"])
        action = gettext_noop("Changed the report's settings: %(names)s")
        audit_settings(project, actor, action, _flat(before), _flat(after))


def _flat(settings: ReportSettings) -> JsonObject:
    return {
        "outcomes": [f"{outcome.name} ({', '.join(outcome.tools)})" for outcome in settings.outcomes],
        "prices": [f"{model} ({price[0]:g} / {price[1]:g})" for model, price in settings.prices.items()],
        "currency": settings.currency,
        "rate": settings.rate,
        "showsCost": settings.shows_cost,
        "shows": settings.shows,
    }
