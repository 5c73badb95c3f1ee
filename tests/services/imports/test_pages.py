import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from memory.models.imports import Import
from memory.services.projects.connect import WORKFLOWS
from tests.support.clients import Api, sign_in

CONNECT, IMPORTS = "/p/salon/settings/connect", "/p/salon/settings/import"
TABLE = b"session_id,role,content,timestamp\ns,user,Oi,03/04/2026\ns,robot,Oi,\n"


def upload(client, **fields):
    return client.post(IMPORTS, {"file": SimpleUploadedFile("5511900000101.csv", TABLE), **fields}, follow=True).text


def shown(page):
    return re.search(r'name="shown" value="(\w+)"', page)[1]


def test_the_upload_page_asks_about_dates_shows_what_it_understood_and_imports_only_that(owner):
    assert "Is the day or the month first in 03/04/2026?" in upload(owner)
    preview = upload(owner, dateOrder="dmy")
    assert "Table of messages" in preview and "3 Apr 2026" in preview and "line 3" in preview
    assert "4 Mar 2026" in upload(owner, dateOrder="mdy", shown=shown(preview))
    assert not Import.objects.exists()
    report = upload(owner, dateOrder="dmy", shown=shown(preview))
    assert "What was skipped" in report and "line 3" in report
    listed = owner.get(IMPORTS).text
    assert "Done, with skips" in listed and "5511900000101" not in listed


def test_a_viewer_can_neither_import_nor_make_a_key(project):
    viewer = sign_in(project, "viewer")
    answers = [viewer.get(IMPORTS), viewer.post(IMPORTS), viewer.post(CONNECT), viewer.get(CONNECT)]
    assert [answer.status_code for answer in answers] == [403, 403, 403, 200]


def test_the_connect_page_makes_a_key_and_turns_green_on_its_first_whole_turn(owner):
    text = owner.post(CONNECT).text
    assert "Waiting for the first request" in text
    api, status = Api(re.search(r"Bearer (tmb_\w+)", text)[1]), reverse("connect_status", args=["salon"])
    api.post("load", {"threadId": "undefined"})
    assert "it was refused" in owner.get(status).text
    api.save(input="Oi", output="Olá")
    assert "none has loaded its memory yet" in owner.get(status).text
    url = api.turn("Oi", "Olá")["url"]
    green = owner.get(status).text
    assert "notice ok" in green and url.removeprefix("http://testserver") in green and "hx-get" not in green


@pytest.mark.parametrize("name", WORKFLOWS)
@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("", "http://testserver"),
        ("http://tembory_web:8000/api/v1/", "http://tembory_web:8000"),
        ("http://a/{{ 1 }}", "http://testserver"),
    ],
)
def test_a_workflow_calls_this_server_and_uses_only_built_in_nodes(owner, name, typed, address):
    nodes = owner.get(f"{CONNECT}/{name}.json", {"address": typed}).json()["nodes"]
    urls = [
        node["parameters"]["url"] for node in nodes if node["parameters"].get("genericAuthType") == "httpBearerAuth"
    ]
    assert urls and all(url.startswith(f"{address}/api/v1/") for url in urls)
    assert all(node["type"].startswith(("n8n-nodes-base.", "@n8n/n8n-nodes-langchain.")) for node in nodes)
    # n8n's editor does not save a credential that is picked in the place of a placeholder.
    assert not any("credentials" in node for node in nodes)


def test_the_preview_of_a_large_file_reads_only_its_beginning(owner, monkeypatch):
    monkeypatch.setattr("memory.services.imports.preview.SMALL_BYTES", 30_000)
    rows = "session_id,role,content\n" + "".join(f"s{number},user,Oi\n" for number in range(9000))
    page = owner.post(IMPORTS, {"file": SimpleUploadedFile("a.csv", rows.encode())}).context
    assert page["preview"].is_partial and 1000 < page["preview"].turns < 9000
