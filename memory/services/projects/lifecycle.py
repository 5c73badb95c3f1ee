"""Creating and finding projects."""

import re
from itertools import count

from django.contrib.auth.models import User
from django.utils.text import slugify

from memory.engine.errors import Refusal
from memory.engine.values import clean_text, clip, gettext_noop
from memory.models.projects import Member, Project, Role
from memory.services.projects.audit import COMMAND_LINE, Area, audit
from memory.services.store.transactions import write_transaction

_SLUG = re.compile(r"[-\w]{1,50}", re.ASCII)
_CREATED = gettext_noop("Created the project")
_SWITCHED = {
    "redact_secrets": (gettext_noop("Turned redaction of secrets off"), gettext_noop("Turned redaction of secrets on")),
    "mask_personal_data": (gettext_noop("Turned masking off"), gettext_noop("Turned masking on")),
    "keep_media": (
        gettext_noop("Stopped storing files from tool calls"),
        gettext_noop("Started storing files from tool calls"),
    ),
    "share_across_namespaces": (
        gettext_noop("Stopped sharing profiles across namespaces"),
        gettext_noop("Started sharing profiles across namespaces"),
    ),
}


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
    known = ", ".join(Project.objects.filter(is_deleted=False).values_list("slug", flat=True)[:20]) or "none yet"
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


def rename_project(*, project: Project, name: str, actor: str) -> None:
    """The slug stays, so links and keys hold."""
    if not 0 < len(name := clean_text(name).strip()) <= 100:
        raise Refusal("A project's name takes from 1 to 100 characters.", field="name")
    with write_transaction():
        audit(
            project,
            actor,
            Area.SETTINGS,
            gettext_noop("Renamed the project from %(old)s to %(new)s"),
            old=project.name,
            new=name,
        )
        project.name = name
        project.save(update_fields=["name"])


def set_privacy(*, project: Project, actor: str, **switches: bool) -> None:
    with write_transaction():
        for name, is_on in switches.items():
            if is_on != getattr(project, name):
                audit(project, actor, Area.SETTINGS, _SWITCHED[name][is_on])
                setattr(project, name, is_on)
        project.save(update_fields=list(switches))
