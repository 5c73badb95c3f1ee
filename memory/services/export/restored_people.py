"""Restoring contacts and profiles."""

import sqlite3

import msgspec

from memory.engine.values import JsonObject
from memory.models.contacts import Contact, ProfileFact
from memory.models.projects import Project
from memory.services.contacts.editing import count_people_again
from memory.services.export.rows import read_row
from memory.services.store.transactions import write_transaction

_FACTS_A_TRANSACTION = 100


class People:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._latest: Contact | None = None
        # A nameless SQLite file: it sorts on disk, and is gone when it is closed.
        self._waiting = sqlite3.connect("")
        self._waiting.execute("CREATE TABLE fact (sequence INTEGER PRIMARY KEY, record BLOB)")

    def close(self) -> None:
        self._waiting.close()

    def add(self, stored: JsonObject | None) -> Contact | None:
        """A contact that exists keeps what it has, and gains what it lacks."""
        if stored is None:
            return None
        # A thread's records repeat its contact.
        if self._latest and self._latest.external_id == stored["externalId"]:
            return self._latest
        contact = self._latest = self._contact(stored)
        if stored["linkedTo"] and contact.linked_to_id is None and not contact.aliases.exists():
            person_pk = self._contact(stored["linkedTo"]).person_id
            if person_pk != contact.pk:
                contact.linked_to_id = person_pk
                contact.save(update_fields=["linked_to"])
                if contact.executions.exists():
                    count_people_again(contact.project, [contact.pk])
        for fact in stored["profileFacts"]:
            self.add_profile_fact(fact, contact_id=contact.pk)
        return contact

    def named(self, external_id: str | None) -> int | None:
        if external_id is None:
            return None
        if self._latest and self._latest.external_id == external_id:
            return self._latest.pk
        return self._contact({"externalId": external_id}).pk

    def add_profile_fact(self, stored: JsonObject, **links: int | None) -> None:
        read_row(ProfileFact, stored)
        record = msgspec.json.encode([stored | {"sequence": None}, links])
        self._waiting.execute("INSERT OR REPLACE INTO fact VALUES (?, ?)", (int(stored["sequence"]), record))

    def store_profile_facts(self) -> None:
        """Last, and in their first order: the newest value of a key holds, whichever thread it came from."""
        # A value is repeated to stay among the rows that a load reads, so each copy of it must come back.
        waiting = self._waiting.execute(
            "SELECT record, row_number() OVER (PARTITION BY record ORDER BY sequence) FROM fact ORDER BY sequence"
        )
        while batch := waiting.fetchmany(_FACTS_A_TRANSACTION):
            facts = [(_read_fact(record), copy) for record, copy in batch]
            with write_transaction():
                ProfileFact.objects.bulk_create(fact for fact, copy in facts if _copies_held(fact) < copy)

    def _contact(self, stored: JsonObject) -> Contact:
        given = read_row(Contact, stored)
        details = {"notes": given.notes, "properties": given.properties}
        contact, created = self._project.contacts.get_or_create(
            external_id=given.external_id, defaults=details | {"created_at": given.created_at}
        )
        if not created and (lacking := {k: value for k, value in details.items() if value and not getattr(contact, k)}):
            Contact.objects.filter(pk=contact.pk).update(**lacking, is_indexed=False)
        return contact


def _read_fact(record: bytes) -> ProfileFact:
    stored, links = msgspec.json.decode(record)
    return read_row(ProfileFact, stored, **links)


def _copies_held(fact: ProfileFact) -> int:
    owner = {"thread": fact.thread_id} if fact.thread_id else {"contact": fact.contact_id}
    same = ProfileFact.objects.filter(**owner, turn=fact.turn, key=fact.key, source=fact.source, at=fact.at)
    return list(same.values_list("value", flat=True)).count(fact.value)
