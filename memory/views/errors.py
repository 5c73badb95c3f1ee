"""Error pages."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _


def error_page(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    return render(request, "error.html", {"title": title, "advice": advice}, status=status)


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = _("Go back, reload the page and try again. Behind a proxy, set TEMBORY_URL to the address in the browser.")
    return error_page(request, 403, _("This form has expired"), advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = _("It may have been erased, or it belongs to a project that you are not a member of.")
    return error_page(request, 404, _("There is nothing here"), advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, _("Your role does not allow this"), _("Ask an owner of the project."))
