from django.urls import path

from memory.views.privacy import erasure, settings

urlpatterns = [
    path("settings/privacy", settings.privacy, name="privacy_settings"),
    path("settings/privacy/retention", settings.retention, name="retention"),
    path("settings/privacy/erase", erasure.erase_named, name="erase_named"),
    path("threads/<int:pk>/erase", erasure.erase_thread, name="erase_thread"),
    path("contacts/<int:pk>/erase", erasure.erase_contact, name="erase_contact"),
]
