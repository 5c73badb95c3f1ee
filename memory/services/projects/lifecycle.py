"""Creating and finding projects."""

import re
from itertools import count

from django.contrib.auth.models import User
from django.utils.text import slugify

from memory.engine.errors import Refusal
from memory.engine.values import clip, gettext_noop
from memory.models.projects import Member, Project, Role
from memory.services.projects.audit import COMMAND_LINE, Area, audit
from memory.services.store.transactions import write_transaction

_SLUG = re.compile(r"[-\w]{1,50}", re.ASCII)
_CREATED = gettext_noop("Created the project")


def get_or_create_project(slug: str) -> Project:
    if not _SLUG.fullmatch(slug):
        suggestion = slugify(slug)[:50] or "salon"
        raise Refusal(
            f"{clip(slug, 60)!r} cannot name a project. Use up to 50 letters, digits, hyphens and underscores, "
            f"as in {suggestion}.",
            field="project",
        )
    with write_transaction():
        project, created = Project.objects.get_or_create(slug=slug, defaults={"name": slug})
        if created:
            audit(project, COMMAND_LINE, Area.SETTINGS, _CREATED)
    return project


def existing_project(slug: str) -> Project:
    if _SLUG.fullmatch(slug) and (project := Project.objects.filter(slug=slug).first()):
        return project
    known = ", ".join(Project.objects.values_list("slug", flat=True)[:20]) or "none yet"
    raise Refusal(f"There is no project {clip(slug, 60)!r}. Projects: {known}.", code="not_found", status=404)


def create_project(*, name: str, owner: User, time_zone: str = "UTC") -> Project:
    given = {"name": clip(name.strip(), 100), "settings": {} if time_zone == "UTC" else {"timeZone": time_zone}}
    stem = slugify(name)[:44].strip("-") or "project"
    with write_transaction():
        for attempt in count(1):
            slug = stem if attempt == 1 else f"{stem}-{attempt}"
            project, created = Project.objects.get_or_create(slug=slug, defaults=given)
            if created:
                break
        Member.objects.create(project=project, user=owner, role=Role.OWNER)
        audit(project, owner.get_username(), Area.SETTINGS, _CREATED)
    return project


def set_privacy(*, project: Project, redact_secrets: bool, mask_personal_data: bool, actor: str) -> None:
    with write_transaction():
        if redact_secrets != project.redact_secrets:
            on, off = gettext_noop("Turned redaction of secrets on"), gettext_noop("Turned redaction of secrets off")
            audit(project, actor, Area.SETTINGS, on if redact_secrets else off)
        if mask_personal_data != project.mask_personal_data:
            on, off = gettext_noop("Turned masking on"), gettext_noop("Turned masking off")
            audit(project, actor, Area.SETTINGS, on if mask_personal_data else off)
        project.redact_secrets, project.mask_personal_data = redact_secrets, mask_personal_data
        project.save(update_fields=["redact_secrets", "mask_personal_data"])
