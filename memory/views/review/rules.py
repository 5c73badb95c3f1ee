"""The pages of a project's own rules."""

from contextlib import suppress

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memory.engine.errors import Refusal
from memory.engine.review.rules import Rule, RuleKind, is_same_tool, read_rules
from memory.engine.review.settings import review_settings
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.projects import Project, Role
from memory.services.projects.sentences import translated
from memory.services.review import rules, trials
from memory.views.access import ProjectRequest, page, project_view
from memory.views.forms import ActionForm
from memory.views.review.rule_form import KINDS, form_values, rule_of

_HITS_SHOWN = 20


@project_view()
def rule_list(request: ProjectRequest) -> HttpResponse:
    project = request.project
    context = {"rules": read_rules(project.rules), "kinds": KINDS, "review": review_settings(project.review)}
    return page(request, "review/rules.html", context)


@project_view(read=Role.OPERATOR)
def new_rule(request: ProjectRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    return _rule_page(request, kind, None)


@project_view()
def edit_rule(request: ProjectRequest, rule_id: str) -> HttpResponse:
    project, action = request.project, ActionForm.read(request)["action"]
    stored = rules.find_rule(project, rule_id)
    if action == "delete":
        rules.delete_rule(project=project, rule_id=rule_id, actor=request.actor)
        messages.success(request, _("Rule deleted. What it found stays in the inbox."))
        return redirect("rules", project.slug)
    if action == "ask_model" and stored.kind == "sentence":
        trials.start_model_trial(project=project, rule=stored)
        return redirect("rule", project.slug, rule_id)
    return _rule_page(request, stored.kind, stored)


def _rule_page(request: ProjectRequest, kind: RuleKind, stored: Rule | None) -> HttpResponse:
    project, shown = request.project, stored
    form = KINDS[kind].form.of(request, initial=form_values(stored) if stored else {})
    if form.is_valid():
        shown = rule_of(form, kind, stored.id if stored else rules.new_rule_id())
        if ActionForm.read(request)["action"] != "try":
            try:
                return _save(request, shown)
            except Refusal as refusal:
                form.add_error(None, translated(refusal.detail))
    tools = trials.recent_tools(project) if "tool" in form.fields else []
    context = {"form": form, "kind": KINDS[kind], "is_sentence": kind == "sentence", "stored": stored, "tools": tools}
    if shown and not form.errors:
        named = filter(None, (shown.tool, shown.after))
        unseen = [typed for typed in named if not any(is_same_tool(typed, tool) for tool in tools)]
        context |= {"rule": shown, "unseen_tools": unseen, **_trial_context(project, shown)}
    return page(request, "review/rule.html", context | {"review": review_settings(project.review)})


def _save(request: ProjectRequest, rule: Rule) -> HttpResponse:
    project = request.project
    rules.save_rule(project=project, rule=rule, actor=request.actor)
    if rule.kind == "sentence" and trials.trial_of(project, rule) is None:
        # The rule's page then says why it was not tried.
        with suppress(Refusal):
            trials.start_model_trial(project=project, rule=rule)
    messages.success(request, _("Rule saved. It holds from the next turn on."))
    return redirect("rule", project.slug, rule.id)


def _trial_context(project: Project, rule: Rule) -> JsonObject:
    if (trial := trials.trial_of(project, rule)) is None:
        return {}
    hits = Execution.objects.filter(project=project, pk__in=trial.hits[:_HITS_SHOWN]).select_related("thread")
    return {"trial": trial, "hits": hits.defer("memo", "extras").order_by("-at", "-pk")}
