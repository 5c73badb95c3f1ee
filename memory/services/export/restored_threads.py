"""Restoring one thread, record by record."""

import uuid
from collections import Counter
from dataclasses import replace

import msgspec
from django.db.models import F, Q

from memory.engine.requests.names import MAX_NAME_CHARS, ThreadName
from memory.engine.snapshot import CallMemo, Role, TurnMemo
from memory.engine.values import JsonObject
from memory.models.agents import AgentVersion
from memory.models.corrections import Correction
from memory.models.executions import Execution, Load, Tag
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.export.restored_people import People
from memory.services.export.rows import copy_columns, read_row
from memory.services.findings.recording import finding_json
from memory.services.summaries.finished import watch_for_quiet
from memory.services.threads.locking import find_thread, lock_thread_by_id
from memory.services.threads.snapshots import Moment
from memory.services.threads.writer import ThreadWriter


class RestoredThread:
    """Call it inside a write transaction."""

    def __init__(self, project: Project, people: People, counts: Counter[str]) -> None:
        self._project, self._people, self._counts = project, people, counts
        self._namesakes_passed = 0
        self._grown: set[int] = set()

    def add(self, record: JsonObject) -> None:
        stored = record["restore"]
        execution, is_new = self._read_execution(record) if record["type"] == "execution" else (None, False)
        thread_pk = execution.thread_id if execution and not is_new else self._place(stored["thread"], execution)
        with lock_thread_by_id(thread_pk) as writer:
            if execution is None or is_new or execution.turn == writer.thread.last_turn:
                self._catch_up(writer.thread, stored["thread"])
            if execution and is_new:
                execution.thread, execution.contact = writer.thread, self._people.add(stored["contact"])
                _insert(writer, execution, record)
                self._grown.add(thread_pk)
            self._add_belongings(writer, execution, stored)

    def finish_batch(self) -> None:
        for thread in Thread.objects.filter(pk__in=self._grown, last_turn__gte=F("conversation_start")):
            # A filtered export may leave out the conversation that the next message joins.
            started = {"started_at": thread.last_active_at}
            thread.conversations.get_or_create(first_turn=thread.conversation_start, defaults=started)

    def finish(self) -> None:
        for thread_pk in self._grown:
            with lock_thread_by_id(thread_pk) as writer:
                watch_for_quiet(writer.thread, use_model=False)

    def _read_execution(self, record: JsonObject) -> tuple[Execution, bool]:
        """The execution, and whether it has yet to be stored."""
        stored = record["restore"]
        words = {"input": record["input"] or "", "output": record["output"] or ""}
        extras = {"extras": {name: record[name] for name in stored["extras"]}}
        execution = read_row(Execution, stored["execution"] | words | extras, project=self._project)
        known = self._identify(execution)
        if known and (known.is_saved or not execution.is_saved):
            self._counts["skipped"] += 1
            return known, False
        if known:
            with lock_thread_by_id(known.thread_id) as writer:
                writer.delete_turns(Q(pk=known.pk), 1)
        self._counts["imported"] += 1
        return execution, True

    def _add_belongings(self, writer: ThreadWriter, execution: Execution | None, stored: JsonObject) -> None:
        for given in stored["conversations"]:
            conversation = _add_conversation(writer, given)
            if execution:
                writer.tag_turns(conversation, only=execution.turn)
        for summary in stored["summaries"]:
            _add_summary(writer, summary)
        for correction in sorted(stored["corrections"], key=lambda correction: correction["sequence"]):
            _add_correction(writer.thread, correction)
        for given in stored.get("received", ()):
            message = read_row(ReceivedMessage, given, thread=writer.thread, execution=execution)
            message.contact_id = self._people.named(given["contactId"])
            ReceivedMessage.objects.bulk_create([message], ignore_conflicts=True)
        for fact in stored["profileFacts"]:
            links = {"thread_id": writer.thread.pk, "execution_id": execution.pk if execution else None}
            self._people.add_profile_fact(fact, contact_id=self._people.named(fact["contactId"]), **links)

    def _identify(self, execution: Execution) -> Execution | None:
        """The project's copy of it, if any. Where another project holds its id, it takes one derived from that."""
        derived = uuid.uuid5(execution.public_id, self._project.slug)
        holders = list(Execution.objects.filter(public_id__in=[execution.public_id, derived]))
        known = next((holder for holder in holders if holder.project_id == self._project.pk), None)
        execution.public_id = known.public_id if known else derived if holders else execution.public_id
        return known

    def _place(self, stored: JsonObject, execution: Execution | None) -> int:
        """The thread that the record came from, or else a new one. If its name is taken, in a namespace of its own."""
        given = read_row(Thread, stored, project=self._project)
        name = ThreadName(
            given.external_id, given.scope, given.namespace, given.workflow_id, given.node_id, given.run_id
        )
        if execution and execution.turn > given.last_turn:
            raise ValueError("a turn is past its thread's last")
        while True:
            free_name = _set_aside(name, self._namesakes_passed)
            thread = find_thread(self._project, free_name)
            if thread is None:
                given.key, given.namespace = free_name.key, free_name.namespace
                given.contact = self._people.add(stored["contact"])
                given.save()
                self._counts.update(threads=1, setAside=min(self._namesakes_passed, 1))
                return given.pk
            taken = execution and thread.executions.filter(turn=execution.turn).exists()
            if thread.created_at == given.created_at and not taken:
                return thread.pk
            self._namesakes_passed += 1

    def _catch_up(self, thread: Thread, stored: JsonObject) -> None:
        """Takes the file's state of the thread, unless this server's has gone further."""
        given = read_row(Thread, stored | {"key": thread.key, "namespace": thread.namespace})
        ours, theirs = (thread.revision, thread.last_turn), (given.revision, given.last_turn)
        is_ahead = given.revision >= thread.revision and given.last_turn >= thread.last_turn
        if is_ahead and (theirs > ours or (given.preview and given.preview != thread.preview)):
            copy_columns(given, thread)
            if thread.contact_id is None:
                thread.contact = self._people.add(stored["contact"])


