import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models.collections import Collection, Note
from tests.support.clients import ok

OLD, NEW = "Serviço;Preço\nCorte;80\nEscova;60\n", "Serviço;Preço\nCorte;95\nEscova;70\nTinta;120\n"


@pytest.fixture
def put(api):
    def upload(name, content):
        return ok(api.request("PUT", f"collections/prices/files/{name}", content.encode()))

    ok(api.post("collections", {"name": "prices", "text": "Typed by hand"}))
    upload("preços.csv", OLD)
    return upload


def files(api):
    return [(file["name"], file["notes"]) for file in ok(api.get("collections/prices/files"))["results"]]


@pytest.mark.parametrize("name", ["preços (1).csv", "Precos - Cópia (2).CSV", "Cópia de preços.csv", "preços copy.tsv"])
def test_a_copy_of_a_file_replaces_it_and_says_so(api, put, name):
    assert (put(name, NEW)["replaced"], files(api)) == ("preços.csv", [(name, 3)])


@pytest.mark.parametrize(("name", "content"), [("filial.csv", NEW), ("preços (2).csv", "Bebida;Preço\nÁgua;4\n")])
def test_a_file_that_only_resembles_another_is_kept_beside_it_with_a_warning(api, put, name, content):
    assert "preços.csv is much like this file" in put(name, content)["warnings"][0]
    assert len(files(api)) == 2
    assert (put(f"{name}?replaces=preços.csv", content)["replaced"], len(files(api))) == ("preços.csv", 1)


def test_both_are_kept_on_request_and_one_is_deleted_by_name(api, put):
    put("preços (1).csv?keepBoth=true", NEW)
    assert (put("preços.csv", OLD)["replaced"], files(api)) == (
        "preços.csv",
        [("preços (1).csv", 3), ("preços.csv", 2)],
    )
    ok(api.request("DELETE", "collections/prices/files/preços.csv"))
    assert (files(api), Note.objects.count()) == ([("preços (1).csv", 3)], 4)
    assert api.request("DELETE", "collections/prices/files/preços.csv").status_code == 404


def test_a_preview_or_a_refused_file_changes_nothing(api, put):
    preview = put("preços.csv?preview=true", NEW + "Total;285\n")
    assert (len(preview["added"]), preview["warnings"]) == (3, ["A row of totals was left out. (line 5)"])
    assert api.request("PUT", "collections/prices/files/preços.csv", b"Corte;95\n").json()["code"] == "no_header"
    assert files(api) == [("preços.csv", 2)]


def test_the_page_stores_only_what_it_showed_and_asks_about_a_like_file(api, put, owner):
    path = Collection.objects.get().get_absolute_url()

    def send(content, **fields):
        return owner.post(f"{path}/upload", {"file": SimpleUploadedFile("tabela.csv", content.encode()), **fields})

    preview = send(NEW)
    assert "Preço: 95" in preview.text and "Is this a new version of preços.csv?" in preview.text
    shown = preview.context["shown"]
    send(NEW, shown=shown)
    send(NEW.replace("95", "59"), shown=shown, earlier_0="replace")
    assert files(api) == [("preços.csv", 2)]
    send(NEW, shown=shown, earlier_0="replace")
    assert files(api) == [("tabela.csv", 3)]
    assert "its 3 notes" in owner.post(f"{path}/files/delete", {"name": "tabela.csv"}, follow=True).text
    assert Note.objects.get().text == "Typed by hand"
