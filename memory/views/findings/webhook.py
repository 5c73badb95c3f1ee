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
    reads_address = action not in ("off", "new_secret")
    form = WebhookForm(posted(request) if reads_address else None, initial={"url": project.webhook_url})
    is_unsaved = False
    if form.is_valid() and action == "test" and project.webhook_url:
        _send_test(request, form.cleaned_data["url"])
        is_unsaved = form.has_changed()
    elif form.is_valid():
        secret = webhooks.set_webhook(project, form.cleaned_data["url"], actor=request.actor)
        form = WebhookForm(initial={"url": project.webhook_url})
        messages.success(request, _("The address was saved. Send a test to check that it works."))
    elif action == "new_secret" and project.webhook_url:
        secret = webhooks.set_webhook(project, project.webhook_url, actor=request.actor, new_secret=True)
    elif action == "off":
        webhooks.set_webhook(project, "", actor=request.actor)
        messages.success(request, _("Alerts are off."))
    # A redirect would lose a new secret, or an address that was tested and is not saved yet.
    if request.method == "POST" and not (secret or is_unsaved or form.errors):
        return HttpResponseRedirect(request.path)
    deliveries = [_delivery_row(delivery) for delivery in webhooks.recent_deliveries(project)[:_SHOWN_DELIVERIES]]
    context = {"form": form, "secret": secret, "deliveries": deliveries, "example": webhooks.sample_payload(project)}
    return page(
        request,
        "findings/webhook.html",
        context | {"alerts": webhooks.alerts_state(project)},
        status=400 if form.errors else 200,
    )


def _send_test(request: ProjectRequest, url: str) -> None:
    if error := _delivery_row(webhooks.send_test(request.project, url))["error"]:
        messages.error(request, error)
    elif url != request.project.webhook_url:
        messages.warning(request, _("This address accepted the test, but it is not saved yet."))
    else:
        messages.success(request, _("The webhook accepted the test."))


def _delivery_row(delivery: WebhookDelivery) -> JsonObject:
    tones = {"delivered": "ok", "retrying": "warning", "failed": "error"}
    return {
        "delivery": delivery,
        "tone": tones.get(delivery.outcome, ""),
        "error": _(delivery.error) % delivery.error_details if delivery.error else "",
    }
