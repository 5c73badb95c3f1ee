"""A form for each outside service. Each tries what was typed, and gives what to store."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.engine.values import JsonObject, iso
from memory.models.connections import Connection
from memory.providers import mem0, tess
from memory.providers.chat_memory import host_and_port
from memory.services.outside.chat_memory import open_memory
from memory.services.projects.connections import secret_of
from memory.services.projects.endpoints import endpoint_at
from memory.services.projects.outgoing import may_reach_private
from memory.views.forms import Form, ServiceKeyInput, TextField

_NOBODY = "tembory-connection-test"


class ConnectionForm(Form):
    url = TextField(label=_("Address"), max_length=500, required=True)
    secret = TextField(label=_("Key"), max_length=2000, widget=ServiceKeyInput())
    usual_url = ""

    def __init__(self, data: Any, *, kind: str, stored: Connection | None) -> None:
        settings = stored.settings if stored else {}
        initial = {
            "url": stored.url if stored else self.usual_url,
            "writes": bool(settings.get("writesSince")),
            **settings,
        }
        super().__init__(data, prefix=kind, initial=initial)
        self.stored = stored
        if stored:
            self.fields["secret"].help_text = _(
                "A key is stored. Leave this empty to keep it, unless the address changes."
            )

    def tried(self) -> tuple[str, str, JsonObject]:
        """The address, the secret and the settings. Raises OutgoingError."""
        url, secret = self.cleaned_data["url"].rstrip("/"), self.cleaned_data["secret"]
        if not secret and self.stored and url == self.stored.url:
            secret = secret_of(self.stored)
        return url, secret, {}


class TessForm(ConnectionForm):
    workspace = TextField(label=_("Workspace id"), max_length=100, required=True)
    usual_url = tess.ADDRESS

    def tried(self) -> tuple[str, str, JsonObject]:
        (url, secret, _settings), workspace = super().tried(), self.cleaned_data["workspace"]
        return (
            url,
            secret,
            {"workspace": workspace, "agents": tess.list_agents(endpoint_at(url, "", secret, workspace))},
        )


class Mem0Form(ConnectionForm):
    hosted = forms.BooleanField(label=_("This is Mem0's hosted service, and not my own server"), required=False)
    usual_url = mem0.ADDRESS

    def tried(self) -> tuple[str, str, JsonObject]:
        url, secret, _settings = super().tried()
        is_hosted = self.cleaned_data["hosted"] or url == mem0.ADDRESS
        mem0.Mem0(url, secret, is_hosted, may_reach_private(url)).search(_NOBODY, "test")
        return url, secret, {"hosted": is_hosted}


class ChatMemoryForm(ConnectionForm):
    url = TextField(
        label=_("Address"),
        help_text=_("For example redis://redis:6379/0 or postgresql://user@host:5432/database."),
        max_length=500,
        required=True,
    )
    secret = TextField(label=_("Password"), max_length=2000, widget=ServiceKeyInput())
    where = TextField(
        label=_("Table, or pattern of keys"),
        help_text=_("Empty means n8n_chat_histories, or every chat in that Redis. Name only this client's."),
        max_length=200,
    )
    everyMinutes = forms.TypedChoiceField(
        label=_("Read it"),
        coerce=int,
        initial=0,
        choices=[(0, _("Once, now")), (5, _("Every 5 minutes")), (60, _("Every hour"))],
    )
    writes = forms.BooleanField(
        label=_("Write new turns back to it, and delete there what is erased here"), required=False
    )

    def tried(self) -> tuple[str, str, JsonObject]:
        url, secret, _settings = super().tried()
        host_and_port(url)
        # A pasted address often holds the password, which must not be stored or shown in it.
        if (parts := urlsplit(url)).password is not None:
            user, host = f"{parts.username}@" if parts.username else "", parts.netloc.rpartition("@")[2]
            url, secret = parts._replace(netloc=user + host).geturl(), unquote(parts.password)
        since = (self.stored and self.stored.settings.get("writesSince")) or iso(timezone.now())
        settings = {name: self.cleaned_data[name] for name in ("where", "everyMinutes")}
        with open_memory(Connection(url=url, settings=settings), secret) as memory:
            memory.latest(_NOBODY, 1)
        return url, secret, settings | {"writesSince": since if self.cleaned_data["writes"] else None}


FORMS: dict[str, type[ConnectionForm]] = {"tess": TessForm, "mem0": Mem0Form, "chat_memory": ChatMemoryForm}
