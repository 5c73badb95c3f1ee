"""The page that sets how much the agent is sent, and gives the prompt that goes with it."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext, gettext_noop

from memory.engine.prompts import RECOMMENDED_PROMPTS
from memory.engine.settings import CHARS_PER_TOKEN, PRESETS, Settings
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.services.projects.settings import apply_settings, set_idle_close
from memory.views.access import ProjectRequest, page, project_view
from memory.views.forms import posted
from memory.views.memory_settings.form import MemorySettingsForm

_RECENT_TURNS = 200
# The recommended one is first.
_PRESET_WORDS = {
    "productionBalanced": (
        gettext_noop("Smart memory (recommended)"),
        gettext_noop("Sends recent messages, the actions taken, the ids in use and recent tool results. Short "
                     "conversations use only the space that they need, and long ones are trimmed by what matters "
                     "least."),
    ),
    "productionNano": (gettext_noop("Nano"), gettext_noop("The last exchange, actions and ids. For small models.")),
    "productionEconomy": (gettext_noop("Economy"), gettext_noop("Adds the most useful parts of tool results.")),
    "productionFast": (gettext_noop("Fast"), gettext_noop("Room for several turns and most tool results.")),
    "diagnostic": (gettext_noop("Diagnostic"), gettext_noop("Cuts little. For tracking down a fault.")),
    "audit": (gettext_noop("Audit"), gettext_noop("The largest, and the most costly for each turn.")),
}  # fmt: skip


@project_view()
def memory_settings(request: ProjectRequest) -> HttpResponse:
    project, actor = request.project, request.actor
    form = MemorySettingsForm(project, posted(request))
    if "reset" in form.data:
        apply_settings(project=project, changes={}, actor=actor, replace=True)
    elif form.is_valid():
        apply_settings(project=project, changes=form.layer(), actor=actor, replace=True)
        set_idle_close(project=project, seconds=form.cleaned_data["idleCloseSeconds"], actor=actor)
    else:
        return page(request, "settings/memory.html", _page_context(project, form), 400 if form.errors else 200)
    messages.success(request, gettext("Saved. The next load uses these settings."))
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
        for name, (title, note) in _PRESET_WORDS.items()
    ]
    recent = Execution.objects.filter(project=project).order_by("-at").values_list("context_chars", flat=True)
    sizes = [size for size in recent[:_RECENT_TURNS] if size]
    in_effect = form.in_effect
    return {
        "form": form,
        "presets": presets,
        "budget": in_effect.budget,
        "has_own_limit": in_effect.budget != PRESETS[in_effect.preset],
        "changed": [name for name in project.settings if name != "preset"],
        "is_recommended": in_effect == Settings(),
        "usage": sizes and {"average": sum(sizes) // len(sizes), "largest": max(sizes)},
        "prompts": RECOMMENDED_PROMPTS,
    }
