"""The settings of the gate and of attendants, and taking a thread from the agent."""

import msgspec
from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.html import strip_tags
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.channels import settings as channel
from memory.engine.findings.catalog import CHECKS
from memory.engine.requests.bodies import camel_case
from memory.models.executions import Execution
from memory.services.channel.attendants import hand_off
from memory.services.channel.gate_settings import set_channel, stoppable_last_week
from memory.views.access import ProjectRequest, done, page, project_view, query
from memory.views.forms import Form, TextField, choice
from memory.views.tags import when
from memory.views.threads.timeline import get_thread

_REPLIES_SHOWN = 30


class ChannelForm(Form):
    gate_on = forms.MultipleChoiceField(choices=[(code, code) for code in channel.STOPPABLE], required=False)
    safe_reply = TextField(
        label=gettext_lazy("Safe reply"),
        help_text=gettext_lazy(
            "Sent in place of a stopped reply when the agent cannot safely try again. Leave it empty for a default in "
            "the customer's language."
        ),
        max_length=channel.MAX_SAFE_REPLY_CHARS,
        widget=forms.Textarea({"rows": 2}),
    )
    hand_off_on_stop = forms.BooleanField(
        label=gettext_lazy("After a safe reply, hand the thread to an attendant and send an alert"), required=False
    )
    attendant_idle_minutes = forms.IntegerField(
        label=gettext_lazy("Minutes until the agent takes over again"),
        help_text=gettext_lazy("They count from the attendant's last message."),
        min_value=1,
        max_value=channel.MAX_MINUTES,
    )
    hand_back_phrase = TextField(
        label=gettext_lazy("Phrase that hands the thread back"),
        help_text=gettext_lazy("The attendant types it in the chat, so the customer sees it too."),
        max_length=channel.MAX_PHRASE_CHARS,
    )


class HandoffForm(Form):
    to = choice(("attendant", "agent"), gettext_lazy("Choose who gets the thread."))


@project_view()
def channel_page(request: ProjectRequest) -> HttpResponse:
    project = request.project
    stored = channel.channel_settings(project.channel, {})
    form = ChannelForm.of(request, initial=msgspec.structs.asdict(stored) | {"gate_on": list(stored.gate_on)})
    if form.is_valid():
        set_channel(
            project=project,
            settings=msgspec.convert(
                {camel_case(name): value for name, value in form.cleaned_data.items()}, channel.ChannelSettings
            ),
            actor=request.actor,
        )
        messages.success(request, _("The settings were saved."))
        return redirect("channel_settings", project.slug)
    findings, shown = stoppable_last_week(project), query(request).get("stopped", "")
    counts = dict(findings.values_list("code").annotate(Count("execution", distinct=True)))
    replies = Execution.objects.filter(pk__in=findings.filter(code=shown).values("execution")).select_related("thread")
    context = {
        "form": form,
        "kinds": [
            {
                "code": code,
                "title": _(CHECKS[code].title),
                "meaning": _(CHECKS[code].meaning),
                "count": counts.get(code, 0),
            }
            for code in channel.STOPPABLE
        ],
        "shown": shown,
        "replies": replies.order_by("-at")[:_REPLIES_SHOWN],
    }
    return page(request, "channel/settings.html", context)


@project_view()
@require_POST
def handoff(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = hand_off(thread=get_thread(request, pk), to=HandoffForm.read(request)["to"], actor=request.actor)
    if thread.has_attendant():
        message = _("The agent is silent in this thread until %(time)s.") % {
            "time": strip_tags(when(thread.attendant_until))
        }
    else:
        message = _("The agent answers the customer's next message.")
    return done(request, message, thread.get_absolute_url())
