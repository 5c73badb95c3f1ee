from django.urls import path

from memory.views.threads import listing, page, refusals

urlpatterns = [
    path("threads", listing.thread_list, name="threads"),
    path("threads/refused", refusals.refusals, name="refusals"),
    path("threads/<int:pk>", page.thread_page, name="thread"),
    path("search", listing.thread_list, name="search"),
]
