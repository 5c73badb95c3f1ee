"""The agent's versions: what changed in each, and how it did."""

import difflib
import math
from collections.abc import Iterator

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from memory.engine.findings import SEVERITY
from memory.engine.values import JsonObject
from memory.models.agents import AgentVersion
from memory.models.projects import Project
from memory.services.agents.versions import versions_in_use
from memory.services.reports.sums import Sums, of_versions
from memory.services.threads import totals
from memory.views.access import ProjectRequest, page, project_view

# A difference this many standard errors wide comes by chance about once in twenty.
_SURE = 1.96
_LEAST_TURNS = 30
_LINES_COMPARED = 2000


@project_view()
def version_list(request: ProjectRequest) -> HttpResponse:
    is_counting = not totals.catch_up(request.project)
    return page(request, "agents/versions.html", {"rows": _rows(request.project), "is_counting": is_counting})


@project_view()
def version_page(request: ProjectRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(request.project.agent_versions, pk=pk)
    is_counting = not totals.catch_up(request.project)
    row = next(
        (row for row in _rows(request.project) if row["version"] == version), {"version": version, "before": None}
    )
    changes = list(_changes(row["before"], version)) if row["before"] else []
    context = {"row": row, "version": version, "changes": changes, "is_counting": is_counting}
    return page(request, "agents/version.html", context)


def _rows(project: Project) -> list[JsonObject]:
    versions = versions_in_use(project)
    figures = of_versions(project, [version.pk for version in versions])
    rows = []
    for at, version in enumerate(versions):
        before = next((older for older in versions[at + 1 :] if older.name in (version.name, "")), None)
        own = figures[version.pk]
        rows.append(
            {
                "version": version,
                "before": before,
                "figures": own,
                "faults": 100 * _faults(own) / max(own.executions, 1),
                "cost": own.known_cost and 100 * own.known_cost / own.priced,
                "comparison": before and _compared(figures[before.pk], own),
            }
        )
    return rows


def _faults(figures: Sums) -> int:
    return sum(count for code, count in figures.findings.items() if SEVERITY[code] != "info")


def _compared(old: Sums, new: Sums) -> str:
    if min(old.executions, new.executions) < _LEAST_TURNS:
        return "unsure"
    rate = (_faults(old) + _faults(new)) / (old.executions + new.executions)
    difference = _faults(new) / new.executions - _faults(old) / old.executions
    if abs(difference) <= _SURE * math.sqrt(rate / old.executions + rate / new.executions):
        return "unsure"
    return "worse" if difference > 0 else "better"


def _changes(old: AgentVersion, new: AgentVersion) -> Iterator[tuple[str, str]]:
    """Each line that went or came, after its sign."""
    by_template = bool(old.template and new.template)
    before, after = (
        [
            f"model: {version.model}",
            *(f"tool: {tool['name']}" for tool in version.tools),
            *(version.template if by_template else version.prompt or version.template).splitlines()[:_LINES_COMPARED],
        ]
        for version in (old, new)
    )
    lines = list(difflib.unified_diff(before, after, n=0))[2:]
    return ((line[0], line[1:]) for line in lines if line[0] in "+-" and line[1:].strip())
