"""The figures that an agency hands its client."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.threads import Conversation
from memory.services.reports.figures import Figures, total


@dataclass(frozen=True, slots=True)
class Days:
    """Both ends are included."""

    first: date
    last: date

    @classmethod
    def month_of(cls, day: date) -> "Days":
        first = day.replace(day=1)
        return cls(first, (first + timedelta(days=32)).replace(day=1) - timedelta(days=1))

    @property
    def is_month(self) -> bool:
        return self == Days.month_of(self.first)

    @property
    def each(self) -> list[date]:
        return [self.first + timedelta(days=step) for step in range((self.last - self.first).days + 1)]

    def before(self, today: date) -> "Days":
        """The period to compare with. A month that is still going on is compared with as many days of the last."""
        eve = self.first - timedelta(days=1)
        if not self.is_month:
            return Days(eve - (self.last - self.first), eve)
        first = eve.replace(day=1)
        return Days(first, min(eve, first + (today - self.first)) if self.first <= today < self.last else eve)

    def holding(self, project: Project) -> Q:
        start, end = (
            datetime.combine(day, time(), project.zone) for day in (self.first, self.last + timedelta(days=1))
        )
        return Q(at__gte=start, at__lt=end)

    def turns(self, project: Project) -> QuerySet[Execution]:
        return Execution.objects.filter(self.holding(project), project=project)


@dataclass(frozen=True, slots=True)
class Report:
    figures: Figures
    conversations: int
    # The conversations in which no attendant took over or wrote.
    by_agent_alone: int
    customers: int

    @property
    def alone_percent(self) -> float | None:
        return 100 * self.by_agent_alone / self.conversations if self.conversations else None


def report(project: Project, days: Days) -> Report:
    turns = days.turns(project)
    # Naming the project here would have SQLite read the whole period again for each conversation.
    its_turns = Execution.objects.filter(
        days.holding(project), thread=OuterRef("thread"), turn__gte=OuterRef("first_turn")
    )
    bounded = its_turns.filter(turn__lte=OuterRef("last_turn"))

    def having(condition: Q) -> Q:
        return Q(Exists(bounded.filter(condition))) | Q(Exists(its_turns.filter(condition)), last_turn=None)

    active = Conversation.objects.filter(having(Q()), thread__in=turns.values("thread"))
    counts = active.aggregate(all=Count("pk"), helped=Count("pk", filter=having(Q(handed_off=True))))
    # Linked ids are one person, and a thread with no contact is its own.
    speakers = turns.order_by().values_list("contact__linked_to", "contact", "thread").distinct()
    people = {("contact", linked or contact) if contact else ("thread", thread) for linked, contact, thread in speakers}
    return Report(total(project, turns), counts["all"], counts["all"] - counts["helped"], len(people))
