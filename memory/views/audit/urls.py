from django.urls import path

from memory.views.audit import views

urlpatterns = [path("settings/audit", views.audit_log, name="audit")]
