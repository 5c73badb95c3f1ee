"""The page that sets how much the agent is sent, and gives the prompt that goes with it."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import floatformat
from django.utils.translation import gettext

from memory.engine.prompts import RECOMMENDED_PROMPTS
from memory.engine.settings import CHARS_PER_TOKEN, PRESETS, Settings, resolve_settings
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.services.projects.settings import apply_settings, set_idle_close
from memory.views.access import ProjectRequest, page, project_view
from memory.views.forms import posted
from memory.views.memory_settings.form import MemorySettingsForm
from memory.views.wording import PRESET_WORDS

_RECENT_TURNS = 200


@project_view()
def memory_settings(request: ProjectRequest) -> HttpResponse:
    project, actor = request.project, request.actor
    form = MemorySettingsForm(project, posted(request))
    if "reset" in form.data:
        # No time zone is recommended over another.
        apply_settings(project=project, changes={"timeZone": form.in_effect.time_zone}, actor=actor, replace=True)
        set_idle_close(project=project, seconds=None, actor=actor)
    elif form.is_valid():
        apply_settings(project=project, changes=form.layer(), actor=actor, replace=True)
        set_idle_close(project=project, seconds=form.cleaned_data["idleCloseSeconds"], actor=actor)
    else:
        return page(request, "settings/memory.html", _page_context(project, form), 400 if form.errors else 200)
    project.refresh_from_db()
    budget = floatformat(resolve_settings(project.settings)[0].budget, "0g")
    message = gettext("Saved. A load now sends up to %(chars)s characters, unless it asks for another size.")
    messages.success(request, message % {"chars": budget})
    return HttpResponseRedirect(request.path)


def _page_context(project: Project, form: MemorySettingsForm) -> JsonObject:
    presets = [
        {
            "name": name,
            "title": gettext(title),
            "note": gettext(note),
            "chars": PRESETS[name],
            "tokens": PRESETS[name] // CHARS_PER_TOKEN,
        }
        for name, (title, note) in PRESET_WORDS.items()
    ]
    recent = Execution.objects.filter(project=project).order_by("-at").values_list("context_chars", flat=True)
    sizes = [size for size in recent[:_RECENT_TURNS] if size]
    in_effect = form.in_effect
    return {
        "form": form,
        "presets": presets,
        "budget": in_effect.budget,
        "has_own_limit": in_effect.budget != PRESETS[in_effect.preset],
        "changed": [name for name in project.settings if name not in ("preset", "timeZone")],
        "is_recommended": in_effect == Settings(time_zone=in_effect.time_zone) and not project.idle_close_seconds,
        "usage": sizes and {"average": sum(sizes) // len(sizes), "largest": max(sizes)},
        "prompts": RECOMMENDED_PROMPTS,
    }
