"""The Celery app. It carries nudges only: the work itself waits in job rows."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tembory_admin.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("tembory", include=["memory.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
