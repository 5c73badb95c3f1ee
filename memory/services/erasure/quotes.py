"""What the turns that stay have quoted of those that go: in stored contexts, recorded prompts and findings."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

import msgspec
from django.db.models import Q, QuerySet

from memory.engine.privacy import ERASED
from memory.engine.privacy.quotes import context_without, entries_without, profile_without, without_carried
from memory.engine.snapshot import CARRIED
from memory.engine.values import Json, JsonObject, compact
from memory.models.audit import AuditEvent
from memory.models.contacts import Contact, ProfileFact
from memory.models.context_chains import rewrite_context
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.services.erasure.deleting import change_each
from memory.services.threads.locking import unless_erased
from memory.services.threads.writer import ThreadWriter

# A profile's keys, each with the values that are to be blanked.
LostProfile = dict[str, list[Json]]
_REAL_TURNS = range(CARRIED + 1, 2**31)


def remove_quotes(executions: QuerySet[Execution], thread_pk: int, staying: Collection[int]) -> None:
    """`executions` are of one thread, and may have been sent a turn that is not among `staying`."""
    change_each(thread_pk, executions.order_by("turn").values_list("pk", flat=True), partial(_unquote, staying))


def lost_profile(going: QuerySet[ProfileFact], staying: QuerySet[ProfileFact]) -> LostProfile:
    """A value that was also given where nothing is deleted is not lost."""
    held = {(key, compact(value)) for key, value in staying.values_list("key", "value")}
    lost: LostProfile = defaultdict(list)
    for key, value in going.values_list("key", "value"):
        if value is not None and (key, compact(value)) not in held and value not in lost[key]:
            lost[key].append(value)
    return dict(lost)


def blank_profile_copies(lost: LostProfile, sent_to: Q) -> None:
    """A profile is sent with every load. The stored contexts of these executions lose the values."""
    by_thread = defaultdict(list)
    loaded = Execution.objects.filter(sent_to, loaded_at__isnull=False).order_by("turn")
    for thread_pk, pk in loaded.values_list("thread", "pk") if lost else ():
        by_thread[thread_pk].append(pk)
    for thread_pk, pks in by_thread.items():
        with unless_erased():
            change_each(thread_pk, pks, partial(_blank_profile, lost))


def drop_carried_actions(sent_to: Q) -> None:
    """What was still open in a deleted turn was carried into the contexts of the person's later conversations."""
    for thread_pk, pk, moment in Load.objects.filter(execution__in=Execution.objects.filter(sent_to)).values_list(
        "execution__thread", "pk", "moment"
    ):
        if any(call["turn"] == CARRIED for call in moment["outside"].get("open_calls", ())):
            with unless_erased():
                change_each(thread_pk, [pk], _drop_carried)


def ever_linked(project_pk: int, contact_pks: Collection[int]) -> list[int]:
    """These contacts and the ids linked to them, now or before an unlinking, which only the audit log remembers."""
    people = set(contact_pks)
    if not people:
        return []
    logged = AuditEvent.objects.filter(project=project_pk, area=AuditEvent.Area.CONTACT)
    links = [{said["contact"], said["other"]} for said in logged.values_list("details", flat=True) if "other" in said]
    aliases = Contact.objects.filter(project=project_pk).exclude(linked_to=None).values_list("pk", "linked_to")
    links += map(set, aliases)
    while joining := [link for link in links if link & people and link - people]:
        people = people.union(*joining)
    return list(people)


def _unquote(staying: Collection[int], writer: ThreadWriter, execution_pk: int) -> None:
    for load in Load.objects.filter(pk=execution_pk):
        visual = entries_without(load.visual, staying)
        visual["slm"] |= {"preview": visual["slm"]["preview"] and ERASED, "error": None}
        records = {name: entries_without(getattr(load, name), staying) for name in ("moment", "manifest")}
        _rewrite(load, context_without(msgspec.json.decode(load.context), staying), visual=visual, **records)
    _drop_recorded_prompt(execution_pk)
    for finding in Finding.objects.filter(execution=execution_pk):
        cites_gone_turn = entries_without(finding.evidence, staying) != finding.evidence
        if cites_gone_turn or finding.code.startswith("summary_") or finding.source == Finding.Source.MODEL:
            writer.change_findings(finding.execution, withdraw=[finding])


def _blank_profile(lost: LostProfile, _writer: ThreadWriter, execution_pk: int) -> None:
    for load in Load.objects.filter(pk=execution_pk):
        outside, memory = load.moment["outside"], load.visual["memory"]
        profile = profile_without(outside["profile"], lost)
        if not (keys := [key for key, value in profile.items() if value != outside["profile"][key]]):
            return
        # By key, since a context may hold a shortened form of the value.
        context = msgspec.json.decode(load.context)
        for shown in (context.get("profileFacts"), memory["profile"]):
            if isinstance(shown, dict):
                shown.update({key: ERASED for key in keys if key in shown})
        outside["profile"] = profile
        load.save(update_fields=["moment", "visual"])
        _rewrite(load, context)
        _drop_recorded_prompt(execution_pk)


def _drop_carried(_writer: ThreadWriter, execution_pk: int) -> None:
    for load in Load.objects.filter(pk=execution_pk):
        context = without_carried(msgspec.json.decode(load.context))
        records = {name: entries_without(getattr(load, name), _REAL_TURNS) for name in ("moment", "visual", "manifest")}
        _rewrite(load, context, **records)
        _drop_recorded_prompt(execution_pk)


def _rewrite(load: Load, context: JsonObject, **records: Json) -> None:
    if context != msgspec.json.decode(load.context):
        rewrite_context(load.pk, compact(context))
    if changed := {name: value for name, value in records.items() if value != getattr(load, name)}:
        Load.objects.filter(pk=load.pk).update(**changed)


def _drop_recorded_prompt(execution_pk: int) -> None:
    """The prompt that n8n recorded has the context inside it."""
    for execution in Execution.objects.filter(pk=execution_pk).only("extras"):
        if execution.extras.pop("recordedPrompt", None) is not None:
            execution.save(update_fields=["extras"])
