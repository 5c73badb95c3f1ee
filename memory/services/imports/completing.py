"""Completing a saved turn from its n8n execution, which alone has the tokens, the prompt and sub-agents' calls."""

from memory.formats.imports.n8n.executions import UNFINISHED, execution_turns
from memory.formats.imports.results import Place, Remarks, Report
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.providers.http import OutgoingError
from memory.services.imports.sources import api_of
from memory.services.imports.turns import add_to_stored_turn
from memory.services.imports.workflows import ALL_WORKFLOWS
from memory.services.jobs.queue import RetryLater, handler

_ATTEMPTS = 7


@handler("complete_turn")
def complete_turn(job: Job) -> None:
    """What this gives up on, the source's next pull still reads, and that pull reports the error."""
    execution = Execution.objects.select_related("project").filter(pk=int(job.key)).first()
    if execution is None:
        return
    sources = execution.project.n8n_sources.exclude(every_minutes=None)
    for source in (
        sources.filter(workflow_id__in=(ALL_WORKFLOWS, execution.workflow_id)) if execution.workflow_id else sources
    ):
        try:
            record = api_of(source).execution(int(execution.run_id[:18]))
        except OutgoingError as error:
            if error.retryable and job.attempts < _ATTEMPTS:
                raise RetryLater(max(2**job.attempts, error.retry_after), str(error)) from None
            continue
        if record is None or source.workflow_id not in (ALL_WORKFLOWS, record.get("workflowId")):
            continue
        if record.get("status") in UNFINISHED and job.attempts < _ATTEMPTS:
            raise RetryLater(2**job.attempts)
        for turn in execution_turns(record, Place("execution", execution.run_id), Report(Remarks([]), Remarks([]))):
            add_to_stored_turn(execution.project, turn)
