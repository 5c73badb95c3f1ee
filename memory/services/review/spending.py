"""The daily cap. A review is counted before the model is asked, so that workers side by side cannot pass it."""

from datetime import date, datetime, time, timedelta

from django.db.models import F
from django.utils import timezone

from memory.models.projects import Project
from memory.models.reviews import ReviewSpending
from memory.services.store.transactions import write_transaction


def spent_today(project: Project) -> ReviewSpending:
    day = _today(project)
    return ReviewSpending.objects.filter(project=project, day__gte=day).first() or ReviewSpending(day=day)


def take_review(project: Project, cap: int) -> bool:
    """False if `cap` reviews have been taken today."""
    day, spending = _today(project), ReviewSpending.objects.filter(project=project)
    with write_transaction():
        ReviewSpending.objects.bulk_create([ReviewSpending(project=project, day=day)], ignore_conflicts=True)
        spending.filter(day__lt=day).update(day=day, reviews=0, tokens=0)
        return bool(spending.filter(reviews__lt=cap).update(reviews=F("reviews") + 1))


def give_back_review(project: Project) -> None:
    with write_transaction():
        ReviewSpending.objects.filter(project=project, reviews__gt=0).update(reviews=F("reviews") - 1)


def count_tokens(project: Project, tokens: int) -> None:
    with write_transaction():
        ReviewSpending.objects.filter(project=project).update(tokens=F("tokens") + tokens)


def seconds_until_tomorrow(project: Project) -> float:
    midnight = datetime.combine(_today(project) + timedelta(days=1), time(), project.zone)
    return (midnight - timezone.now()).total_seconds()


def _today(project: Project) -> date:
    return timezone.localdate(timezone=project.zone)
