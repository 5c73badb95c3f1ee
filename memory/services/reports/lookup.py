"""What every search box finds: threads and contacts by name, and executions by an id, a code or words."""

from collections.abc import Callable, Sequence

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Greatest

from memory.engine.requests.readers import read_uuid
from memory.engine.search.keys import tag_key, typed_keys, word_keys
from memory.engine.values import fold
from memory.models.contacts import Contact
from memory.models.executions import Execution, Tag
from memory.models.lookup import LookupKey
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry
from memory.services.projects.masking import masker_for
from memory.services.search.words import executions_matching
from memory.services.threads import totals

MATCHES = 500
_MOST_WORDS = 6
# The middle of a word cannot be indexed, so it is looked for among this many of the latest threads.
_RECENT_THREADS = 1000


def threads_named(project: Project, text: str) -> list[Thread]:
    """By their id, their contact's, or the person's name, phone or email. The latest active come first.

    Every search starts here, so this is where the index catches up with the turns of the last few seconds.
    """
    totals.catch_up(project)
    ids = {*_named(project, text, "thread"), *_named(project, text, "execution__thread")}
    theirs = Thread.objects.filter(contact__in=_with_linked(_named(project, text, "contact")))
    ids.update(theirs.values_list("pk", flat=True)[:MATCHES])
    names = ("external_id", "person_name", "contact__external_id", "workflow_id")
    holds, unanswered = _test_for_part(project, text), []
    for pk, waiting_since, *labels in _recent(project).values_list("pk", "waiting_since", *names):
        unanswered += [pk] if waiting_since else []
        if any(map(holds, labels)):
            ids.add(pk)
    # No turn has these messages yet, so no index does.
    waiting = ReceivedMessage.objects.filter(execution=None, thread__in=unanswered)
    ids.update(pk for pk, words in waiting.values_list("thread", "text")[:_RECENT_THREADS] if holds(words))
    return list(Thread.objects.filter(pk__in=ids).select_related("contact").order_by("-last_active_at")[:MATCHES])


def threads_listed_as(project: Project, text: str) -> set[int]:
    """By the name or the id that a list shows, and by nothing that a client may not see."""
    totals.catch_up(project)
    holds, recent = _test_for_part(project, text), _recent(project).values_list("pk", "person_name", "external_id")
    return _named(project, text, "thread") | {pk for pk, *labels in recent if any(map(holds, labels))}


def contacts_named(project: Project, text: str) -> QuerySet[Contact]:
    # A group's name says nothing of whoever spoke in it first.
    ids = {thread.contact_id for thread in threads_named(project, text) if not thread.is_group}
    ids.update(_named(project, text, "contact"), _named(project, text, "execution__contact"))
    ids.update(Execution.objects.filter(pk__in=executions_with_id(project, text)).values_list("contact", flat=True))
    return Contact.objects.filter(pk__in=ids - {None})


def executions_holding(project: Project, text: str, thread_pks: Sequence[int] = ()) -> Q:
    return Q(pk__in=[*executions_with_id(project, text), *executions_with_words(project, text, thread_pks)])


def executions_with_words(project: Project, text: str, thread_pks: Sequence[int] = ()) -> list[int]:
    """In their messages, in a feedback comment, or as a tag."""
    matching = executions_matching(project, text, thread_pks=thread_pks, limit=MATCHES)
    values = _keys(project, LookupKey.Kind.VALUE)
    commented = _with_every(word_keys(text), lambda word: values.filter(key=word), "execution")
    tags = Tag.objects.filter(project=project, key=tag_key(text)).order_by("-execution")
    tagged = tags.values_list("execution", flat=True)[:MATCHES]
    return list(dict.fromkeys([*Execution.objects.filter(matching).values_list("pk", flat=True), *commented, *tagged]))


def executions_with_id(project: Project, text: str) -> list[int]:
    """By a fact or a code in a message, n8n's run id, the channel's message id, or the execution's own id."""
    keys, exact = typed_keys(text), text.removeprefix("#")
    facts = FactEntry.objects.filter(project=project, value__in={FactEntry.indexed(text), *keys})
    ids = list(facts.order_by("-thread", "-turn").values_list("execution", flat=True)[:MATCHES])
    # A single word of a comment is a key too, but it is no id.
    codes = _keys(project, LookupKey.Kind.VALUE).filter(
        key__in=[key for key in keys if "@" in text or not key.isalpha()]
    )
    ids += codes.order_by("-execution").values_list("execution", flat=True)[:MATCHES]
    for field, value in (("run_id", exact), ("message_id", text), ("public_id", read_uuid(text))):
        if value:
            found = Execution.objects.filter(**{field: value}).values_list("pk", "project")[:MATCHES]
            ids += [pk for pk, project_pk in found if project_pk == project.pk]
    return list(dict.fromkeys(ids))


def _recent(project: Project) -> QuerySet[Thread]:
    return project.threads.order_by("-last_active_at", "-pk")[:_RECENT_THREADS]


def _test_for_part(project: Project, text: str) -> Callable[[str | None], bool]:
    """A masked reader matches only what they are shown, or they could spell a phone out digit by digit."""
    wanted, masker = fold(text), masker_for(project) if project.is_read_masked else None
    return lambda whole: wanted in fold(whole or "") and (not masker or wanted in fold(masker.text(whole or "")))


def _named(project: Project, text: str, owner: str) -> set[int]:
    """Those with a key that starts with the whole text, or a key for each of its words. Masked, only whole keys."""
    names = _keys(project, LookupKey.Kind.NAME)

    def starting(start: str) -> QuerySet[LookupKey]:
        if project.is_read_masked:
            return names.filter(key=start)
        # A range can use the index. Which ending sorts last depends on the database's collation.
        beyond = Greatest(Value(start + "\uffff"), Value(start + "z" * 8))
        return names.filter(key__gte=start, key__lt=beyond, key__startswith=start)

    words = word_keys(text)
    searches = [[key] for key in typed_keys(text)] + ([words] if len(words) > 1 and "".join(words).isalpha() else [])
    return {pk for keys in searches for pk in _with_every(keys, starting, owner)}


def _with_every(keys: Sequence[str], matching: Callable[[str], QuerySet[LookupKey]], owner: str) -> list[int]:
    if not keys:
        return []
    longest, *others = sorted(keys, key=len, reverse=True)[:_MOST_WORDS]
    found = matching(longest).exclude(**{owner: None})
    for key in others:
        found = found.filter(**{f"{owner}__in": matching(key).values(owner)})
    return list(found.order_by(f"-{owner}").values_list(owner, flat=True).distinct()[:MATCHES])


def _keys(project: Project, kind: str) -> QuerySet[LookupKey]:
    return LookupKey.objects.filter(project=project, kind=kind)


def _with_linked(contact_pks: set[int]) -> QuerySet[Contact]:
    people = [contact.person_id for contact in Contact.objects.filter(pk__in=contact_pks).only("linked_to")]
    return Contact.objects.filter(Q(pk__in=people) | Q(linked_to__in=people))
