"""Erasing a thread or a contact."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, shape, typed
from memory.engine.requests.names import NAME_FIELDS
from memory.services.erasure.erasing import erase, named_target

_ERASED = shape(
    {"erased": typed("boolean", "False when the project held nothing under that id.")}
    | dict.fromkeys(("threads", "executions", "contacts", "refusedRequests"), "integer")
    | {"warnings": shapes.WARNINGS}
)
_ERASURE_WARNINGS = {
    None: "Nothing was erased: this project holds nothing under that id.",
    "queued": "Stray bytes may stay in the database file for about a minute, until it is compacted.",
    "manual": "Stray bytes may stay in the database file. It is large, so run `tembory compact` at a quiet time.",
}


class EraseView(ApiView):
    permission = "manage"

    @documented(
        "Erase a thread or a contact",
        description="`threadId` alone erases every thread that bears it. `contactId` erases the contact, the ids "
        "linked to it, their threads and their turns in groups. Earlier backups and exports are beyond its reach.",
        tag="Manage",
        body=shape({name: schema for name, schema in shapes.THREAD_NAME.items() if name != "group"}),
        reply=_ERASED,
    )
    def post(self, request: Request) -> HttpResponse:
        erased = erase(target=named_target(self.project, self.body(NAME_FIELDS)), actor=self.actor)
        if warning := _ERASURE_WARNINGS.get(erased.compaction):
            self.warnings.append(warning)
        counts = {"threads": erased.threads, "executions": erased.executions, "contacts": erased.contacts}
        return reply(
            {"erased": erased.anything, **counts, "refusedRequests": erased.refusals, "warnings": self.warnings}
        )


urlpatterns = routes({"erase": EraseView})
