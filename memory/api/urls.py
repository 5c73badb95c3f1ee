from django.urls import include, path

_AREAS = ("records", "longterm", "debugger", "corrections", "feedback", "imports", "trust")
_V1 = [path("", include("memory.api.turns")), *(path("", include(f"memory.api.routes.{area}")) for area in _AREAS)]

urlpatterns = [
    path("api/v1/", include(_V1)),
    path("", include("memory.api.routes.ops")),
    path("", include("memory.api.routes.manual")),
]
