from django.urls import include, path

urlpatterns = [
    path("", include("memory.api.urls")),
    path("", include("memory.views.urls")),
]
handler403 = "memory.views.errors.forbidden"
handler404 = "memory.views.errors.not_found"
