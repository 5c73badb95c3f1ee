"""Past turns that are kept to test new prompts on."""

from django.db import models
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.fields import PackedField
from memory.models.projects import Project


class KeptCase(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="cases")
    # Retention takes the turn and leaves the case. The ids are how an erasure then finds it.
    execution = models.ForeignKey(Execution, models.SET_NULL, null=True, related_name="cases")
    thread_external_id = models.CharField(max_length=255, default="")
    contact_external_id = models.CharField(max_length=255, default="")
    agent_name = models.CharField(max_length=200, default="")
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    # The latest verdict, and the one before it. The first is that of the original turn.
    verdict = models.CharField(max_length=10)
    earlier_verdict = models.CharField(max_length=10, default="")
    # In the forms of engine/agents/rerun.
    expect = PackedField(default=dict)
    last_run = PackedField(default=dict)
    recording = PackedField()

    @property
    def change(self) -> str:
        """What the latest run did to it. Empty before the first."""
        passes, passed = self.verdict == "passed", self.earlier_verdict == "passed"
        changes = {(True, True): "passing", (True, False): "fixed", (False, True): "broken", (False, False): "failing"}
        return changes[passes, passed] if self.earlier_verdict else ""
