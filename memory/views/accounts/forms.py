from typing import Any

from django.contrib.auth import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

_PASSWORD_RULE = _("At least 8 characters. Not a common password, and not only digits.")


class SignInForm(forms.AuthenticationForm):
    error_messages = dict.fromkeys(("invalid_login", "inactive"), _("The username or the password is wrong."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = _("Username")

    def clean_username(self) -> str:
        """A phone's keyboard capitalizes the first letter."""
        typed: str = self.cleaned_data["username"]
        alike = list(User.objects.filter(username__iexact=typed).values_list("username", flat=True))
        return alike[0] if len(alike) == 1 else typed


class NewAccountForm(forms.UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _word(self, "username", _("Username"), _("An email address will do. It names you in the audit log."))
        _word(self, "password1", _("Password"), _PASSWORD_RULE)
        _word(self, "password2", _("Password again"))


class PasswordForm(forms.PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _word(self, "old_password", _("Current password"))
        _word(self, "new_password1", _("New password"), _PASSWORD_RULE)
        _word(self, "new_password2", _("New password again"))


def _word(form: Any, name: str, label: object, help_text: object = "") -> None:
    form.fields[name].label, form.fields[name].help_text = label, help_text
