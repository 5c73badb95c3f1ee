"""The settings of the findings webhook."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.engine.values import JsonObject
from memory.models.findings import WebhookDelivery
from memory.providers.http import OutgoingError, check_address
from memory.services.findings import webhooks
from memory.services.projects.outgoing import may_reach_private
from memory.views.access import ProjectRequest, owners_only, page
from memory.views.forms import ActionForm, Form, posted

_SHOWN_DELIVERIES = 10


class WebhookForm(Form):
    url = forms.CharField(
        label=gettext_lazy("Webhook address"),
        help_text=gettext_lazy("In n8n, add a Webhook node set to POST and copy its production URL."),
        max_length=2000,
        widget=forms.URLInput(attrs={"placeholder": "https://n8n.example.com/webhook/…", "autocomplete": "off"}),
    )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            check_address(url, allow_private=may_reach_private(url))
        except OutgoingError as error:
            raise forms.ValidationError(_(error.message) % error.details) from None
        return url


@owners_only
def webhook_settings(request: ProjectRequest) -> HttpResponse:
    project, action, secret = request.project, ActionForm.read(request)["action"], ""
    is_saving = request.method == "POST" and action not in ("test", "off", "new_secret")
    form = WebhookForm(posted(request) if is_saving else None, initial={"url": project.webhook_url})
    if form.is_valid():
        secret = webhooks.set_webhook(project, form.cleaned_data["url"], actor=request.actor)
        messages.success(request, _("New findings will be sent to this address."))
    elif action == "new_secret" and project.webhook_url:
        secret = webhooks.set_webhook(project, project.webhook_url, actor=request.actor, new_secret=True)
    elif action == "off":
        webhooks.set_webhook(project, "", actor=request.actor)
        messages.success(request, _("Alerts are off."))
    elif action == "test" and project.webhook_url:
        _send_test(request)
    # A new secret is shown in this answer and never again, so that answer cannot be a redirect.
    if request.method == "POST" and not secret and not form.errors:
        return HttpResponseRedirect(request.path)
    deliveries = [_delivery_row(delivery) for delivery in webhooks.recent_deliveries(project)[:_SHOWN_DELIVERIES]]
    context = {"form": form, "secret": secret, "deliveries": deliveries, "example": webhooks.sample_payload(project)}
    return page(request, "findings/webhook.html", context, status=400 if form.errors else 200)


def _send_test(request: ProjectRequest) -> None:
    if error := _delivery_row(webhooks.send_test(request.project))["error"]:
        messages.error(request, error)
    else:
        messages.success(request, _("The webhook accepted the test."))


def _delivery_row(delivery: WebhookDelivery) -> JsonObject:
    tones = {"delivered": "ok", "retrying": "warning", "failed": "error"}
    return {
        "delivery": delivery,
        "tone": tones.get(delivery.outcome, ""),
        "error": _(delivery.error) % delivery.error_details if delivery.error else "",
    }
