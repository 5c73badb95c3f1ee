"""The Celery app. It carries nudges only: the work itself waits in job rows."""

import os

import django
from celery import Celery, signals
from django.apps import apps

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tembory_admin.settings")

# Celery's Django fix-up would reopen the database around every task, and put the working folder on the import path.
app = Celery("tembory", include=["memory.tasks"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.import_modules.connect
def _set_up_django(**_: object) -> None:
    """For Celery's own command line."""
    if not apps.ready:
        django.setup()
