from django.urls import re_path

from memory.api import ops

urlpatterns = [
    re_path(r"^healthz/?$", ops.healthz, name="healthz"),
    re_path(r"^metrics/?$", ops.metrics, name="metrics"),
]
