"""Which thread a channel's customer has, whichever of their addresses a message comes by."""

from dataclasses import replace

from memory.engine.channels.incoming import Customer
from memory.engine.requests.names import ThreadName
from memory.models.contacts import Contact
from memory.models.projects import Project
from memory.services.contacts.editing import ensure_contact, link_contacts
from memory.services.projects.audit import SERVER
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased


def name_thread(project: Project, customer: Customer, within: ThreadName) -> tuple[ThreadName, str]:
    """The thread's name, and the id of its contact."""
    ids = customer.ids
    twins = dict(project.contacts.filter(external_id__in=ids).values_list("external_id", "channel_twin"))
    is_news = len(ids) == 2 and twins.get(ids[1]) != ids[0]
    if len(ids) == 1 and (twin := twins.get(ids[0])):
        ids = (*ids, twin)
    prefix = f"{customer.instance}:" if customer.instance else ""
    names = {name.key: (name, known) for known in ids if (name := replace(within, thread_id=prefix + known))}
    # Until an event shows both, each address has a thread. The later one has the conversation that is going on.
    threads = list(project.threads.filter(key__in=names).order_by("-pk")) if len(ids) == 2 else []
    if is_news:
        _remember_twins(project, *ids)
        if len(threads) == 2 and (until := threads[1].attendant_until):
            with unless_erased(), lock_thread_by_id(threads[0].pk) as writer:
                writer.hand_to_attendant(until)
    return names[threads[0].key] if threads else next(iter(names.values()))


def _remember_twins(project: Project, phone: str, hidden_id: str) -> None:
    with write_transaction():
        person, alias = ensure_contact(project, phone), ensure_contact(project, hidden_id)
        link_contacts(contact=person, other=alias, actor=SERVER)
        Contact.objects.filter(pk=person.pk).update(channel_twin=hidden_id)
        Contact.objects.filter(pk=alias.pk).update(channel_twin=phone)
