import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memory.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0006_privacy_choices"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReviewSpending",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memory.project",
                    ),
                ),
                ("day", models.DateField()),
                ("reviews", models.PositiveIntegerField(default=0)),
                ("tokens", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="source",
            field=models.CharField(
                choices=[("rule", "Rule"), ("model", "Model"), ("operator", "Operator")], default="rule", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="review",
            field=memory.models.fields.PackedField(default=dict),
        ),
        migrations.AddField(
            model_name="project",
            name="rules",
            field=memory.models.fields.PackedField(default=list),
        ),
        migrations.AlterField(
            model_name="modelchoice",
            name="purpose",
            field=models.CharField(
                choices=[("summaries", "Summaries"), ("embeddings", "Embeddings"), ("agent", "Agent")], max_length=12
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "execution",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review",
                        serialize=False,
                        to="memory.execution",
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("model", models.CharField(default="", max_length=200)),
                ("found", models.PositiveSmallIntegerField(default=0)),
                ("dropped", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("error_details", memory.models.fields.PackedField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "at"], name="review_by_time")],
            },
        ),
    ]
