from django.urls import path

from memory.views.imports import pages

urlpatterns = [
    path("settings/import", pages.imports, name="imports"),
    path("settings/import/<uuid:pk>", pages.report, name="import_report"),
    path("settings/import/n8n", pages.add_n8n, name="import_from_n8n"),
    path("settings/import/n8n/<int:pk>/pull", pages.pull_now, name="pull_now"),
    path("settings/import/n8n/<int:pk>/remove", pages.remove_n8n, name="remove_n8n"),
]
