from memory.api import collections, contacts, longterm

urlpatterns = [*longterm.urlpatterns, *contacts.urlpatterns, *collections.urlpatterns]
