import os
import re
import shutil
import subprocess
import sys

import polib
import pytest

from tests.support.route_rules import PAGES
from tests.support.server import ROOT
from tests.support.traffic import download, one_of_everything, page_address

CATALOGUE = ROOT / "memory/locale/pt_BR/LC_MESSAGES/django.po"
MEND = "run `make translations`, translate the empty and fuzzy entries of django.po, and run it again"
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%|%|\{\w*\}|</?\w+")
PORTUGUESE = {"Accept-Language": "pt-BR,pt;q=0.9,en;q=0.8"}


def read_catalogue():
    return polib.pofile(str(CATALOGUE))


def texts(entries):
    return {(entry.msgctxt, entry.msgid): (entry.msgstr, entry.msgstr_plural) for entry in entries}


@pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")
def test_every_marked_string_is_translated_and_no_other(tmp_path):
    for folder in ("memory", "templates", "tembory_admin"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("locale", "__pycache__"))
    (tmp_path / "locale").mkdir()
    # With no settings, the catalogue is written to the copy.
    command = [sys.executable, "-m", "django", "makemessages", "--locale", "pt_BR"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, check=True)
    extracted = polib.pofile(str(tmp_path / "locale/pt_BR/LC_MESSAGES/django.po"))
    marked, translated = set(texts(extracted)), set(texts(read_catalogue().translated_entries()))
    assert (marked - translated, translated - marked) == (set(), set()), MEND


def test_the_compiled_catalogue_is_up_to_date():
    assert texts(polib.mofile(str(CATALOGUE.with_suffix(".mo")))) == texts(read_catalogue().translated_entries()), MEND


def test_translations_keep_their_placeholders_and_tags():
    wrong = []
    for entry in read_catalogue().translated_entries():
        wanted = set(PLACEHOLDER.findall(entry.msgid_plural or entry.msgid))
        singular, plural = (set(PLACEHOLDER.findall(entry.msgstr_plural.get(form, entry.msgstr))) for form in (0, 1))
        if plural != wanted or not singular <= wanted:
            wrong.append(entry.msgid)
    assert wrong == []


@pytest.mark.parametrize(("header", "heading"), [("pt-BR", "Entrar"), ("pt-PT", "Entrar"), ("de", "Sign in")])
def test_the_language_follows_the_browser_until_it_is_switched(client, db, header, heading):
    assert f"<h1>{heading}</h1>" in client.get("/login", headers={"Accept-Language": header}).text
    client.post("/language", {"language": "en"})
    assert "<h1>Sign in</h1>" in client.get("/login", headers={"Accept-Language": header}).text


def test_no_page_shows_an_english_sentence_and_the_api_stays_in_english(api, owner, project):
    objects = one_of_everything(api, project)
    addresses = [page_address(name, objects) for name in PAGES if name != "connect_workflow"]
    addresses += [f"{page_address('thread', objects)}?turn=2&panel={panel}" for panel in ("tools", "sentToAgent")]
    pages = [owner.get(address, headers=PORTUGUESE).text for address in addresses]
    pages.append(download(owner.get("/p/salon/export?format=html", headers=PORTUGUESE)).decode())
    # What the API answered is quoted as it was, and marked as English.
    shown = re.sub(r'lang="en">[^<]*|<pre id="[\w-]+" hidden>[^<]*', "", "".join(pages))
    sentences = [
        entry.msgid for entry in read_catalogue() if entry.msgid.count(" ") > 2 and entry.msgid != entry.msgstr
    ]
    assert [sentence for sentence in sentences if sentence in shown] == []
    assert "failed: no such provider" not in shown
    reply = api.client.get(f"/api/v1/executions/{objects['execution']}", headers=PORTUGUESE)
    assert "failed: no such provider" in reply.text
