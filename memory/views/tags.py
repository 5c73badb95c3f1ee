"""Template tags and filters, available in every template."""

import json
from datetime import datetime, timedelta

from django import template
from django.http import HttpRequest
from django.template.defaultfilters import date, floatformat
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext
from django.utils.translation import gettext as _

from memory.engine.agents.report_settings import report_settings
from memory.engine.values import Json
from memory.models.projects import Project
from memory.services.projects import sentences
from memory.services.reports.spoken import as_shown
from memory.services.upkeep import health
from memory.views import navigation, readable, wording
from memory.views.forms import Field, Form, TextField

register = template.Library()
register.filter(navigation.main_links)
register.filter(navigation.settings_links)
register.filter(as_shown)
register.filter(wording.profile_name)
register.filter(readable.readable)
register.filter(readable.with_ids)
register.filter("translated", sentences.sentence_html)
register.filter(wording.call_tone)
register.filter(wording.call_outcome)
register.filter(wording.intent_name)
register.filter(wording.origin_name)
register.filter(wording.turn_state)
register.simple_tag(wording.export_formats)


@register.filter
def is_refresh(request: HttpRequest) -> bool:
    return "Page-Version" in request.headers


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag
def call_mark(status: str) -> SafeString:
    mark = icon(wording.OUTCOMES[status][1])
    return format_html('{}<span class="visually-hidden">{}</span>', mark, wording.call_outcome(status))


@register.simple_tag
def codeblock(value: Json) -> SafeString:
    """Text as it is, or any other value as indented JSON, with a Copy button."""
    return format_html(
        '<div class="codeblock"><pre tabindex="0">{}</pre>'
        '<button type="button" class="btn small" data-copy>{}<span>{}</span></button></div>',
        *(pretty_json(value), icon("copy"), _("Copy")),
    )


@register.simple_tag
def meter(value: float, most: float, colour: str = "c1") -> SafeString:
    share = min(100 * value / most, 100) if most else 0
    return format_html(
        '<svg class="meter {}" aria-hidden="true"><rect width="{}%" height="100%"/></svg>', colour, f"{share:.1f}"
    )


@register.filter
def pretty_json(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def when(moment: datetime | None, seconds: bool = False) -> str:
    """A date and a time in the viewer's zone."""
    if not moment:
        return ""
    local = timezone.localtime(moment)
    return _time(moment, f"{date(local, 'j M Y')}, {date(local, 'H:i:s' if seconds else 'H:i')}")


@register.filter
def clock(moment: datetime) -> str:
    """The time alone for today, and the day too for any other."""
    local = timezone.localtime(moment)
    return _time(moment, date(local, "H:i" if local.date() == timezone.localdate() else "j M, H:i"))


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return ""
    age = timezone.now() - moment
    if not -timedelta(minutes=1) < age < timedelta(days=7):
        return _time(moment, date(timezone.localtime(moment), "j M Y"))
    is_fresh = age < timedelta(minutes=1)
    return _time(moment, _("just now") if is_fresh else _("%(time)s ago") % {"time": timesince(moment, depth=1)})


@register.filter
def short_number(number: float | None) -> str:
    number = number or 0
    for size, unit in ((1_000_000, "M"), (1000, "k")):
        if number >= size:
            return floatformat(round(number / size, 1), -1) + unit
    return str(round(number))


@register.filter
def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    for size, unit in ((3_600_000, "h"), (60_000, "min"), (1000, "s")):
        if ms >= size:
            return f"{floatformat(round(ms / size, 1), -1)} {unit}"
    return f"{round(ms)} ms"


def _time(moment: datetime, text: str) -> str:
    exact = date(timezone.localtime(moment), "j M Y, H:i:s T")
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(timespec="seconds"), exact, text)


@register.filter
def dollars(cost: float | None) -> str:
    return _amount(cost, "US$")


@register.filter
def money(cost: float | None, project: Project) -> str:
    """US dollars in the project's currency."""
    settings = report_settings(project.report)
    return _amount(cost and cost * settings.rate, settings.currency)


def _amount(value: float | None, symbol: str) -> str:
    return gettext("unknown") if value is None else f"{symbol} {floatformat(value, '4g' if 0 < value < 0.1 else '2g')}"


@register.simple_tag
def server_warnings() -> list[str]:
    return [gettext(health.WARNINGS[code]) for code in health.warnings()]


@register.simple_tag
def seen(name: str, text: str) -> str:
    """For a text field that a template draws with no form. Its view gives the stored text as `initial`."""
    form = Form(initial={name: text or ""})
    form.fields[name] = TextField()
    return Field(form, form.fields[name], name).seen()
