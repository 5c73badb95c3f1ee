from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models.functions import Coalesce


def catch_up_with_earlier_erasures(apps: Apps, _editor: object) -> None:
    """Counts the turns that they took, and clears the bytes that they may have left in the files."""
    if not apps.get_model("memory", "AuditEvent").objects.filter(area="erasure").exists():
        return
    its_turns = apps.get_model("memory", "Execution").objects.filter(thread=models.OuterRef("pk"))
    stored = models.Subquery(its_turns.values("thread").annotate(count=models.Count("pk")).values("count"))
    apps.get_model("memory", "Thread").objects.update(deleted_turns=models.F("last_turn") - Coalesce(stored, 0))
    apps.get_model("memory", "Job").objects.create(kind="compact", key="upgrade")


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_no_rewrite_mark"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="is_erasing",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="keep_media",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="project",
            name="share_across_namespaces",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="thread",
            name="deleted_turns",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(catch_up_with_earlier_erasures, migrations.RunPython.noop),
    ]
