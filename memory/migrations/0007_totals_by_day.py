from django.apps.registry import Apps
from django.db import migrations, models


def count_again(apps: Apps, _editor: object) -> None:
    """The worker then adds the totals by day."""
    apps.get_model("memory", "Execution").objects.filter(needs_counting=False).update(needs_counting=True)


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0006_catch_up"),
    ]

    operations = [
        migrations.AlterField(
            model_name="rollup",
            name="span",
            field=models.CharField(choices=[("hour", "Hour"), ("day", "Day"), ("ever", "Ever")], max_length=4),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("needs_counting", True)),
                fields=["project", "id"],
                name="execution_uncounted_by_project",
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("waiting_since__isnull", False)),
                fields=["project", "waiting_since"],
                name="thread_waiting",
            ),
        ),
        migrations.RunPython(count_again, migrations.RunPython.noop),
    ]
