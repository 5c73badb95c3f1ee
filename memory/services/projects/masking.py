"""A project's stand-ins, and the way back from one to the id that it stands for."""

from django.utils.crypto import salted_hmac

from memory.engine.privacy import Masker
from memory.engine.privacy.detection import find_personal_data
from memory.models.projects import Project


def masker_for(project: Project) -> Masker:
    """Each project has its own, so two clients' reports cannot be joined on a customer."""
    return Masker(salted_hmac("stand-ins", project.slug, algorithm="sha256").digest())


def id_shown_as(project: Project, shown: str) -> str | None:
    """The thread's or contact's id that is masked as `shown`, or else the phone or email inside an id that is."""
    masker, inside = masker_for(project), None
    for rows in (project.threads, project.contacts):
        for external_id in rows.order_by("-pk").values_list("external_id", flat=True).iterator():
            for found in find_personal_data(external_id):
                if (stand_in := masker.stand_in(found.value)) in shown and masker.text(external_id) == shown:
                    return external_id
                if stand_in == shown:
                    inside = found.value
    return inside
