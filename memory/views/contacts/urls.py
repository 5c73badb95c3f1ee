from django.urls import path

from memory.views.contacts import editing, listing, pages

urlpatterns = [
    path("contacts", listing.contact_list, name="contacts"),
    path("contacts/<int:pk>", pages.contact_page, name="contact"),
    path("contacts/<int:pk>/notes", editing.save_notes, name="contact_notes"),
    path("contacts/<int:pk>/properties", editing.save_property, name="contact_property"),
    path("contacts/<int:pk>/profile", editing.save_profile_value, name="contact_profile"),
    path("contacts/<int:pk>/link", editing.link, name="link_contact"),
    path("contacts/<int:pk>/unlink", editing.unlink, name="unlink_contact"),
]
