"""Brings what an earlier release stored into line with the new columns."""

from collections import defaultdict

from django.apps.registry import Apps
from django.db import migrations
from django.db.models.functions import Left

from memory.engine.agents.topics import topic_of
from memory.engine.agents.usage import shares
from memory.engine.search.keys import tag_key


def give_tags_their_keys(apps: Apps, _editor: object) -> None:
    tags = apps.get_model("memory", "Tag").objects
    for name in list(tags.values_list("name", flat=True).distinct()):
        tags.filter(name=name).update(key=tag_key(name))


def count_everything_again(apps: Apps, _editor: object) -> None:
    """The worker then rebuilds the totals by the hour, and writes the search box's keys in the same pass."""
    apps.get_model("memory", "Rollup").objects.exclude(metric="summary_tokens", span="hour").delete()
    apps.get_model("memory", "Execution").objects.update(counted=[], needs_counting=True)


def clear_earlier_erasures_from_the_files(apps: Apps, _editor: object) -> None:
    if apps.get_model("memory", "AuditEvent").objects.filter(area="erasure").exists():
        apps.get_model("memory", "Job").objects.create(kind="compact", key="upgrade")


def note_which_projects_have_an_n8n(apps: Apps, _editor: object) -> None:
    apps.get_model("memory", "Project").objects.filter(n8n_sources__every_minutes__isnull=False).update(has_n8n=True)


def give_turns_their_topics_and_tokens(apps: Apps, _editor: object) -> None:
    turns, after = apps.get_model("memory", "Execution").objects, 0
    while batch := list(turns.filter(pk__gt=after).order_by("pk").values_list("pk", Left("input", 300), "usage")[:500]):
        alike = defaultdict(list)
        for after, message, usage in batch:
            used = shares(usage, "")
            alike[topic_of(message), used[0].model, sum(share.prompt + share.completion for share in used)].append(
                after
            )
        for (topic, model, tokens), pks in alike.items():
            if topic or tokens:
                turns.filter(pk__in=pks).update(topic=topic, model=model, tokens=tokens)


def note_who_made_each_key(apps: Apps, _editor: object) -> None:
    for event in apps.get_model("memory", "AuditEvent").objects.filter(action__startswith="Created the key"):
        prefix = str(event.details.get("key")).rpartition("(")[2].removesuffix("…)")
        keys = apps.get_model("memory", "ApiKey").objects.filter(project=event.project_id, prefix=prefix)
        keys.update(created_by=event.actor)


class Migration(migrations.Migration):
    dependencies = [("memory", "0005_evidence_and_channels")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (
            give_tags_their_keys,
            count_everything_again,
            clear_earlier_erasures_from_the_files,
            note_which_projects_have_an_n8n,
            give_turns_their_topics_and_tokens,
            note_who_made_each_key,
        )
    ]
