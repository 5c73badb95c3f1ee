"""The settings page for a project's models: for summaries, reviews and embeddings."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject
from memory.models.projects import Project
from memory.models.search import Passage
from memory.models.summaries import ModelChoice
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError, check_address
from memory.services.projects import endpoints
from memory.services.projects.endpoints import Purpose
from memory.services.projects.model_failures import clear_failure, error_of, latest_failure, seconds_to_wait
from memory.services.projects.outgoing import is_same_origin, may_reach_private
from memory.services.review.asking import try_review_model
from memory.services.search.vectors import space_of
from memory.services.store.crypto import decrypt
from memory.services.store.fulltext import has_pgvector
from memory.views.access import ProjectRequest, owners_only, page
from memory.views.forms import ActionForm, Form, ServiceKeyInput, TextField, posted

_EXAMPLES = {Purpose.SUMMARIES: "gpt-4.1-mini", Purpose.AGENT: "gpt-4.1", Purpose.EMBEDDINGS: "text-embedding-3-small"}


class ButtonForm(ActionForm):
    purpose = TextField()


class ModelForm(Form):
    url = forms.CharField(
        label=gettext_lazy("Address"),
        max_length=500,
        help_text=gettext_lazy(
            "Any OpenAI-compatible service: OpenAI, OpenRouter, Ollama, llama.cpp. It usually ends in /v1."
        ),
        widget=forms.TextInput(
            {"placeholder": "https://api.openai.com/v1", "list": "known-addresses", "autocomplete": "off"}
        ),
    )
    model = forms.CharField(label=gettext_lazy("Model"), max_length=200)
    key = forms.CharField(
        label=gettext_lazy("Key"),
        max_length=2000,
        required=False,
        help_text=gettext_lazy("Stored encrypted and never shown again. Leave it empty if the service needs none."),
        widget=ServiceKeyInput(),
    )

    def __init__(self, data: Any, *, purpose: Purpose, choice: ModelChoice | None) -> None:
        super().__init__(
            data, prefix=purpose.value, initial={"url": choice.url, "model": choice.model} if choice else {}
        )
        self.choice = choice
        self.fields["model"].widget.attrs["placeholder"] = _EXAMPLES[purpose]
        if choice and choice.key_encrypted:
            self.fields["key"].widget.attrs["placeholder"] = "••••••••"
            self.fields["key"].help_text = _(
                "A key is stored. Leave this empty to keep it, unless the address changes."
            )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"].rstrip("/")
        try:
            check_address(url, allow_private=may_reach_private(url))
        except OutgoingError as error:
            raise forms.ValidationError(_translated(error)) from None
        return url

    def endpoint(self) -> Endpoint:
        """A stored key is never sent to another host than the one it was entered for."""
        url, key = self.cleaned_data["url"], self.cleaned_data["key"]
        if not key and self.choice and is_same_origin(url, self.choice.url):
            key = decrypt(self.choice.key_encrypted)
        workspace = self.choice.workspace if self.choice and url == self.choice.url else ""
        return endpoints.endpoint_at(url, self.cleaned_data["model"], key, workspace)


@owners_only
def model_settings(request: ProjectRequest) -> HttpResponse:
    project, pressed = request.project, ButtonForm.read(request)
    action = pressed["action"]
    sections = {}
    for purpose in _EXAMPLES:
        choice = endpoints.chosen_model(project.pk, purpose)
        is_posted = pressed["purpose"] == purpose
        form = ModelForm(posted(request) if is_posted else None, purpose=purpose, choice=choice)
        if is_posted and action == "test":
            return page(request, "summaries/model_test.html", _test(project, form, purpose))
        if is_posted and (action == "remove" or form.is_valid()):
            endpoint = None if action == "remove" else form.endpoint()
            endpoints.choose_model(project=project, purpose=purpose, endpoint=endpoint, actor=request.actor)
            messages.success(request, _("Model saved.") if endpoint else _("Model removed."))
            return redirect("model_settings", project.slug)
        server = endpoints.server_endpoint(purpose)
        sections[purpose.value] = {
            "purpose": purpose.value,
            "form": form,
            "choice": choice,
            "failure": _failure(project, purpose),
            "from_server": server is not None and choice is None,
            "model": choice.model if choice else server.model if server else "",
        }
    return page(request, "summaries/model_settings.html", sections | {"progress": _embedding_progress(project)})


def _test(project: Project, form: ModelForm, purpose: Purpose) -> JsonObject:
    """Tries what is typed, or the server's model when nothing is. What is typed is not stored."""
    endpoint = None if form["url"].value() else endpoints.server_endpoint(purpose)
    if endpoint is None and not form.is_valid():
        return {"errors": [f"{field.label}: {error}" for field in form for error in field.errors]}
    try:
        endpoint = endpoint or form.endpoint()
        result: JsonObject
        if purpose == Purpose.SUMMARIES:
            result = {"summary": endpoints.try_summary_model(endpoint)}
        elif purpose == Purpose.AGENT:
            result = {"reason": try_review_model(endpoint)}
        else:
            result = {"dimensions": endpoints.try_embeddings_model(endpoint)}
        clear_failure(project_pk=project.pk, purpose=purpose, endpoint=endpoint)
        return result
    except OutgoingError as error:
        return {"errors": [_translated(error)]}
    except Refusal as refusal:
        return {"errors": [_(refusal.detail)]}


def _failure(project: Project, purpose: Purpose) -> JsonObject | None:
    try:
        endpoint = endpoints.endpoint_for(project.pk, purpose)
    except OutgoingError as error:
        return {"text": _translated(error)}
    failure = latest_failure(project.pk, purpose, endpoint) if endpoint else None
    if failure is None:
        return None
    retry_at = failure.retry_at if seconds_to_wait(failure) else None
    return {
        "text": _translated(error_of(failure)),
        "at": failure.at,
        "may_pass": failure.may_pass,
        "retry_at": retry_at,
    }


def _embedding_progress(project: Project) -> JsonObject | None:
    try:
        endpoint = endpoints.endpoint_for(project.pk, Purpose.EMBEDDINGS)
    except OutgoingError:
        return None
    if endpoint is None:
        return None
    passages = Passage.objects.filter(project=project)
    return {
        "total": passages.count(),
        "done": passages.filter(space=space_of(endpoint)).count(),
        "pgvector": has_pgvector(),
    }


def _translated(error: OutgoingError) -> str:
    return (_(error.message) % error.details if error.details else _(error.message)).strip()
