"""The copies that erased data has left in rows that stay."""

import re
from collections.abc import Collection
from itertools import groupby
from operator import itemgetter

import msgspec
from django.db.models import Q

from memory.engine.privacy import ERASED
from memory.engine.values import Json, JsonObject, compact
from memory.models.audit import AuditEvent
from memory.models.contacts import Contact, ProfileFact
from memory.models.context_chains import rewrite_context
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.refusals import RefusedRequest
from memory.services.erasure.deleting import BATCH
from memory.services.store.transactions import write_transaction
from memory.services.summaries.active import queue_rewrite
from memory.services.summaries.finished import queue_conversation_summary, watch_for_quiet
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.writer import ThreadWriter


def delete_refusals(project: Project, thread_ids: Collection[str], contact_ids: Collection[str]) -> int:
    """Where a refused request's ids could not be read, its body is searched for them."""
    names = {*thread_ids, *contact_ids} - {""}
    if not names:
        return 0
    spellings = {spelling for name in names for spelling in (name, compact(name)[1:-1])}
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)")
    rows = project.refused_requests.values_list("pk", "thread_external_id", "contact_external_id", "body")
    ids = [
        pk
        for pk, thread_id, contact_id, body in rows.iterator()
        if (thread_id and thread_id in thread_ids)
        or (contact_id and contact_id in contact_ids)
        or (not thread_id and mention.search(body))
    ]
    with write_transaction():
        return RefusedRequest.objects.filter(pk__in=ids).delete()[0]


def blank_profile_copies(project_pk: int, thread_pks: list[int], contact_pks: list[int]) -> None:
    """A profile is sent to each of a person's threads. The stored contexts that stay lose the erased values."""
    going = Q(thread__in=thread_pks) | Q(contact__in=contact_pks)
    facts = list(ProfileFact.objects.filter(going).exclude(contact=None).values_list("contact", "key", "value"))
    if not facts:
        return
    people = _ever_linked(project_pk, {contact_pk for contact_pk, _, _ in facts})
    # A value that was also given elsewhere is not the erased thread's to take away.
    staying = ProfileFact.objects.filter(contact__in=people).exclude(going)
    erased = {(key, compact(value)) for _, key, value in facts} - {(fact.key, compact(fact.value)) for fact in staying}
    loaded = Execution.objects.filter(contact__in=people, loaded_at__isnull=False).exclude(going)
    found = list(loaded.order_by("thread_id", "turn").values_list("thread", "pk")) if erased else []
    for thread_pk, rows in groupby(found, key=itemgetter(0)):
        ids = [pk for _, pk in rows]
        for start in range(0, len(ids), BATCH):
            with unless_erased(), lock_thread_by_id(thread_pk):
                for load in Load.objects.filter(pk__in=ids[start : start + BATCH]):
                    _blank(load, erased)


def clear_group(thread_pk: int, first_turn: int) -> None:
    """After one member's turns have gone: every later context, summary and citation may have quoted them."""
    with unless_erased():
        with lock_thread_by_id(thread_pk) as writer:
            thread = writer.thread
            # A job in flight finds its row gone, and stores nothing.
            for rows in (thread.jobs, thread.summary_requests, thread.summaries.filter(covers_turn__gte=first_turn)):
                rows.all().delete()
            turns = set(thread.executions.values_list("turn", flat=True))
            thread.corrections.filter(turn__gt=0).exclude(turn__in=thread.executions.values("turn")).delete()
            thread.summary_error, thread.refusal, thread.person_name = "", "", ""
            queue_rewrite(writer)
            watch_for_quiet(thread, use_model=False)
            for conversation in thread.conversations.filter(last_turn__gte=first_turn):
                queue_conversation_summary(thread, conversation.pk, use_model=False)
        later = sorted(turn for turn in turns if turn > first_turn)
        for start in range(0, len(later), BATCH):
            with lock_thread_by_id(thread_pk) as writer:
                _clear_turns(writer, later[start : start + BATCH], turns)


def _ever_linked(project_pk: int, contact_pks: set[int]) -> set[int]:
    """These contacts and the ids linked to them, now or before an unlinking, which only the audit log remembers."""
    logged = AuditEvent.objects.filter(project=project_pk, area=AuditEvent.Area.CONTACT).values_list(
        "details", flat=True
    )
    links = [{details["contact"], details["other"]} for details in logged if "other" in details]
    aliases = Contact.objects.filter(project=project_pk).exclude(linked_to=None).values_list("pk", "linked_to")
    links += map(set, aliases)
    while joining := [link for link in links if link & contact_pks and link - contact_pks]:
        contact_pks = contact_pks.union(*joining)
    return contact_pks


def _clear_turns(writer: ThreadWriter, turns: list[int], remaining: set[int]) -> None:
    executions = writer.thread.executions.filter(turn__in=turns)
    Load.objects.filter(execution__in=executions).delete()
    for execution in executions.only("thread", "extras"):
        _drop_recorded_prompt(execution)
    for finding in Finding.objects.filter(execution__in=executions):
        cited = {item["turn"] for item in finding.evidence if item.get("turn")}
        if cited - remaining or finding.code.startswith("summary_") or finding.source == Finding.Source.MODEL:
            writer.change_findings(finding.execution, withdraw=[finding])


def _blank(load: Load, erased: set[tuple[str, str]]) -> None:
    profile = load.moment["outside"]["profile"]
    keys = {key for key, value in profile.items() if (key, compact(value)) in erased}
    if not keys:
        return
    # Raw keeps the bytes of every other block.
    context: dict[str, Json] = msgspec.json.decode(load.context, type=dict[str, msgspec.Raw])
    if "profileFacts" in context:
        context["profileFacts"] = _blanked(msgspec.json.decode(context["profileFacts"]), keys)
    rewrite_context(load.pk, compact(context))
    load.moment["outside"]["profile"] = _blanked(profile, keys)
    load.visual["memory"]["profile"] = _blanked(load.visual["memory"]["profile"], keys)
    load.save(update_fields=["moment", "visual"])
    _drop_recorded_prompt(load.execution)


def _blanked(profile: JsonObject, keys: set[str]) -> JsonObject:
    return {key: ERASED if key in keys else value for key, value in profile.items()}


def _drop_recorded_prompt(execution: Execution) -> None:
    """The prompt that n8n recorded has the context inside it."""
    if execution.extras.pop("recordedPrompt", None) is not None:
        execution.save(update_fields=["extras"])
