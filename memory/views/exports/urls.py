from django.urls import path

from memory.views.exports import views

urlpatterns = [path("export", views.export, name="export")]
