"""A project with a little of everything in it, and ways to look at all that is stored."""

import json
from io import BytesIO

from django.apps import apps
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from memory.engine.review.rules import Rule
from memory.formats.notes import NoteDraft
from memory.models.contacts import Contact
from memory.models.context_chains import read_context
from memory.models.projects import Role
from memory.services.access.members import invite
from memory.services.channel.unanswered import report_unanswered
from memory.services.contacts.editing import Property, link_contacts, update_contact
from memory.services.export.restore import restore_export
from memory.services.knowledge.collections import add_notes, ensure_collection
from memory.services.review.rules import save_rule
from memory.services.summaries.editing import edit_summary
from memory.services.threads.indexing import index_waiting_threads
from tests.support.clients import ok, run_jobs
from tests.support.route_rules import PAGES, SHARED_WORDS

AGENT = {"model": "gpt-4.1-mini", "systemPrompt": "Você atende um salão."}
SLOTS = ("check_slots", {"day": "friday"}, {"slots": [{"providerId": "prv_481"}]})
WRONG_BOOKING = ("create_booking", {"providerId": "prv_123"}, {"error": "no such provider"})


def settle():
    run_jobs()
    index_waiting_threads()


def fill(api, project):
    marina = {"threadId": "5511900000101", "contactId": "marina"}
    api.turn("Meu nome é Marina. Tem horário sexta?", "Tenho 14h 🙂", SLOTS, **marina)
    api.turn("Pode ser", "Agendado!", WRONG_BOOKING, **marina)
    settle()
    ok(api.post("close", {**marina, "stage": "won", "tags": ["vip"]}))
    api.save(
        threadId="web-7",
        contactId="marina@example.com",
        input="Oi",
        output="Olá",
        profile={"plan": "basic"},
        agent=AGENT,
    )
    api.save(
        **marina, input="Linha\u2028nova", output="=1+1", tags=["odd"], metadata={"a": 1}, profile={"plan": "gold"}
    )
    api.load(**marina, input="Ainda aí?")
    contacts = {contact.external_id: contact for contact in project.contacts.all()}
    link_contacts(contact=contacts["marina"], other=contacts["marina@example.com"], actor="ana")
    update_contact(contact=contacts["marina"], actor="ana", notes="Prefere a tarde", profile={"city": "Recife"})
    lead = Contact.objects.create(project=project, external_id="lead-9")
    update_contact(contact=lead, actor="ana", properties={"source": Property("fair")})
    collection, _ = ensure_collection(project=project, name="prices", actor="ana")
    add_notes(collection=collection, drafts=[NoteDraft(title="Corte", text="O corte custa R$ 80.")], actor="ana")
    settle()


def download(client_response):
    assert client_response.status_code == 200
    return b"".join(client_response.streaming_content)


def export(api, **query):
    return download(api.get("export", **query))


def records(exported):
    return [json.loads(line) for line in exported.splitlines()][1:-1]


def restore(project, exported):
    return restore_export(project=project, file=BytesIO(exported))


def everything_stored(*, but=()):
    """Every row of every table, with packed columns unpacked."""
    models = [model for model in apps.get_app_config("memory").get_models() if model.__name__ not in but]
    stored = {model.__name__: list(model.objects.order_by("pk").values()) for model in models}
    for load in stored.get("Load", ()):
        load["packed_context"] = read_context(load["execution_id"])
    return stored


def tables_holding(word):
    return [table for table, rows in everything_stored().items() if word.lower() in repr(rows).lower()]


def one_of_everything(api, project):
    """Fills the project, and names an object of each kind as an address does."""
    fill(api, project)
    thread = project.threads.get(external_id="5511900000101")
    ok(api.post("facts", {"threadId": thread.external_id, "action": "pin", "key": "providerId", "value": "prv_481"}))
    assert api.post("save", {"threadId": thread.external_id, "contactId": "caio@example.com"}).status_code == 409
    ok(api.post("receive", {"threadId": "web-7", "messageId": "m1", "text": "Ainda aí?", "profile": {"name": "Mari"}}))
    ok(api.post("receive", {"threadId": "web-8", "messageId": "m2", "text": "Alguém?"}))
    project.threads.filter(external_id="web-8").update(answer_due_at=timezone.now())
    report_unanswered()
    invite(project=project, role=Role.VIEWER, actor="ana")
    collection, colleague = project.collections.get(), User.objects.create_user("colleague")
    save_rule(project=project, rule=Rule("0000abcd", "never_says", "grátis"), actor="ana")
    return SHARED_WORDS | {
        "rule": "0000abcd",
        "outcome": ok(api.post("outcomes", {"name": "Agendamentos", "tools": ["create_booking"]}))["id"],
        "case": ok(api.post("test-cases", {"executionId": str(thread.executions.get(turn=2).public_id)}))["id"],
        "version": project.agent_versions.first().pk,
        "thread": thread.pk,
        "execution": thread.executions.get(turn=2).public_id,
        "summary": edit_summary(thread_pk=thread.pk, text="Quer um corte.", actor="ana").pk,
        "correction": thread.corrections.get().pk,
        "finding": thread.executions.get(turn=2).findings.first().pk,
        "contact": thread.contact_id,
        "contact_id": thread.contact.external_id,
        "collection": collection.pk,
        "collection_name": collection.name,
        "note": collection.notes.get().pk,
        "key": project.keys.first().pk,
        "member": project.members.create(user=colleague, role=Role.VIEWER).pk,
        "invitation": project.invitations.get().pk,
        "import": project.imports.create(actor="ana", status="done").pk,
        "n8n_source": project.n8n_sources.create(url="https://n8n.invalid", every_minutes=60).pk,
    }


def page_address(name, objects, slug="salon"):
    return reverse(name, args=[slug, *(objects[kind] for kind in PAGES[name].split()[2:])])
