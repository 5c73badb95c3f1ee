"""A finding as a page shows it: its words, and a link for each piece of evidence."""

from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from memory.engine.findings import SEVERITY
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.services.findings.wording import finding_json

# By the evidence's role: what its link says, and the panel that it opens.
_LINKS = {
    "reply": (gettext_noop("The reply"), "io"),
    "message": (gettext_noop("The message"), "io"),
    "call": (gettext_noop("The call to %(tool)s"), "tools"),
    "used": (gettext_noop("The call that used %(value)s"), "tools"),
    "offered": (gettext_noop("%(value)s in turn %(turn)s"), "tools"),
    "old": (gettext_noop("Source of %(value)s, turn %(turn)s"), "tools"),
    "new": (gettext_noop("Source of %(value)s, turn %(turn)s"), "tools"),
    "first": (gettext_noop("The first call, turn %(turn)s"), "tools"),
    "again": (gettext_noop("The second call"), "tools"),
    "given": (gettext_noop("Turn %(turn)s"), "io"),
    "earlier": (gettext_noop("Turn %(turn)s"), "save"),
    "save": (gettext_noop("The save"), "save"),
    "summary": (gettext_noop("The summary"), "slm"),
}


def finding_card(project: Project, finding: Finding) -> JsonObject:
    thread_url = reverse("thread", args=[project.slug, finding.thread_id])
    links = [_link(thread_url, evidence) for evidence in finding.evidence]
    is_lowered = (finding.severity, SEVERITY[finding.code]) == ("warning", "error")
    is_guess = is_lowered and finding.source == Finding.Source.RULE and finding.code != "rule_broken"
    return finding_json(finding) | {"row": finding, "links": links, "is_guess": is_guess}


def _link(thread_url: str, evidence: JsonObject) -> JsonObject:
    label, panel = _LINKS[evidence["role"]]
    anchor = f"#call-{evidence['position']}" if "position" in evidence else ""
    return {
        "label": gettext(label) % evidence,
        "url": f"{thread_url}?{urlencode({'turn': evidence['turn'], 'panel': panel})}{anchor}",
    }
