from django.urls import path

from memory.views.summaries import actions, model_settings

urlpatterns = [
    path("settings/models", model_settings.model_settings, name="model_settings"),
    path("threads/<int:pk>/conversations/<int:first_turn>/summary", actions.change_finished, name="finished_summary"),
    path("threads/<int:pk>/close", actions.close, name="close_conversation"),
    path("threads/<int:pk>/summary", actions.edit, name="edit_summary"),
    path("threads/<int:pk>/summary/regenerate", actions.regenerate, name="regenerate_summary"),
    path("threads/<int:pk>/summary/<int:summary_pk>", actions.version, name="summary_version"),
    path("threads/<int:pk>/summary/<int:summary_pk>/undo", actions.undo, name="undo_summary"),
]
