"""Signing in, joining by a link, and changing a password."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.cache import never_cache

from memory.engine.errors import Refusal
from memory.services.access.accounts import audit_account, audit_failed_sign_in, set_password
from memory.services.access.members import accept_invitation, already_has_access, find_invitation
from memory.services.store.crypto import token_digest
from memory.views.accounts.forms import NewAccountForm, PasswordForm, SignInForm
from memory.views.errors import error_page
from memory.views.forms import posted

# In the session: the link that it joined by, so that Back does not say that the link is dead.
_JOINED = "joined_by"


class SignIn(LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {"has_accounts": User.objects.exists()}

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        audit_account(form.get_user(), gettext_noop("Signed in from %(address)s"), address=_address(self.request))
        return super().form_valid(form)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        # Only attempts that count towards the lock-out, so that nobody can flood the log.
        if form.non_field_errors() and not getattr(self.request, "axes_locked_out", False):
            audit_failed_sign_in(form.cleaned_data["username"], _address(self.request))
        return super().form_invalid(form)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = find_invitation(token)
    if invitation is None:
        return redirect("home") if request.session.get(_JOINED) == token_digest(token) else _dead_link(request)
    if request.user.is_authenticated and already_has_access(invitation=invitation, user=request.user):
        advice = _("This link is still unused. Send it to the person whom it is for.")
        return error_page(request, 200, _("You already have this access"), advice)
    form = None if request.user.is_authenticated else NewAccountForm(posted(request))
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
    user = form.save(commit=False) if form else cast(User, request.user)
    try:
        accept_invitation(invitation=invitation, user=user)
    except Refusal as refusal:
        return error_page(request, refusal.status, _("That did not work"), _(refusal.detail))
    if form:
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    request.session[_JOINED] = token_digest(token)
    return redirect("project", invitation.project.slug) if invitation.project else redirect("home")


@never_cache
@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = PasswordForm(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    set_password(user=user, password=form.cleaned_data["new_password1"])
    update_session_auth_hash(request, user)
    messages.success(request, _("Your password was changed, and your other devices were signed out."))
    return redirect("home")


def _dead_link(request: HttpRequest) -> HttpResponse:
    advice = _("It was used, withdrawn or has expired. Ask the person who sent it for a new one.")
    return error_page(request, 404, _("This link no longer works"), advice)


def _address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))
