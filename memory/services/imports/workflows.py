"""Which of an n8n server's workflows a pull reads. An agency's n8n serves several clients, who must not be mixed."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from memory.engine.values import clean_text, clip, gettext_noop
from memory.formats.imports.n8n.run_data import text_at
from memory.providers.http import OutgoingError
from memory.providers.n8n import ExecutionFailed, N8nApi

ALL_WORKFLOWS = "all"
_MAX_OFFERED = 30
_SEVERAL = gettext_noop("This n8n runs several workflows, which may serve different clients. Choose one.")
_UNKNOWN = gettext_noop("n8n has no executions of a workflow with this id or name that the key may see.")
_NONE = gettext_noop("n8n has no executions that the key may see. Run the agent's workflow once, and try again.")


class WorkflowNeeded(OutgoingError):
    """`choices` maps the ids of the workflows that ran lately to their names."""

    def __init__(self, message: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.choices = choices


def choose_workflow(api: N8nApi, given: str) -> str:
    """The id for what was typed: an id, a name, `all`, or nothing when n8n runs only one workflow."""
    if given.lower() == ALL_WORKFLOWS:
        api.has_executions()  # Tries the address and the key.
        return ALL_WORKFLOWS
    if re.fullmatch(r"[\w-]{1,100}", given, re.ASCII) and replace(api, workflow_id=given).has_workflow():
        return given
    recent = api.recent_workflows()
    if not given and len(recent) == 1:
        return next(iter(recent))
    names = {workflow: _name(api, number) or workflow for workflow, number in islice(recent.items(), _MAX_OFFERED)}
    named = [workflow for workflow, name in names.items() if name.casefold() == given.casefold()]
    if given and len(named) == 1:
        return named[0]
    raise WorkflowNeeded(_NONE if not recent else _UNKNOWN if given and not named else _SEVERAL, names)


def _name(api: N8nApi, execution_id: int) -> str:
    with suppress(ExecutionFailed):
        return clip(clean_text(text_at(api.execution(execution_id), "workflowData", "name")).strip(), 200)
    return ""
