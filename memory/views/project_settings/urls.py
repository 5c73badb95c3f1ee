from django.urls import path

from memory.views.project_settings import views

urlpatterns = [
    path("settings/project", views.project_page, name="project_settings"),
    path("settings/project/delete", views.delete, name="delete_project"),
    path("settings/project/backups", views.backup, name="backups"),
]
