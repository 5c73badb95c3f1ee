"""Tables, a file per subject. Importing the files here registers them with Django."""

from memory.models import (  # noqa: F401
    agents,
    audit,
    cases,
    collections,
    connections,
    contacts,
    corrections,
    executions,
    findings,
    imports,
    jobs,
    keys,
    lookup,
    projects,
    received,
    refusals,
    reviews,
    rollups,
    search,
    sent_forms,
    summaries,
    threads,
    tool_events,
)
from tembory_admin import database  # noqa: F401 (it sets up each connection)
