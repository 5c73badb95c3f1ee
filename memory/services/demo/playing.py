"""Plays the sample conversations into a project of their own."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.requests.turns import read_load, read_save
from memory.engine.settings import Settings
from memory.engine.summaries.assignments import answered, may_ask_again
from memory.engine.values import JsonObject
from memory.models.keys import ApiKey
from memory.models.projects import Project
from memory.models.summaries import Summary
from memory.services.demo import clinic, salon, shop
from memory.services.demo.script import Story, Turn
from memory.services.findings.recording import mark_missing_saves
from memory.services.knowledge.collections import add_notes, ensure_collection
from memory.services.projects.audit import SERVER
from memory.services.reports.outcomes import save_outcome
from memory.services.store.transactions import write_transaction
from memory.services.summaries.material import active_assignment
from memory.services.summaries.versions import store_version
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.totals import count_executions
from memory.services.turns.closing import close_conversation
from memory.services.turns.feedback import rate_execution
from memory.services.turns.load import Loaded, load_context
from memory.services.turns.refusals import record_refusal
from memory.services.turns.save import save_turn

SLUG = "demo"
_BETWEEN_TURNS = timedelta(seconds=47)


@dataclass(frozen=True, slots=True)
class _Loaded:
    turn: Turn
    # What its save repeats.
    names: JsonObject
    at: datetime


def add_demo() -> Project:
    """Does nothing if the project exists. It is one transaction, so an interrupted start leaves no half of it."""
    with write_transaction():
        project, is_new = Project.objects.get_or_create(slug=SLUG, defaults={"name": "Demo"})
        if is_new:
            collection, _ = ensure_collection(project=project, name=salon.COLLECTION, actor=SERVER)
            add_notes(collection=collection, drafts=salon.NOTES, actor=SERVER)
            stories = sorted([*salon.stories(), *shop.stories()], key=lambda story: -story.hours_ago)
            for number, story in enumerate(stories):
                _play(project, story, first_run=8000 + 20 * number)
            clinic.play(project)
            save_outcome(
                project=project, name="Agendamentos", tools=["create_booking", "criar_agendamento"], actor=SERVER
            )
            _send_a_broken_load(project)
            mark_missing_saves()
            count_executions()
    return project


def _send_a_broken_load(project: Project) -> None:
    body = {"threadId": "wa-undefined", "input": "Oi, tem horário hoje?"}
    try:
        read_load(body)
    except Refusal as refusal:
        record_refusal(key=ApiKey(project=project, name="n8n"), route="load", refusal=refusal, raw=b"", body=body)


def _play(project: Project, story: Story, first_run: int) -> None:
    started = timezone.now() - timedelta(hours=story.hours_ago)
    late: list[_Loaded] = []
    for number, turn in enumerate(story.turns):
        at = started + number * _BETWEEN_TURNS
        names = {"threadId": story.thread, "contactId": story.thread, "runId": first_run + number, "input": turn.said}
        request = read_load(names | {"settings": story.settings, "collections": list(story.collections)})
        started_turn = load_context(project=project, request=request, now=at)
        assert isinstance(started_turn, Loaded)
        execution = started_turn.execution
        for loaded in late:
            _save(project, story, _Loaded(loaded.turn, loaded.names, at))
        loaded = _Loaded(turn, names | {"id": str(execution.public_id)}, at)
        late = [loaded] if turn.save == "late" else []
        if turn.save == "yes":
            _save(project, story, loaded)
    if story.closed_as:
        with lock_thread_by_id(execution.thread_id) as writer:
            close_conversation(writer, stage=story.closed_as)
            writer.thread.conversations.update(closed_at=at + _BETWEEN_TURNS)


def _save(project: Project, story: Story, loaded: _Loaded) -> None:
    turn = loaded.turn
    body = loaded.names | {"output": turn.reply, "error": turn.error, "tags": list(story.tags)}
    body |= {"profile": {"name": story.name}} | ({} if turn.calls is None else {"toolCalls": list(turn.calls)})
    now = loaded.at + timedelta(milliseconds=700 + 14 * len(turn.reply) + 900 * len(turn.calls or ()))
    request = read_save(body, max_calls=settings.MAX_TOOL_CALLS)
    # As an import, so that a sample never costs a call to the server's model.
    execution = save_turn(project=project, request=request, imported=True, now=now).execution
    if turn.rating:
        rate_execution(project, execution.public_id, turn.rating, turn.comment)
    with lock_thread_by_id(execution.thread_id) as writer:
        if assignment := active_assignment(writer.thread, Settings()):
            attempts = [answered(assignment, turn.summary_answer)] if turn.summary_answer else []
            while attempts and may_ask_again(attempts):
                attempts.append(answered(assignment, turn.summary_answer))
            if version := store_version(writer, assignment, attempts, model="scripted sample"):
                Summary.objects.filter(pk=version.pk).update(created_at=now)
        writer.thread.summary_pending = False
