"""Who may see and change a project's pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from memory.engine.errors import Refusal
from memory.engine.values import Cleaner, JsonObject
from memory.models.projects import Project, Role
from memory.services.erasure.finishing import finish_erasures
from memory.services.projects.sentences import translated
from memory.views.errors import error_page
from memory.views.forms import ActionForm
from memory.views.live import unless_unchanged
from memory.views.privacy.masking import mask_response
from memory.views.privacy.sealed_links import SealedLinks
from memory.views.stale_edits import StaleEdit

View = Callable[..., HttpResponseBase]


class ProjectRequest(HttpRequest):
    user: User
    htmx: HtmxDetails
    project: Project
    # Every project that the user may open.
    projects: list[Project]
    role: Role
    # The user's name, for the audit log.
    actor: str


def project_view(*, read: Role = Role.VIEWER, write: Role = Role.OPERATOR) -> Callable[[View], View]:
    """GET needs the role `read` and any other method `write`. The view is called without the slug."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(plain_request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            request = cast(ProjectRequest, plain_request)
            if not request.user.is_authenticated:
                return _to_login(request)
            _enter_project(request, slug)
            if not request.role.covers(read if request.method in ("GET", "HEAD") else write):
                raise PermissionDenied
            is_masked = request.project.mask_personal_data and not request.role.covers(Role.OPERATOR)
            request.project.is_read_masked = is_masked
            if is_masked:
                request.GET = SealedLinks(request.project).opened(request.GET)  # type: ignore[assignment]
            try:
                finish_erasures(request.project)
                response = view(request, **kwargs)
            except Refusal as refusal:
                response = _refused(request, refusal)
            except StaleEdit as stale:
                response = _ask_which_stays(request, stale)
            if request.htmx and request.method == "POST" and response.status_code == 302:
                response = HttpResponseClientRedirect(response["Location"])
            if response.status_code == 405:
                response = _form_not_sent(request, allowed=response["Allow"])
            if is_masked:
                response = mask_response(response, request.project)
            response = unless_unchanged(request, response)
            add_never_cache_headers(response)
            return response

        return guarded

    return decorate


owners_only = project_view(read=Role.OWNER, write=Role.OWNER)


def page(request: ProjectRequest, template: str, context: JsonObject | None = None, status: int = 200) -> HttpResponse:
    """Renders with `project`, `can_view`, `can_operate` and `is_owner`."""
    roles = {
        "can_view": request.role.covers(Role.VIEWER),
        "can_operate": request.role.covers(Role.OPERATOR),
        "is_owner": request.role == Role.OWNER,
    }
    return render(request, template, {"project": request.project, **roles, **(context or {})}, status=status)


def query(request: HttpRequest) -> dict[str, str]:
    """The query string, safe to hand to a database."""
    return cast(dict[str, str], Cleaner().value(request.GET.dict()))


def csv_separator(request: HttpRequest) -> str:
    """Excel splits at the separator of its own language, which for Portuguese is the semicolon."""
    return "," if request.LANGUAGE_CODE == "en" else ";"


def own_address(request: HttpRequest) -> str:
    """This server's address, with no slash at its end."""
    return str(settings.PUBLIC_URL or request.build_absolute_uri("/")).rstrip("/")


def back(request: HttpRequest, fallback: str) -> HttpResponse:
    """A redirect to the form's `next`, if that is a page of this site."""
    wanted = ActionForm.read(request)["next"]
    return HttpResponseRedirect(wanted if url_has_allowed_host_and_scheme(wanted, None) else fallback)


def done(request: HttpRequest, message: str, fallback: str) -> HttpResponse:
    """Says what a form did, on the page that it came from."""
    messages.success(request, message)
    return back(request, fallback)


def visible_projects(user: User) -> list[Project]:
    """Each with the user's `role` in it."""
    if user.is_superuser:
        return list(Project.objects.filter(is_deleted=False))
    return list(Project.objects.filter(members__user=user).annotate(role=F("members__role")))


def _enter_project(request: ProjectRequest, slug: str) -> None:
    request.projects = visible_projects(request.user)
    project = next((project for project in request.projects if project.slug == slug), None)
    if project is None:
        raise Http404
    request.project, request.actor = project, request.user.get_username()
    request.role = Role(getattr(project, "role", Role.OWNER))
    timezone.activate(project.zone)


def _to_login(request: ProjectRequest) -> HttpResponse:
    if request.htmx:
        return HttpResponseClientRedirect(redirect_to_login(request.htmx.current_url_abs_path or "/").url)
    return redirect_to_login(request.get_full_path())


def _refused(request: ProjectRequest, refusal: Refusal) -> HttpResponse:
    if refusal.status == 404:
        raise Http404
    if ActionForm.read(request)["next"] and not request.htmx:
        messages.error(request, translated(refusal.detail))
        return back(request, reverse("threads", args=[request.project.slug]))
    return error_page(request, refusal.status, _("That did not work"), translated(refusal.detail))


def _ask_which_stays(request: ProjectRequest, stale: StaleEdit) -> HttpResponse:
    drawn = {"csrfmiddlewaretoken", *(clash.name for clash in stale.clashes if clash.is_long_text)}
    hidden = [(name, value) for name, values in stale.data.lists() if name not in drawn for value in values]
    context = {"clashes": stale.clashes, "hidden": hidden, "back_url": back(request, request.path)["Location"]}
    return page(request, "forms/stale_edit.html", context, status=409)


def _form_not_sent(request: ProjectRequest, allowed: str) -> HttpResponse:
    """Signing in again, or switching the language, comes back to a form's address without the form."""
    advice = _("This address only receives a form. Go back to the page and press its button again.")
    response = error_page(request, 405, _("Nothing was changed"), advice)
    response["Allow"] = allowed
    return response
