from django.urls import path

from memory.views.reports import conversations, outcomes, report

urlpatterns = [
    path("overview/report", report.report_page, name="report"),
    path("settings/report", outcomes.settings_page, name="report_settings"),
    path("settings/report/outcome", outcomes.change_outcome, name="change_outcome"),
    path("settings/report/price", outcomes.change_price, name="change_price"),
    path("settings/report/clients", outcomes.change_shown, name="change_shown"),
    path("conversations", conversations.conversation_list, name="conversations"),
    path("conversations/<int:pk>", conversations.transcript, name="transcript"),
    path("conversations/<int:pk>/<int:turn>", conversations.shown_turn, name="shown_turn"),
]
