"""The executions and threads that match a set of filters. The API, the dashboard and exports share it."""

from typing import Any, NamedTuple, get_args

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.engine.requests.filters import ANY, Filters
from memory.engine.search.keys import tag_key
from memory.engine.snapshot import Status
from memory.models.contacts import Contact
from memory.models.executions import Execution, Tag
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.reports.labels import tools_spelt
from memory.services.reports.lookup import executions_holding, threads_named

MOST_COUNTED = 10_000
_FEW = 500


class Matches(NamedTuple):
    """None where the filters do not ask about them, or the turns are too many to count."""

    turns: int | None
    calls: int | None = None
    findings: int | None = None


def filter_executions(project: Project, filters: Filters) -> QuerySet[Execution]:
    conditions = [*_own_conditions(project, filters), *_period(project, filters)]
    conditions += [_among(rows, project, "execution", "pk") for rows in _marks(project, filters).values()]
    searched: list[int] = []
    if named := _thread_conditions(filters):
        threads = Thread.objects.filter(*named)
        conditions.append(_among(threads, project, "pk", "thread"))
        searched = list(threads.filter(project=project).values_list("pk", flat=True)[:_FEW]) if filters.q else []
    if filters.contact_id:
        person = _person(project, filters.contact_id)
        private = list(Thread.objects.filter(contact__in=person, is_group=False).values_list("pk", flat=True))
        conditions.append(Q(contact__in=person) | Q(thread__in=private))
    if filters.q:
        named_so = [thread.pk for thread in threads_named(project, filters.q)]
        conditions.append(Q(thread__in=named_so) | executions_holding(project, filters.q, searched))
    return _in_project(Execution.objects.filter(*conditions), project, narrowed=_is_narrow(conditions))


def filter_threads(project: Project, filters: Filters) -> QuerySet[Thread]:
    """A thread matches when each filter is met by one of its turns in the period, not always the same one."""
    turns = Execution.objects.filter(*_period(project, filters))
    conditions = [
        _among(turns.filter(condition), project, "thread", "pk", narrowed=_is_narrow([condition]))
        for condition in _own_conditions(project, filters)
    ]
    for rows in _marks(project, filters).values():
        conditions.append(_among(rows.filter(*_period(project, filters, "execution__at")), project, "thread", "pk"))
    if named := _thread_conditions(filters):
        conditions.append(_among(Thread.objects.filter(*named), project, "pk", "pk"))
    if filters.contact_id:
        person = _person(project, filters.contact_id)
        spoke_in = Execution.objects.filter(contact__in=person).values_list("thread", flat=True).distinct()
        owned = Thread.objects.filter(contact__in=person).values_list("pk", flat=True)
        conditions.append(Q(pk__in=[*spoke_in, *owned]))
    if filters.q:
        named_so = [thread.pk for thread in threads_named(project, filters.q)]
        holding = turns.filter(executions_holding(project, filters.q)).values_list("thread", flat=True)
        conditions.append(Q(pk__in=[*named_so, *holding]))
    threads = _in_project(Thread.objects.filter(*conditions), project, narrowed=_is_narrow(conditions))
    return threads.filter(active_in_period(project, filters))


def filter_findings(project: Project, filters: Filters) -> QuerySet[Finding]:
    findings = _marks(project, filters).get("findings", Finding.objects.all())
    return findings.filter(project=project, execution__in=filter_executions(project, filters))


def active_in_period(project: Project, filters: Filters) -> Q:
    """A condition on threads. Only one that went on after the period needs a look at its turns."""
    filters = filters.in_zone(project.zone)
    active = Q(last_active_at__gte=filters.since) if filters.since else Q()
    if filters.until:
        turns = Execution.objects.filter(*_period(project, filters), thread=OuterRef("pk"))
        active &= Q(last_active_at__lt=filters.until) | Q(Exists(turns))
    return active


def count_matches(project: Project, filters: Filters, executions: QuerySet[Execution]) -> Matches:
    """The turns of `filter_executions`, and the calls and findings in them that the filters name."""
    if (turns := count_some(executions)) is None:
        return Matches(None)
    marks = _marks(project, filters)
    named = (name for name in ("calls", "findings") if name in marks)
    return Matches(turns, **{name: marks[name].filter(execution__in=executions).count() for name in named})