def _set_aside(name: ThreadName, attempt: int) -> ThreadName:
    if attempt == 0:
        return name
    return replace(name, namespace=f"{name.namespace[: MAX_NAME_CHARS - 20]} imported {attempt}".strip())


def _insert(writer: ThreadWriter, execution: Execution, record: JsonObject) -> None:
    stored = record["restore"]
    # Loads trust these shapes, and anyone can sign a file.
    msgspec.convert(execution.memo, TurnMemo)
    msgspec.convert(execution.message_list, list[tuple[Role, str]])
    if not execution.run_url.startswith(("http://", "https://")):
        execution.run_url = ""
    load = None
    if stored["load"]:
        load = read_row(Load, stored["load"] | {"manifest": dict(record["manifest"])})
        load.context = msgspec.convert(record["context"], str)
        msgspec.convert([load.moment, load.visual, load.settings], tuple[Moment, dict[str, JsonObject], JsonObject])
    if stored.get("agentVersion"):
        given = read_row(AgentVersion, stored["agentVersion"], project_id=execution.project_id)
        AgentVersion.objects.bulk_create([given], ignore_conflicts=True)
        execution.agent_version = AgentVersion.objects.get(
            project=given.project_id, name=given.name, version=given.version
        )
    writer.add_turn(execution, load)
    links = {"project_id": execution.project_id, "thread_id": execution.thread_id, "execution": execution}
    events = [
        read_row(ToolEvent, event | {"input": call["input"], "output": call["output"]}, **links)
        for event, call in zip(stored["toolEvents"], record["toolCalls"], strict=True)
    ]
    msgspec.convert([(event.memo, event.evidence) for event in events], list[tuple[CallMemo, str]])
    ToolEvent.objects.bulk_create(events)
    findings = [read_row(Finding, finding, **links) for finding in stored["findings"]]
    for finding in findings:
        finding_json(finding)  # One that cannot be put into words would break every list that holds it.
    Finding.objects.bulk_create(findings)
    entries = [{"turn": execution.turn, "position": position, "value": value} for position, value in stored["indexed"]]
    FactEntry.objects.bulk_create(read_row(FactEntry, entry, **links) for entry in entries)
    Tag.objects.bulk_create(
        Tag.on(execution.pk, writer.thread, read_row(Tag, {"name": name}).name) for name in execution.tags
    )


def _add_conversation(writer: ThreadWriter, stored: JsonObject) -> Conversation:
    thread = writer.thread
    given = read_row(Conversation, stored, thread=thread)
    for name in given.tags:
        read_row(Tag, {"name": name})  # Refuses what the column could not hold.
    for known in thread.conversations.filter(first_turn=given.first_turn):
        # Only if the thread here has closed it too: this server may have gone on with it.
        if given.last_turn and not known.last_turn and given.last_turn < thread.conversation_start:
            copy_columns(given, known)
            known.save()
            writer.tag_turns(known)
        return known
    given.save()
    return given


def _add_summary(writer: ThreadWriter, stored: JsonObject) -> None:
    thread = writer.thread
    conversation = stored["conversation"] and _add_conversation(writer, stored["conversation"])
    given = read_row(Summary, stored, thread=thread, conversation=conversation)
    same = thread.summaries.filter(revision=given.revision, created_at=given.created_at)
    if not same.exists():
        given.save()
    elif given.withdrawn_revision:
        same.filter(withdrawn_revision=None).update(withdrawn_revision=given.withdrawn_revision)


def _add_correction(thread: Thread, stored: JsonObject) -> None:
    given = read_row(Correction, stored, thread=thread)
    known = thread.corrections.filter(revision=given.revision, made_at=given.made_at).first()
    if known is None:
        given.save()
    elif given.undone_revision and not known.undone_revision:
        copy_columns(given, known)
        known.save()
