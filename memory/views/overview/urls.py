from django.urls import path

from memory.views.overview import pages

urlpatterns = [path("overview", pages.overview, name="overview")]
