"""An operator's mark on a faulty turn. A turn has at most one."""

from memory.engine.errors import Refusal
from memory.engine.findings import finding
from memory.engine.values import gettext_noop
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.services.findings.recording import add_findings
from memory.services.projects.audit import Area, audit
from memory.services.threads import totals
from memory.services.threads.locking import lock_thread_by_id, no_such_thread

MAX_NOTE_CHARS = 2000
_OPERATOR = Finding.Source.OPERATOR


def mark_faulty(*, execution: Execution, note: str, actor: str) -> Finding:
    """Marking a turn again replaces the note, and reopens a mark that was resolved or dismissed."""
    if not 0 < len(note := note.strip()) <= MAX_NOTE_CHARS:
        raise Refusal(gettext_noop("Say what went wrong, in up to 2,000 characters."), field="note")
    fault = finding("marked_faulty", "", {"note": note, "by": actor[:200]})
    with lock_thread_by_id(execution.thread_id) as writer:
        execution = _read_again(execution)
        marks = execution.findings.filter(source=_OPERATOR)
        if mark := marks.first():
            reopened = {} if mark.status == Finding.Status.MUTED else {"status": Finding.Status.OPEN}
            totals.update_findings(marks, details=fault.details, **reopened)
        else:
            add_findings(writer, execution, [fault], source=_OPERATOR)
        _audit(execution, actor, gettext_noop("Marked turn %(turn)s in thread #%(thread)s as faulty"))
        return marks.get()


def take_mark_back(*, execution: Execution, actor: str) -> None:
    with lock_thread_by_id(execution.thread_id) as writer:
        execution = _read_again(execution)
        if marks := list(execution.findings.filter(source=_OPERATOR)):
            writer.change_findings(execution, withdraw=marks)
            _audit(execution, actor, gettext_noop("Took back the mark on turn %(turn)s in thread #%(thread)s"))


def _read_again(execution: Execution) -> Execution:
    """Under the lock, since the turn may have been counted or deleted."""
    if fresh := Execution.objects.select_related("thread__project").filter(pk=execution.pk).first():
        return fresh
    raise no_such_thread()


def _audit(execution: Execution, actor: str, action: str) -> None:
    audit(execution.thread.project, actor, Area.FINDING, action, turn=execution.turn, thread=execution.thread_id)
