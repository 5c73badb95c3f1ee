import csv
import io

import pytest
from django.contrib.auth.models import User

from memory.formats.export import check_seal
from memory.models.projects import Project
from memory.services.projects.audit import Area, audit
from tests.support.traffic import download

LOG = "/p/salon/settings/audit"


@pytest.fixture
def events(owner, api, project):
    owner.post("/p/salon/keys", {"name": "<b>n8n", "permissions": "memory"})
    owner.post("/p/salon/settings/privacy", {"redact_secrets": "on", "mask_personal_data": "on", "keep_media": "on"})
    api.save(input="Oi", output="Olá")
    api.post("erase", {"threadId": "t1"})
    audit(Project.objects.create(slug="shop", name="Shop"), "rui", Area.KEY, "Something of another project")
    audit(None, "command line", Area.EXPORT, "Backed up the server")


def areas(client, **filters):
    return [event.area for event, _ in client.get(LOG, filters).context["rows"]]


def test_the_log_lists_this_projects_events_newest_first(owner, events):
    assert areas(owner) == ["erasure", "settings", "key"]
    assert "&lt;b&gt;n8n" in owner.get(LOG).text


def test_only_the_administrator_sees_the_servers_own_events(owner, events):
    User.objects.update(is_superuser=True)
    assert areas(owner) == ["export", "erasure", "settings", "key"]


def test_it_filters_by_area_person_and_day(owner, events):
    assert areas(owner, area="key") == ["key"]
    assert areas(owner, actor="KEY test") == ["erasure"]
    assert areas(owner, until="2001-01-01") == areas(owner, since="nonsense") == areas(owner, until="9999-12-31") == []
    assert len(areas(owner, since="2001-01-01")) == 3


def test_it_pages(owner, project):
    for number in range(60):
        audit(project, "ana", Area.KEY, "Event %(number)s", number=number)
    older = owner.get(LOG, {"cursor": owner.get(LOG).context["cursor"]})
    assert [action for _, action in older.context["rows"]] == [f"Event {number}" for number in reversed(range(10))]


def test_it_exports_what_the_filters_show_and_records_that_too(owner, events):
    sheet = download(owner.get(LOG, {"area": "settings", "format": "csv"})).decode("utf-8-sig")
    assert [row["action"] for row in csv.DictReader(io.StringIO(sheet))] == ["Turned masking on"]
    assert check_seal(io.BytesIO(download(owner.get(LOG, {"format": "jsonl"})))).count == 5


def test_no_request_changes_an_event(owner, project, events):
    before = list(project.audit_events.values())
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        owner.generic(method, LOG)
    assert list(project.audit_events.values()) == before
