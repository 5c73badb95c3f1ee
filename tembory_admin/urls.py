from django.urls import include, path

urlpatterns = [
    path("", include("memory.api.urls")),
    path("", include("memory.views.urls")),
]
