"""A project's settings for attendants and the gate, and what the gate would have stopped."""

from datetime import timedelta

import msgspec
from django.db.models import Q, QuerySet
from django.utils import timezone
from msgspec.structs import asdict

from memory.engine.channels.settings import STOPPABLE, ChannelSettings, channel_settings
from memory.engine.findings import SEVERITY
from memory.engine.requests.bodies import camel_case
from memory.engine.values import gettext_noop
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.services.projects.audit import audit_settings
from memory.services.store.transactions import write_transaction


def set_channel(*, project: Project, settings: ChannelSettings, actor: str) -> None:
    before, after = (
        {camel_case(name): value for name, value in asdict(one).items()} | {"gateOn": sorted(one.gate_on)}
        for one in (channel_settings(project.channel, {}), settings)
    )
    project.channel = msgspec.to_builtins(settings)
    with write_transaction():
        project.save(update_fields=["channel"])
        audit_settings(project, actor, gettext_noop("Changed the gate and attendants: %(names)s"), before, after)


def stoppable_last_week(project: Project) -> QuerySet[Finding]:
    """The findings on which the gate would have stopped a reply, had their kind been chosen."""
    solid = Q(*(Q(code=code, severity=SEVERITY[code]) for code in STOPPABLE), _connector=Q.OR)
    found = Finding.objects.filter(solid, project=project, at__gte=timezone.now() - timedelta(days=7))
    return found.filter(source=Finding.Source.RULE)
