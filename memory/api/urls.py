from django.urls import include, path

from memory.api.routes import (
    collections,
    contacts,
    corrections,
    debugger,
    erasure,
    export,
    feedback,
    imports,
    long_term,
    manual,
    monitoring,
    records,
    turns,
)

# Load and save come first, since patterns are tried in order.
_V1 = (turns, records, long_term, contacts, collections, debugger, corrections, feedback, imports, export, erasure)

urlpatterns = [
    path("api/v1/", include([pattern for routes in _V1 for pattern in routes.urlpatterns])),
    *monitoring.urlpatterns,
    *manual.urlpatterns,
]
