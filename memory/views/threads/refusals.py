"""Loads and saves that were turned away."""

from django.http import HttpResponse
from django.utils.translation import gettext, gettext_noop

from memory.services.store.paging import newest_page
from memory.services.turns.refusals import KEPT_PER_PROJECT
from memory.views.access import ProjectRequest, page, project_view, query

_TOO_LARGE = gettext_noop("The request is too large"), gettext_noop("Leave files and very long results out of it.")
_BAD_FIELD = gettext_noop("A field has a wrong value"), gettext_noop("Mend the field named below, in the n8n node.")
# By code: the cause and its mend, for a reader who may not have built the workflow.
_ADVICE = {
    "missing_id": (
        gettext_noop("The thread was not named"),
        gettext_noop("In the n8n node, point the thread's field at the customer's phone number or session id."),
    ),
    "broken_expression": (
        gettext_noop("An n8n expression is broken"),
        gettext_noop("Open the n8n node and check that the field shows a real id in its preview."),
    ),
    "shared_thread": (
        gettext_noop("Two customers share one thread"),
        gettext_noop("Give each customer a thread id of their own, or mark the chat as a group."),
    ),
    "bad_body": (
        gettext_noop("The body could not be read"),
        gettext_noop("Write the whole body as one expression, as the ready workflows do."),
    ),
    "too_large": _TOO_LARGE,
    "too_deep": _TOO_LARGE,
    "too_many_tool_calls": (
        gettext_noop("Too many tool calls in one turn"),
        gettext_noop("Look for an agent that runs in a loop, or a save that sends the calls of earlier turns too."),
    ),
    "permission_denied": (
        gettext_noop("The key may not do this"),
        gettext_noop("Create a key that may load and save, and put it in the n8n credential."),
    ),
    "rate_limited": (
        gettext_noop("Too many requests"),
        gettext_noop("Look for a workflow that runs in a loop, or raise the key's limit."),
    ),
    "method_not_allowed": (
        gettext_noop("The request was not a POST"),
        gettext_noop("Set the node's method to POST, and use the server's final address, with https if it has it."),
    ),
    "wrong_thread": (
        gettext_noop("The save named another thread than its load"),
        gettext_noop("Use the same expression for the thread in both nodes."),
    ),
    "message_id_reused": (
        gettext_noop("A message id was used twice"),
        gettext_noop("Send the channel's own id for each message, or none."),
    ),
    "not_found": (
        gettext_noop("The execution does not exist"),
        gettext_noop("Use the same key for the load and the save. If the thread was erased, nothing needs mending."),
    ),
    "failed": (gettext_noop("The server failed"), gettext_noop("Ask the server's administrator to read its log.")),
}


def advice_for(code: str) -> tuple[str, str]:
    cause, mend = _ADVICE.get(code, _BAD_FIELD)
    return gettext(cause), gettext(mend)


@project_view()
def refusals(request: ProjectRequest) -> HttpResponse:
    rows = request.project.refused_requests.all()
    found, cursor = newest_page(rows, "at", cursor=query(request).get("cursor", ""), limit=40)
    listed = [(refused, *advice_for(refused.code)) for refused in found]
    return page(request, "threads/refusals.html", {"rows": listed, "cursor": cursor, "most": KEPT_PER_PROJECT})
