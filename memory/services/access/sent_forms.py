"""Acting once on a form, and giving its first answer to whoever sends it again.

A `fingerprint` is 32 bytes that stand for the form as it was sent. It is never stored: it is the key to the answer,
which may show a one-time secret.
"""

import base64
import time
from datetime import timedelta

from cryptography.fernet import Fernet
from django.db.models import QuerySet
from django.utils import timezone

from memory.models.sent_forms import SentForm
from memory.services.jobs.queue import periodic
from memory.services.store.crypto import token_digest
from memory.services.store.transactions import write_transaction

ANSWER_LIFE = timedelta(hours=1)
# As long as a session lasts, since a browser may restore a tab and send its form again days later.
FORM_LIFE = timedelta(days=14)
WAIT_SECONDS = 20


def begin_form(fingerprint: bytes) -> bool:
    """True for the first request that sends this form."""
    with write_transaction():
        return SentForm.objects.get_or_create(digest=token_digest(fingerprint.hex()))[1]


def finish_form(fingerprint: bytes, answer: bytes | None) -> None:
    """With no answer, the form changed nothing and may be tried again."""
    with write_transaction():
        if answer is None:
            _row(fingerprint).delete()
        else:
            _row(fingerprint).update(answer=_cipher(fingerprint).encrypt(answer).decode())


def first_answer(fingerprint: bytes) -> bytes | None:
    """Waits while the first request is at work. None for a form that is new, and empty if its answer is not known."""
    deadline = time.monotonic() + WAIT_SECONDS
    while (row := _row(fingerprint).first()) and row.answer is None and time.monotonic() < deadline:
        time.sleep(0.1)
    if row is None:
        return None
    is_recent = timezone.now() - row.at < ANSWER_LIFE
    return _cipher(fingerprint).decrypt(row.answer) if row.answer and is_recent else b""


def forget_answers() -> None:
    """For an erasure. Nobody can look inside the answers for the person, so all of them go."""
    with write_transaction():
        SentForm.objects.filter(answer__gt="").update(answer="")


@periodic(seconds=600)
def forget_old_forms() -> None:
    now = timezone.now()
    with write_transaction():
        SentForm.objects.filter(at__lt=now - FORM_LIFE).delete()
        SentForm.objects.filter(at__lt=now - ANSWER_LIFE).exclude(answer="").update(answer="")


def _row(fingerprint: bytes) -> QuerySet[SentForm]:
    return SentForm.objects.filter(digest=token_digest(fingerprint.hex()))


def _cipher(fingerprint: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(fingerprint))
