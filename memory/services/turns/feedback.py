"""Ratings of replies."""

import uuid

from memory.engine.errors import Refusal
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.services.findings.review_queue import review_if_due
from memory.services.threads.locking import lock_thread_by_id


def rate_execution(project: Project, execution_id: uuid.UUID, rating: int, comment: str | None) -> Execution:
    """The latest rating stands. With no comment, an earlier one stays while the rating is the same."""
    found = Execution.objects.filter(project=project, public_id=execution_id)
    thread_pk = found.values_list("thread", flat=True).first()
    if thread_pk is not None:
        with lock_thread_by_id(thread_pk) as writer:
            if execution := found.select_related("thread__project").first():
                if comment is None and rating == execution.rating:
                    comment = execution.feedback_comment
                writer.update_turn(execution, rating=rating, feedback_comment=comment or "")
                if rating == -1:
                    review_if_due(execution)
                return execution
    raise Refusal(
        "This project has no execution with this id. Send the id that load or save returned.",
        code="not_found",
        field="id",
        status=404,
    )
