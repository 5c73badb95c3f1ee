from django.urls import path

from memory.views.connect import pages

urlpatterns = [
    path("settings/connect", pages.connect, name="connect"),
    path("settings/connect/status", pages.status, name="connect_status"),
    path("settings/connect/<slug:name>.json", pages.workflow, name="connect_workflow"),
]
