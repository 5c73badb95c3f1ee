"""Messages as a channel delivered them, before and after a turn takes them."""

from django.db import models

from memory.engine.channels.incoming import as_read
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.fields import PackedField
from memory.models.threads import Thread


class ReceivedMessage(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="received", db_index=False)
    # Who wrote. It differs from the thread's contact in a group.
    contact = models.ForeignKey(Contact, models.CASCADE, null=True, related_name="+")
    # The turn that has it.
    execution = models.ForeignKey(Execution, models.CASCADE, null=True, related_name="received")
    message_id = models.CharField(max_length=255)
    # The thread's `received_count` once it had arrived. Empty when it asks for no answer, as an attendant's does not.
    number = models.PositiveIntegerField(null=True)
    at = models.DateTimeField()
    media = models.CharField(max_length=10, default="")
    label = models.TextField(default="")
    text = models.TextField(default="")
    profile = PackedField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "message_id"], name="one_message_per_id")]
        indexes = [models.Index(fields=["thread", "at"], name="message_waiting", condition=models.Q(execution=None))]

    @property
    def words(self) -> str:
        return as_read(self.label, self.media, self.text)
