"""Giving each turn its agent's version, and reading its prompt back."""

from typing import Any

from django.db.models import Exists, OuterRef, Subquery

from memory.engine.agents.versions import MEMORY, Agent, changed_lines, with_lines
from memory.models.agents import AgentVersion
from memory.models.executions import Execution, Load
from memory.models.projects import Project
from memory.services.store.transactions import write_transaction

_MOST_LISTED = 40


def set_version(execution: Execution, given: Agent) -> None:
    """A later save of the same turn adds to what an earlier one said."""
    known = execution.agent_version or AgentVersion()
    load = Load.objects.filter(execution=execution).first() if given.prompt and execution.loaded_at else None
    agent = Agent(
        name=given.name or known.name,
        version=given.version or (known.version if known.is_named else ""),
        model=given.model or known.model,
        prompt=(given.prompt.replace(load.context, MEMORY) if load else given.prompt) or prompt_as_sent(execution),
        template=given.template or known.template,
        tools=given.tools or tuple(known.tools),
    )
    version = execution.agent_version = _version_for(execution.project_id, agent)
    if agent.prompt:
        execution.extras = execution.extras | {"promptLines": changed_lines(version.prompt, agent.prompt)}


def prompt_as_sent(execution: Execution) -> str:
    """With a placeholder for the context. Empty unless the turn's own prompt was reported."""
    lines = execution.extras.get("promptLines")
    return with_lines(execution.agent_version.prompt, lines) if execution.agent_version and lines is not None else ""


def best_known_prompt(execution: Execution) -> str:
    version = execution.agent_version
    return prompt_as_sent(execution) or (version.template or version.prompt if version else "")


def versions_in_use(project: Project) -> list[Any]:
    """The latest, newest first, each with the times of its first and last turn."""
    times = Execution.objects.filter(agent_version=OuterRef("pk")).values("at")
    versions = project.agent_versions.annotate(
        first_at=Subquery(times.order_by("at")[:1]), last_at=Subquery(times.order_by("-at")[:1])
    )
    return list(versions.exclude(first_at=None).defer("prompt", "template").order_by("-first_at", "-pk")[:_MOST_LISTED])


def delete_unused_versions(project_pk: int) -> None:
    with write_transaction():
        unused = ~Exists(Execution.objects.filter(agent_version=OuterRef("pk")))
        AgentVersion.objects.filter(unused, project=project_pk).delete()


def _version_for(project_pk: int, agent: Agent) -> AgentVersion:
    versions = AgentVersion.objects.filter(project=project_pk)
    # A workflow's expressions see only the template and the model. The rest most likely is as it last was.
    is_partial = agent.template and agent == Agent(template=agent.template, model=agent.model)
    alike = versions.filter(template=agent.template, model=agent.model, is_named=False).order_by("-pk")
    if is_partial and (latest := alike.first()):
        return latest
    parts = {"model": agent.model, "prompt": agent.prompt, "template": agent.template, "tools": list(agent.tools)}
    version, _ = versions.get_or_create(
        project_id=project_pk,
        name=agent.name,
        version=agent.version or agent.digest,
        defaults=parts | {"is_named": bool(agent.version)},
    )
    if lacking := {name: value for name, value in parts.items() if value and not getattr(version, name)}:
        # Another thread's save may fill it first, and every turn's lines count from the prompt that stays.
        for name, value in lacking.items():
            versions.filter(pk=version.pk, **({name: ""} if name != "tools" else {})).update(**{name: value})
        version.refresh_from_db()
    return version
