from django.urls import URLPattern, URLResolver, include, path
from django.views.i18n import set_language

from memory.views import projects

_PROJECT_AREAS = (
    "threads",
    "agents",
    "audit",
    "channel",
    "connect",
    "connections",
    "contacts",
    "exports",
    # Before findings, whose last pattern takes any word for a code.
    "review",
    "findings",
    "imports",
    "keys",
    "knowledge",
    "members",
    "memory_settings",
    "overview",
    "privacy",
    "project_settings",
    "reports",
    "summaries",
)
_PROJECT_PAGES: list[URLPattern | URLResolver] = [
    path("", projects.project_home, name="project"),
    *(path("", include(f"memory.views.{area}.urls")) for area in _PROJECT_AREAS),
]

urlpatterns = [
    path("", projects.home, name="home"),
    path("projects", projects.projects, name="projects"),
    path("language", set_language, name="set_language"),
    path("", include("memory.views.accounts.urls")),
    path("p/<slug:slug>/", include(_PROJECT_PAGES)),
]
