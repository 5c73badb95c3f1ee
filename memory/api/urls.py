from django.urls import include, path

_AREAS = ("longterm", "debugger", "feedback", "imports", "trust")

urlpatterns = [
    path("api/v1/", include([path("", include(f"memory.api.routes.{area}")) for area in _AREAS])),
    path("", include("memory.api.routes.ops")),
]
