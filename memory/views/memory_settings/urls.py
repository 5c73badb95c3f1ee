from django.urls import path

from memory.views.memory_settings.page import memory_settings

urlpatterns = [path("settings", memory_settings, name="settings")]
