"""The executions and threads that match a set of filters. The API, the dashboard and exports share it."""

from typing import Any, get_args

from django.db.models import Exists, OuterRef, Q, QuerySet

from memory.engine.requests.filters import Filters
from memory.engine.snapshot import Status
from memory.models.contacts import Contact
from memory.models.executions import Execution, Tag
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.reports.lookup import executions_holding, threads_named

_FEW = 500


def filter_executions(project: Project, filters: Filters) -> QuerySet[Execution]:
    conditions = _execution_conditions(project, filters)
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
    """A thread matches when it has an execution that does."""
    conditions = []
    if named := _thread_conditions(filters):
        conditions.append(_among(Thread.objects.filter(*named), project, "pk", "pk"))
    if of_executions := _execution_conditions(project, filters):
        executions = Execution.objects.filter(*of_executions)
        if all(isinstance(condition.children[0], Exists) for condition in of_executions):
            # Already known to be many. A lone filter asks its own table once a thread, not once an execution.
            rows = _marks(filters)[0] if len(of_executions) == 1 else executions
            conditions.append(Q(Exists(rows.filter(thread=OuterRef("pk")))))
        else:
            conditions.append(_among(executions, project, "thread", "pk", narrowed=_is_narrow(of_executions)))
    if filters.since:
        conditions.append(Q(last_active_at__gte=filters.since))
    if filters.contact_id:
        person = _person(project, filters.contact_id)
        spoke_in = Execution.objects.filter(contact__in=person).values_list("thread", flat=True).distinct()
        owned = Thread.objects.filter(contact__in=person).values_list("pk", flat=True)
        conditions.append(Q(pk__in=[*spoke_in, *owned]))
    if filters.q:
        holding = Execution.objects.filter(executions_holding(project, filters.q)).values_list("thread", flat=True)
        conditions.append(Q(pk__in=[*(thread.pk for thread in threads_named(project, filters.q)), *holding]))
    return _in_project(Thread.objects.filter(*conditions), project, narrowed=_is_narrow(conditions))


def _thread_conditions(filters: Filters) -> list[Q]:
    if filters.thread:
        return [Q(key=filters.thread.key)]
    given = {"external_id": filters.thread_id, "namespace": filters.namespace}
    return [Q(**{field: value}) for field, value in given.items() if value]


def _execution_conditions(project: Project, filters: Filters) -> list[Q]:
    own = {
        "workflow_id": filters.workflow_id,
        "save_status": filters.save_status,
        "intent": filters.intent,
        "rating": filters.rating,
        "at__gte": filters.since,
        "at__lt": filters.until,
    }
    conditions = [Q(**{field: value}) for field, value in own.items() if value]
    if filters.run_id:
        of_run = Execution.objects.filter(run_id=filters.run_id).values_list("pk", "project")
        few = list(of_run[:_FEW])
        ours = [pk for pk, project_pk in few if project_pk == project.pk]
        conditions.append(Q(pk__in=ours) if len(few) < _FEW else Q(run_id=filters.run_id))
    return conditions + [_among(rows, project, "execution", "pk") for rows in _marks(filters)]


def _marks(filters: Filters) -> list[QuerySet[Any]]:
    """For each filter on what hangs from an execution, the rows that meet it."""
    marks: list[QuerySet[Any]] = []
    if filters.tag:
        marks.append(Tag.objects.filter(name=filters.tag))
    if filters.finding or filters.finding_statuses:
        wanted = Q() if filters.finding in ("", "any") else Q(code=filters.finding)
        if statuses := filters.finding_statuses or ([Finding.Status.OPEN] if filters.finding == "any" else []):
            wanted &= Q(status__in=statuses)
        marks.append(Finding.objects.filter(wanted))
    if filters.tool or filters.tool_status:
        # The index has the status before the name, so every status is named when none is asked for.
        calls = ToolEvent.objects.filter(status__in=[filters.tool_status] if filters.tool_status else get_args(Status))
        marks.append(calls.filter(name=filters.tool) if filters.tool else calls)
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
