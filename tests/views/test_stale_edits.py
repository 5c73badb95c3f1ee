import pytest
from django.db import transaction

from memory.models.contacts import Contact
from memory.views.stale_edits import merge_edits, seen_name, value_hash
from tests.support.forms import every_form, form_with, forms_in
from tests.support.traffic import one_of_everything, page_address

SETTINGS = "/p/salon/settings"


def test_every_form_that_starts_from_stored_text_says_what_it_started_from(api, owner, project):
    unguarded = [
        (form.address, name)
        for form in every_form(owner, one_of_everything(api, project))
        for name, field in form.fields.items()
        # A rerun starts from a stored prompt, and changes nothing.
        if not form.address.endswith(("/rerun", "/cases"))
        if field["type"] in ("text", "url")
        if any(form.values[name]) and f"seen_{name}" not in form.values
    ]
    assert unguarded == []


def test_every_form_is_read_against_the_stored_values_that_it_was_drawn_from(api, owner, project, monkeypatch):
    compared, unread = set(), set()

    def watch(form):
        stored = (field for field in form if field.name in form.initial)
        compared.update((seen_name(field), value_hash(field, field.initial)) for field in stored)
        merge_edits(form)

    monkeypatch.setattr("memory.views.forms.merge_edits", watch)
    for form in every_form(owner, one_of_everything(api, project)):
        compared.clear()
        with transaction.atomic():
            form.send(owner, **form.buttons[0] if form.buttons else {})
            transaction.set_rollback(True)
        drawn = {(f"seen_{name}", seen) for name in form.fields for seen in form.values.get(f"seen_{name}", ())}
        unread |= {(form.address, name) for name, _ in drawn - compared}
    assert unread == set()


def test_turning_one_privacy_switch_on_leaves_the_others_on(owner, project):
    for name in ("mask_personal_data", "keep_media"):
        form_with(owner, "/p/salon/settings/privacy", name).send(owner, **{name: "on"})
    project.refresh_from_db()
    assert project.redact_secrets and project.mask_personal_data and project.keep_media


@pytest.mark.parametrize(
    ("page", "name"), [("contact", "notes"), ("note", "text"), ("key", "name"), ("thread", "text")]
)
def test_saving_over_a_newer_edit_shows_both_and_asks(api, owner, project, page, name):
    objects = one_of_everything(api, project)
    address = page_address(page, objects) + "?panel=slm"
    first, second = (form_with(owner, address, f"seen_{name}") for _ in range(2))
    first.send(owner, **{name: "From Ana"})

    asked = second.send(owner, **{name: "From Bia"})
    assert asked.status_code == 409 and "From Ana" in asked.text and "From Bia" in asked.text
    assert form_with(owner, address, f"seen_{name}").values[name] == ["From Ana"]

    forms_in(asked.text, second.address)[-1].send(owner)
    assert form_with(owner, address, f"seen_{name}").values[name] == ["From Bia"]


def test_line_endings_are_no_edit(api, owner):
    api.post("contacts", {"contactId": "ana", "notes": "One\r\nTwo\u2028Three"})
    form = form_with(owner, Contact.objects.get().get_absolute_url(), "notes")
    assert form.send(owner, notes="Changed").status_code == 302


def test_edits_of_different_settings_are_both_kept_and_of_one_are_asked_about(owner, project):
    first, second, third = (form_with(owner, SETTINGS, "preset") for _ in range(3))
    first.send(owner, preset="productionNano", semanticFallback="on")
    second.send(owner, lastTurns="4")
    project.refresh_from_db()
    assert project.settings == {"preset": "productionNano", "lastTurns": 4, "semanticFallback": True}
    asked = third.send(owner, preset="audit")
    assert asked.status_code == 409 and "Nano" in asked.text and "Audit" in asked.text
