from django.urls import path

from memory.views.threads import correcting, listing, page, refusals, search

urlpatterns = [
    path("threads", listing.thread_list, name="threads"),
    path("threads/turns", listing.turn_list, name="executions"),
    path("threads/refused", refusals.refusals, name="refusals"),
    path("threads/<int:pk>", page.thread_page, name="thread"),
    path("threads/<int:pk>/turns/<int:turn>/calls/<int:position>", page.raw_result, name="raw_result"),
    path("threads/<int:pk>/turns/<int:turn>/calls/<int:position>/status", correcting.call_status, name="call_status"),
    path("threads/<int:pk>/corrections", correcting.correct, name="correct"),
    path("threads/<int:pk>/corrections/<int:correction_pk>/undo", correcting.undo, name="undo_correction"),
    path("tool-kinds", correcting.tool_kind, name="tool_kind"),
    path("replay/apply", correcting.apply_replay, name="apply_replay"),
    path("search", search.search, name="search"),
]
