"""What the search box finds: threads by name, and executions by an id or by words."""

from collections.abc import Sequence

from django.db.models import Q, Value
from django.db.models.functions import Greatest

from memory.engine.requests.readers import read_uuid
from memory.engine.values import fold
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry
from memory.services.search.words import executions_matching

MATCHES = 500
# Part of a name cannot be indexed, so it is looked for among this many of the latest threads.
_RECENT_THREADS = 1000


def threads_named(project: Project, text: str) -> list[Thread]:
    """Threads whose id or contact starts with the text, and recent ones that hold it anywhere in a name."""
    threads = Thread.objects.filter(project=project)
    # A range can use the index. Which ending sorts last depends on the database's collation.
    beyond = Greatest(Value(text + "\uffff"), Value(text + "z" * 8))
    starts = {"external_id__gte": text, "external_id__lt": beyond, "external_id__startswith": text}
    contacts = list(Contact.objects.filter(project=project, **starts).values_list("pk", flat=True)[:MATCHES])
    ids = {*threads.filter(**starts).values_list("pk", flat=True)[:MATCHES]}
    ids.update(Thread.objects.filter(contact__in=contacts).values_list("pk", flat=True)[:MATCHES])
    names = ("pk", "external_id", "person_name", "contact__external_id", "workflow_id")
    wanted = fold(text)
    for pk, *labels in threads.order_by("-last_active_at", "-pk").values_list(*names)[:_RECENT_THREADS]:
        if any(label and wanted in fold(label) for label in labels):
            ids.add(pk)
    return list(Thread.objects.filter(pk__in=ids).select_related("contact").order_by("-last_active_at")[:MATCHES])


def executions_holding(project: Project, text: str, thread_pks: Sequence[int] = ()) -> Q:
    return Q(pk__in=[*executions_with_id(project, text), *executions_with_words(project, text, thread_pks)])


def executions_with_words(project: Project, text: str, thread_pks: Sequence[int] = ()) -> list[int]:
    matching = executions_matching(project, text, thread_pks=thread_pks, limit=MATCHES)
    return list(Execution.objects.filter(matching).values_list("pk", flat=True))


def executions_with_id(project: Project, text: str) -> list[int]:
    """By a fact's value, n8n's run id, the channel's message id, or the execution's own id."""
    facts = FactEntry.objects.filter(project=project, value=FactEntry.indexed(text)).order_by("-thread", "-turn")
    ids = list(facts.values_list("execution", flat=True)[:MATCHES])
    for field, value in (("run_id", text), ("message_id", text), ("public_id", read_uuid(text))):
        if value:
            found = Execution.objects.filter(**{field: value}).values_list("pk", "project")[:MATCHES]
            ids += [pk for pk, project_pk in found if project_pk == project.pk]
    return list(dict.fromkeys(ids))
