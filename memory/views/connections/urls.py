from django.urls import path

from memory.views.connections import page

urlpatterns = [path("settings/connections", page.connections_page, name="connections")]