def count_some(rows: QuerySet[Any]) -> int | None:
    """None past `MOST_COUNTED`, so that a list costs the same in a project of any size."""
    count = rows.order_by().values("pk")[: MOST_COUNTED + 1].count()
    return count if count <= MOST_COUNTED else None


def turn_counts(thread_pks: list[int]) -> dict[int, int]:
    """Erasure and retention leave a thread with fewer turns than its last turn's number."""
    return dict(Execution.objects.filter(thread__in=thread_pks).values_list("thread").annotate(Count("pk")))


def _thread_conditions(filters: Filters) -> list[Q]:
    states = {"waiting": [Q(waiting_since__isnull=False)], "attendant": [Q(attendant_until__gt=timezone.now())], "": []}
    given = {"external_id": filters.thread_id, "namespace": filters.namespace}
    named = (
        [Q(key=filters.thread.key)]
        if filters.thread
        else [Q(**{field: value}) for field, value in given.items() if value]
    )
    return named + states[filters.state]


def _period(project: Project, filters: Filters, column: str = "at") -> list[Q]:
    filters = filters.in_zone(project.zone)
    return [Q(**{f"{column}__{side}": at}) for side, at in (("gte", filters.since), ("lt", filters.until)) if at]


def _own_conditions(project: Project, filters: Filters) -> list[Q]:
    own = {"workflow_id": filters.workflow_id, "save_status": filters.save_status, "intent": filters.intent}
    conditions = [Q(**{field: value}) for field, value in own.items() if value]
    if filters.agent_version:
        conditions.append(Q(agent_version__version=filters.agent_version))
    if filters.gate:
        conditions.append(Q(was_stopped=True) if filters.gate == "withheld" else Q(handed_off=True))
    if filters.rating:
        conditions.append(Q(rating__isnull=False) if filters.rating == ANY else Q(rating=int(filters.rating)))
    if filters.run_id:
        of_run = Execution.objects.filter(run_id=filters.run_id).values_list("pk", "project")
        few = list(of_run[:_FEW])
        ours = [pk for pk, project_pk in few if project_pk == project.pk]
        conditions.append(Q(pk__in=ours) if len(few) < _FEW else Q(run_id=filters.run_id))
    return conditions


def _marks(project: Project, filters: Filters) -> dict[str, QuerySet[Any]]:
    """For each filter on what hangs from an execution, the rows that meet it."""
    marks: dict[str, QuerySet[Any]] = {}
    if filters.tag:
        marks["tags"] = Tag.objects.filter(key=tag_key(filters.tag))
    if filters.finding or filters.finding_statuses:
        wanted = Q() if filters.finding in ("", ANY) else Q(code=filters.finding)
        if statuses := filters.finding_statuses or ([Finding.Status.OPEN] if filters.finding == ANY else []):
            wanted &= Q(status__in=statuses)
        marks["findings"] = Finding.objects.filter(wanted)
    if filters.tool or filters.tool_status:
        # The index has the status before the name, so every status is named when none is asked for.
        any_status = filters.tool_status in ("", ANY)
        calls = ToolEvent.objects.filter(status__in=get_args(Status) if any_status else [filters.tool_status])
        marks["calls"] = calls.filter(name__in=tools_spelt(project, filters.tool)) if filters.tool else calls
    return marks


def _among(rows: QuerySet[Any], project: Project, their_field: str, own_field: str, *, narrowed: bool = False) -> Q:
    """Few matches are quickest by id. With many, walking the list in time order fills a page sooner."""
    ids = list(_in_project(rows, project, narrowed=narrowed).order_by().values_list(their_field, flat=True)[:_FEW])
    if len(ids) < _FEW:
        return Q(**{f"{own_field}__in": ids})
    # The outer row is in the project. Naming it here would have the planner search the whole project for each row.
    return Q(Exists(rows.filter(**{their_field: OuterRef(own_field)})))


def _is_narrow(conditions: list[Q]) -> bool:
    """Whether some condition lists ids, which were found within the project."""
    return any(isinstance(child, tuple) and child[0].endswith("__in") for q in conditions for child in q.children)


def _in_project(rows: QuerySet[Any], project: Project, *, narrowed: bool) -> QuerySet[Any]:
    # Naming the project again would tempt the planner to walk all of it in time order, looking for those ids.
    return rows if narrowed else rows.filter(project=project)


def _person(project: Project, contact_id: str) -> list[int]:
    contact = Contact.objects.filter(project=project, external_id=contact_id).first()
    return list(contact.same_person().values_list("pk", flat=True)) if contact else []
