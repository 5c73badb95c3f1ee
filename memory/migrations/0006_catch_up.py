"""Brings what an earlier release stored into line with the new columns."""

from django.apps.registry import Apps
from django.db import migrations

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


class Migration(migrations.Migration):
    dependencies = [("memory", "0005_evidence_and_channels")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (give_tags_their_keys, count_everything_again, clear_earlier_erasures_from_the_files)
    ]
