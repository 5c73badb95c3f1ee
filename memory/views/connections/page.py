"""Settings for Tess AI, Mem0 and n8n's own chat memory."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memory.engine.values import JsonObject
from memory.models.connections import Connection
from memory.providers.http import OutgoingError
from memory.services.imports.chat_memory import start_reading
from memory.services.projects import connections, endpoints
from memory.services.projects.connections import Kind
from memory.services.projects.endpoints import Purpose
from memory.views.access import ProjectRequest, owners_only, page
from memory.views.connections.forms import FORMS
from memory.views.forms import ActionForm, TextField, posted


class ButtonForm(ActionForm):
    kind = TextField()
    summaries = TextField()
    agent = TextField()


@owners_only
def connections_page(request: ProjectRequest) -> HttpResponse:
    project, pressed = request.project, ButtonForm.read(request)
    stored, sections = {connection.kind: connection for connection in project.connections.all()}, {}
    for kind, form_class in FORMS.items():
        connection, is_posted = stored.get(kind), pressed["kind"] == kind
        form = form_class(
            posted(request) if is_posted and not pressed["action"] else None, kind=kind, stored=connection
        )
        try:
            if is_posted and connection and pressed["action"]:
                return _done(request, _act(request, connection, pressed))
            if form.is_valid():
                url, secret, settings = form.tried()
                made = connections.connect(
                    project=project, kind=kind, url=url, secret=secret, settings=settings, actor=request.actor
                )
                _follow_up(request, made)
                return _done(request, _("It answered, and the connection is saved."))
        except OutgoingError as error:
            messages.error(request, _worded({"message": error.message, "details": error.details}))
        sections[kind] = {
            "kind": kind,
            "form": form,
            "connection": connection,
            "error": connection and connection.error and _worded(connection.error),
            "deletions": project.jobs.filter(kind=f"{kind}_forget").count(),
        }
    chosen = dict(project.model_choices.exclude(workspace="").values_list("purpose", "model"))
    uses = [(Purpose.SUMMARIES, _("For summaries")), (Purpose.AGENT, _("For reviews"))]
    return page(
        request,
        "connections/page.html",
        sections | {"uses": [(use.value, name, chosen.get(use)) for use, name in uses]},
    )


def _follow_up(request: ProjectRequest, connection: Connection) -> None:
    if connection.kind == Kind.CHAT_MEMORY:
        start_reading(connection)
    elif connection.kind == Kind.TESS:
        # The models that use it take its new key.
        _choose_agents(
            request,
            connection,
            dict(request.project.model_choices.exclude(workspace="").values_list("purpose", "model")),
        )


def _act(request: ProjectRequest, connection: Connection, pressed: JsonObject) -> str:
    if pressed["action"] == "remove":
        connections.disconnect(connection=connection, actor=request.actor)
        return _("The connection was removed.")
    if connection.kind == Kind.TESS:
        _choose_agents(request, connection, pressed)
    return _("Saved.")


def _choose_agents(request: ProjectRequest, connection: Connection, agents: JsonObject) -> None:
    project, settings = request.project, connection.settings
    for purpose in (Purpose.SUMMARIES, Purpose.AGENT):
        current, endpoint = endpoints.chosen_model(project.pk, purpose), None
        if agents.get(purpose) in dict(settings["agents"]):
            endpoint = endpoints.endpoint_at(
                connection.url, agents[purpose], connections.secret_of(connection), settings["workspace"]
            )
        if endpoint or (current and current.workspace):
            endpoints.choose_model(project=project, purpose=purpose, endpoint=endpoint, actor=request.actor)


def _worded(error: JsonObject) -> str:
    return _(error["message"]) % error["details"] if error["details"] else _(error["message"])


def _done(request: ProjectRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("connections", request.project.slug)
