"""Ratings of replies."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, shape, typed
from memory.engine.errors import Refusal
from memory.engine.requests.names import NAME_FIELDS
from memory.engine.requests.turns import read_uuid
from memory.engine.values import Json
from memory.services.turns.feedback import rate_execution

MAX_COMMENT_CHARS = 5000
# Forms and n8n's fields send numbers as text.
_RATINGS = {"1": 1, "+1": 1, "1.0": 1, "-1": -1, "-1.0": -1}
_FEEDBACK = {
    "id": typed("string", "The execution's id, from load or save."),
    "rating": typed("integer", "1 for a good reply, -1 for a bad one.", enum=[1, -1]),
    "comment": typed("string?", maxLength=MAX_COMMENT_CHARS),
}


class FeedbackView(ApiView):
    permission = "memory"

    @documented(
        "Rate a reply",
        description="A later rating of the same execution replaces the earlier one.",
        tag="Memory",
        body=shape(_FEEDBACK, required=["id", "rating"]),
        reply=shape(_FEEDBACK | {"turn": "integer", "url": "string", "warnings": shapes.WARNINGS}),
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body({*_FEEDBACK, *NAME_FIELDS})
        execution_id, rating = read_uuid(body.get("id")), _RATINGS.get(str(body.get("rating")).strip())
        if execution_id is None:
            raise Refusal("id must be the id that load or save returned for the turn.", field="id")
        if rating is None:
            raise Refusal("rating must be 1 for a good reply or -1 for a bad one.", field="rating")
        execution = rate_execution(self.project, execution_id, rating, _read_comment(body.get("comment")))
        return reply(
            {
                "id": execution.public_id,
                "turn": execution.turn,
                "url": self.absolute(execution.get_absolute_url()),
                "rating": execution.rating,
                "comment": execution.feedback_comment or None,
                "warnings": self.warnings,
            }
        )


def _read_comment(value: Json) -> str | None:
    if value is None:
        return None
    if isinstance(value, dict | list) or len(str(value)) > MAX_COMMENT_CHARS:
        raise Refusal(f"comment must be text of at most {MAX_COMMENT_CHARS} characters.", field="comment")
    return str(value).strip()


urlpatterns = routes({"feedback": FeedbackView})
