"""An operator's word on what a tool does or how a call ended. The turns that it bears on are judged again."""

from typing import get_args

from memory.engine.errors import Refusal
from memory.engine.snapshot import Kind, Status
from memory.engine.values import gettext_noop
from memory.models.corrections import ToolKindFix
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.services.findings.recording import record_findings
from memory.services.jobs.queue import RetryLater, enqueue, handler, report_progress
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.tool_events import judge_again, stored_events
from memory.services.threads.writer import ThreadWriter

TOOL_KINDS = get_args(Kind)
# So many later turns may have claimed or repeated what a call did.
_TURNS_AFFECTED = 10
_TURNS_A_RUN = 25


def fix_tool_kind(*, project: Project, tool: str, kind: str | None, actor: str) -> None:
    """With no `kind`, the tool is judged by its name and payload again."""
    if kind not in (*TOOL_KINDS, None):
        raise Refusal(gettext_noop("kind must be read or side_effect."), field="kind")
    if not 0 < len(tool) <= 255:
        raise Refusal(gettext_noop("Name the tool."), field="tool")
    with write_transaction():
        locked = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        locked.tool_kind_fixes.filter(tool=tool).delete()
        kinds = {name: fixed for name, fixed in locked.tool_kinds.items() if name != tool}
        if kind:
            ToolKindFix.objects.create(project=locked, tool=tool, kind=kind, made_by=actor[:200])
        project.tool_kinds = kinds | ({tool: kind} if kind else {})
        project.save(update_fields=["tool_kinds"])
        action = gettext_noop("Set the kind of the tool %(tool)s to %(kind)s")
        audit(project, actor, Area.CORRECTION, action, tool=tool, kind=kind or "auto")
        enqueue("judge_tool", project=project, payload={"tool": tool})


def fix_call_status(*, execution: Execution, position: int, status: str | None, actor: str) -> ToolEvent:
    """With no `status`, the call is judged by its result again."""
    if status not in (*get_args(Status), None):
        raise Refusal(gettext_noop("status must be success, error, pending or unknown."), field="status")
    with lock_thread_by_id(execution.thread_id) as writer:
        call = execution.tool_events.filter(position=position)
        if not call.update(operator_status=status or ""):
            raise Refusal(gettext_noop("This turn has no such call."), code="not_found", field="position", status=404)
        _judge_from(writer, execution.turn)
        action = gettext_noop("Set the status of a call in turn %(turn)s of thread #%(thread)s to %(status)s")
        details = {"turn": execution.turn, "thread": execution.thread_id, "status": status or "auto"}
        audit(writer.thread.project, actor, Area.CORRECTION, action, **details)
        return call.get()


@handler("judge_tool")
def judge_turns_of_tool(job: Job) -> None:
    """Newest first, a few at each run, so that saves go on."""
    calls = ToolEvent.objects.filter(project=job.project_id, status__in=get_args(Status), name=job.payload["tool"])
    waiting = calls.filter(execution__lt=job.progress.get("before", 2**62)).order_by("-execution")
    turns = list(waiting.values_list("execution", "thread", "turn").distinct()[:_TURNS_A_RUN])
    for _, thread_pk, turn in turns:
        with unless_erased(), lock_thread_by_id(thread_pk) as writer:
            _judge_from(writer, turn)
    if len(turns) == _TURNS_A_RUN:
        report_progress(job, before=turns[-1][0])
        raise RetryLater(0)


def _judge_from(writer: ThreadWriter, turn: int) -> None:
    saved = writer.thread.executions.filter(turn__range=(turn, turn + _TURNS_AFFECTED)).exclude(saved_at=None)
    for execution in saved.order_by("turn"):
        events = stored_events(execution)
        judge_again(writer, execution, events)
        record_findings(writer, execution, events, announce=False, replace_existing=True)
