from django.urls import path

from memory.views.channel import views

urlpatterns = [
    path("settings/whatsapp", views.channel_page, name="channel_settings"),
    path("threads/<int:pk>/handoff", views.handoff, name="handoff"),
]
