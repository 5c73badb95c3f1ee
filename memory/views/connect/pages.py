"""From nothing to a first execution."""

import re

from django.http import Http404, HttpResponse, JsonResponse
from django.utils.translation import gettext_lazy as _

from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.projects import Role
from memory.services.access.key_use import write_key_use
from memory.services.access.keys import create_key
from memory.services.projects.connect import WORKFLOWS, workflow_for
from memory.views.access import ProjectRequest, own_address, page, project_view, query
from memory.views.threads.refusals import advice_for

# Nothing that a shell or an n8n expression would act on.
_ADDRESS = re.compile(
    r"https?://(\[[0-9a-f:]+\]|[\w.-]{1,200})(:\d{1,5})?(/[\w./~-]{0,200})?", re.ASCII | re.IGNORECASE
)
_LOOPBACK = re.compile(r"//(localhost|127\.0\.0\.1|\[::1\])(?![\w.-])")
_RECENT_TURNS = 20
_OFFERS = {
    "whatsapp-evolution": (
        _("WhatsApp with Evolution API"),
        _("Answers a burst of messages once, makes way for attendants, and checks each reply before it is sent."),
    ),
    "whatsapp-cloud": (_("WhatsApp Cloud"), _("The same, for Meta's own API.")),
    "chat-agent": (
        _("Chat agent"),
        _("Loads memory, answers, and saves the turn with its tool calls. Try it in n8n's own chat."),
    ),
    "chat-agent-with-history": (
        _("Chat agent with history tools"),
        _("The same, and the agent can search the customer's earlier conversations."),
    ),
    "save-failed-executions": (
        _("Error workflow"),
        _("Saves what an agent did before it crashed. It needs a second key, with the manage permission."),
    ),
}


@project_view(write=Role.OWNER)
def connect(request: ProjectRequest) -> HttpResponse:
    token = ""
    if request.method == "POST":
        token = create_key(project=request.project, name="n8n", permissions=["memory"], actor=request.actor)[1]
    address, is_rejected = _address(request)
    context = {
        "token": token,
        "address": address,
        "is_rejected": is_rejected,
        "docker_address": _LOOPBACK.sub("//host.docker.internal", address) if _LOOPBACK.search(address) else "",
        "offers": [(name, *_OFFERS[name], workflow_for(name, address)) for name in WORKFLOWS],
        "mcp_address": f"{address}/api/v1/mcp?contactId={{{{ encodeURIComponent($json.contactId) }}}}",
        "mcp_settings": {
            "mcpServers": {
                "tembory": {
                    "type": "http",
                    "url": f"{own_address(request)}/api/v1/mcp",
                    "headers": {"Authorization": "Bearer YOUR_READ_KEY"},
                }
            }
        },
        "curl": _curl(own_address(request), token or "YOUR_KEY"),
    }
    return page(request, "connect/connect.html", context | _status(request))


@project_view()
def status(request: ProjectRequest) -> HttpResponse:
    return page(request, "connect/status.html", _status(request))


@project_view()
def workflow(request: ProjectRequest, name: str) -> JsonResponse:
    if name not in WORKFLOWS:
        raise Http404
    return JsonResponse(
        workflow_for(name, _address(request)[0]),
        json_dumps_params={"indent": 2},
        headers={"Content-Disposition": f'attachment; filename="tembory-{name}.json"'},
    )


def _status(request: ProjectRequest) -> JsonObject:
    project = request.project
    write_key_use()
    keys = [key for key in project.keys.exclude(last_used_at=None) if key.is_active and "memory" in key.permissions]
    recent = Execution.objects.filter(project=project).select_related("thread__project").order_by("-at")
    turns = list(recent.only("thread", "turn", "at", "loaded_at", "saved_at")[:_RECENT_TURNS]) if keys else []
    # An import saves turns too. Only a workflow both loads and saves one.
    whole = next((turn for turn in turns if turn.loaded_at and turn.saved_at), None)
    latest = whole or next(iter(turns), None)
    refused = project.refused_requests.order_by("-at").first()
    # A turn's own time is the caller's word, so a refusal is compared with when the server last stored one.
    is_news = refused is not None and not any(turn.saved_at and turn.saved_at > refused.at for turn in turns)
    return {
        "is_connected": whole is not None,
        "key_works": bool(keys),
        "latest": latest,
        "refused": (refused, *advice_for(refused.code)) if refused and is_news else None,
    }


def _address(request: ProjectRequest) -> tuple[str, bool]:
    """Where n8n reaches this server, and whether the one that the user typed was unusable."""
    typed = query(request).get("address", "").strip().rstrip("/").removesuffix("/api/v1")
    return (typed, False) if _ADDRESS.fullmatch(typed) else (own_address(request), bool(typed))


def _curl(address: str, token: str) -> str:
    body = '{"threadId": "test", "input": "Hello", "output": "Hi there!", "toolCalls": []}'
    return f"curl {address}/api/v1/save \\\n  -H 'Authorization: Bearer {token}' \\\n  -d '{body}'"
