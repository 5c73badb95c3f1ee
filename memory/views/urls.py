from django.urls import include, path

_PROJECT_AREAS = (
    "audit",
    "connect",
    "contacts",
    "exports",
    "findings",
    "imports",
    "keys",
    "knowledge",
    "members",
    "memory_settings",
    "overview",
    "privacy",
    "summaries",
)

urlpatterns = [
    path("", include("memory.views.accounts.urls")),
    path("p/<slug:slug>/", include([path("", include(f"memory.views.{area}.urls")) for area in _PROJECT_AREAS])),
]
