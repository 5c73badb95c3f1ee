from django.urls import path

from memory.views.knowledge import files, pages

urlpatterns = [
    path("knowledge", pages.collection_list, name="knowledge"),
    path("knowledge/<int:pk>", pages.collection_page, name="collection"),
    path("knowledge/<int:pk>/upload", files.upload, name="upload_notes"),
    path("knowledge/<int:pk>/files/delete", files.delete, name="delete_file"),
    path("knowledge/<int:pk>/rename", pages.rename_collection, name="rename_collection"),
    path("knowledge/<int:pk>/delete", pages.delete_collection, name="delete_collection"),
    path("knowledge/<int:pk>/notes/new", pages.note_page, name="new_note"),
    path("knowledge/<int:pk>/notes/<int:note_pk>", pages.note_page, name="note"),
    path("knowledge/<int:pk>/notes/<int:note_pk>/delete", pages.delete_note, name="delete_note"),
]
