"""The project's menus."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.urls import reverse
from django.utils.translation import gettext, gettext_noop

from memory.models.projects import Role

if TYPE_CHECKING:
    from memory.views.access import ProjectRequest

# The url's name, its label, and the role that may open it.
Entry = tuple[str, str, Role]
_MAIN: tuple[Entry, ...] = (
    ("overview", gettext_noop("Overview"), Role.VIEWER),
    ("threads", gettext_noop("Threads"), Role.VIEWER),
    ("findings", gettext_noop("Findings"), Role.VIEWER),
    ("contacts", gettext_noop("Contacts"), Role.VIEWER),
    ("knowledge", gettext_noop("Knowledge"), Role.VIEWER),
    ("keys", gettext_noop("API keys"), Role.OWNER),
    ("settings", gettext_noop("Settings"), Role.VIEWER),
)
_CLIENTS: tuple[Entry, ...] = (
    ("report", gettext_noop("Report"), Role.CLIENT),
    ("conversations", gettext_noop("Conversations"), Role.CLIENT),
)
_SETTINGS: tuple[Entry, ...] = (
    ("settings", gettext_noop("Memory"), Role.VIEWER),
    ("model_settings", gettext_noop("Models"), Role.OWNER),
    ("connect", gettext_noop("Connect n8n"), Role.VIEWER),
    ("channel_settings", gettext_noop("WhatsApp"), Role.VIEWER),
    ("imports", gettext_noop("Import"), Role.OPERATOR),
    ("connections", gettext_noop("Connections"), Role.OWNER),
    ("webhook_settings", gettext_noop("Alerts"), Role.OWNER),
    ("report_settings", gettext_noop("Report"), Role.OWNER),
    ("privacy_settings", gettext_noop("Privacy"), Role.OWNER),
    ("members", gettext_noop("Members"), Role.OWNER),
    ("project_settings", gettext_noop("Project and backups"), Role.OWNER),
    ("audit", gettext_noop("Audit log"), Role.OWNER),
)


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    label: str
    current: bool


def main_links(request: "ProjectRequest") -> list[Link]:
    in_settings = any(link.current for link in settings_links(request))
    return _links(
        request, _CLIENTS if request.role == Role.CLIENT else _MAIN, current="settings" if in_settings else None
    )


def settings_links(request: "ProjectRequest") -> list[Link]:
    return _links(request, _SETTINGS)


def _links(request: "ProjectRequest", entries: tuple[Entry, ...], current: str | None = None) -> list[Link]:
    urls = {name: reverse(name, args=[request.project.slug]) for name, _, role in entries if request.role.covers(role)}
    above = [name for name, url in urls.items() if f"{request.path}/".startswith(f"{url.rstrip('/')}/")]
    current = current or max(above, key=lambda name: len(urls[name]), default=None)
    return [Link(urls[name], gettext(label), name == current) for name, label, _ in entries if name in urls]
