from django.urls import path

from memory.views.findings import decisions, inbox, webhook

urlpatterns = [
    path("findings", inbox.inbox, name="findings"),
    path("findings/<int:pk>/decide", decisions.decide, name="finding_decide"),
    path("findings/<slug:code>", inbox.group, name="finding_group"),
    path("findings/<slug:code>/decide", decisions.decide_group, name="finding_group_decide"),
    path("settings/alerts", webhook.webhook_settings, name="webhook_settings"),
]
