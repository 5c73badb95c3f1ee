"""Forms that the dashboard has acted on, so that one that is sent again is not acted on twice."""

from django.db import models
from django.utils import timezone


class SentForm(models.Model):
    # A hash of the form's address, values and one-time token.
    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    # The first answer, encrypted with a key that only the same form can give again. The store never holds that key.
    # Null while the form is being acted on, and empty once the answer is forgotten.
    answer = models.TextField(null=True)
