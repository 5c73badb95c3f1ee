import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memory.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0004_rewrite_mark"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.CharField(max_length=100)),
                ("is_named", models.BooleanField(default=False)),
                ("name", models.CharField(default="", max_length=200)),
                ("model", models.CharField(default="", max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("prompt", models.TextField(default="")),
                ("template", models.TextField(default="")),
                ("tools", memory.models.fields.PackedField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("tess", "Tess"), ("mem0", "Mem0"), ("chat_memory", "Chat Memory")], max_length=12
                    ),
                ),
                ("url", models.CharField(max_length=500)),
                ("secret_encrypted", models.TextField(default="")),
                ("settings", memory.models.fields.PackedField(default=dict)),
                ("position", memory.models.fields.PackedField(default=dict)),
                ("next_read_at", models.DateTimeField(null=True)),
                ("succeeded_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("error", memory.models.fields.PackedField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="KeptCase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("thread_external_id", models.CharField(default="", max_length=255)),
                ("contact_external_id", models.CharField(default="", max_length=255)),
                ("agent_name", models.CharField(default="", max_length=200)),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("verdict", models.CharField(max_length=10)),
                ("earlier_verdict", models.CharField(default="", max_length=10)),
                ("expect", memory.models.fields.PackedField(default=dict)),
                ("last_run", memory.models.fields.PackedField(default=dict)),
                ("recording", memory.models.fields.PackedField()),
            ],
        ),
        migrations.CreateModel(
            name="LookupKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("name", "Name"), ("value", "Value")], max_length=5)),
                ("key", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="ModelFailure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(
                        choices=[("summaries", "Summaries"), ("embeddings", "Embeddings"), ("agent", "Agent")],
                        max_length=12,
                    ),
                ),
                ("endpoint", models.CharField(max_length=64)),
                ("message", models.TextField()),
                ("details", memory.models.fields.PackedField(default=dict)),
                ("may_pass", models.BooleanField()),
                ("at", models.DateTimeField()),
                ("retry_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="OutsideMemory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("user_id", models.CharField(max_length=520)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("memories", memory.models.fields.PackedField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="ReceivedMessage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("message_id", models.CharField(max_length=255)),
                ("number", models.PositiveIntegerField(null=True)),
                ("at", models.DateTimeField()),
                ("media", models.CharField(default="", max_length=10)),
                ("label", models.TextField(default="")),
                ("text", models.TextField(default="")),
                ("profile", memory.models.fields.PackedField(default=dict)),
            ],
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
            ],
        ),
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
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("answer", models.TextField(null=True)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="tag",
            name="tag_by_name",
        ),
        migrations.RemoveField(
            model_name="thread",
            name="counted_hour",
        ),
        migrations.RemoveField(
            model_name="thread",
            name="rewrite_mark",
        ),
        migrations.AddField(
            model_name="apikey",
            name="created_by",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="contact",
            name="channel_twin",
            field=models.CharField(default="", max_length=255),
        ),
        migrations.AddField(
            model_name="contact",
            name="is_indexed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="execution",
            name="cost",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="execution",
            name="gate",
            field=memory.models.fields.PackedField(default=dict),
        ),
        migrations.AddField(
            model_name="execution",
            name="handed_off",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="execution",
            name="model",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="execution",
            name="received_count",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="execution",
            name="retry_of_turn",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="execution",
            name="taken_by_turn",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="execution",
            name="time_zone",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="execution",
            name="tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="execution",
            name="topic",
            field=models.CharField(default="", max_length=20),
        ),
        migrations.AddField(
            model_name="execution",
            name="was_stopped",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="execution",
            name="withheld_output",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="finding",
            name="source",
            field=models.CharField(
                choices=[("rule", "Rule"), ("model", "Model"), ("operator", "Operator")], default="rule", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="modelchoice",
            name="workspace",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="n8nsource",
            name="gaps",
            field=memory.models.fields.PackedField(default=list),
        ),
        migrations.AddField(
            model_name="project",
            name="channel",
            field=memory.models.fields.PackedField(default=dict),
        ),
        migrations.AddField(
            model_name="project",
            name="has_n8n",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="is_deleted",
            field=models.BooleanField(default=False),
        ),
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
            name="report",
            field=memory.models.fields.PackedField(default=dict),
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
        migrations.AddField(
            model_name="project",
            name="sends_to",
            field=memory.models.fields.PackedField(default=list),
        ),
        migrations.AddField(
            model_name="project",
            name="share_across_namespaces",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="tag",
            name="key",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="thread",
            name="answer_due_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="attendant_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="handoff_turn",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="received_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="thread",
            name="waiting_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="description",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="kind_basis",
            field=models.CharField(default="guess", max_length=10),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="node_type",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="open_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="operation",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="operator_status",
            field=models.CharField(default="", max_length=10),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="parent",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="toolevent",
            name="status_basis",
            field=models.CharField(default="guess", max_length=10),
        ),
        migrations.AddField(
            model_name="webhookdelivery",
            name="newest_finding",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="invitation",
            name="role",
            field=models.CharField(
                choices=[("client", "Client"), ("viewer", "Viewer"), ("operator", "Operator"), ("owner", "Owner")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="member",
            name="role",
            field=models.CharField(
                choices=[("client", "Client"), ("viewer", "Viewer"), ("operator", "Operator"), ("owner", "Owner")],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="modelchoice",
            name="purpose",
            field=models.CharField(
                choices=[("summaries", "Summaries"), ("embeddings", "Embeddings"), ("agent", "Agent")], max_length=12
            ),
        ),
        migrations.AlterField(
            model_name="rollup",
            name="span",
            field=models.CharField(choices=[("hour", "Hour"), ("ever", "Ever")], max_length=4),
        ),
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(condition=models.Q(("is_indexed", False)), fields=["id"], name="contact_unindexed"),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(fields=["project", "key", "execution"], name="tag_by_key"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("answer_due_at__isnull", False)), fields=["answer_due_at"], name="thread_due"
            ),
        ),
        migrations.AddIndex(
            model_name="toolevent",
            index=models.Index(
                condition=models.Q(("kind", "side_effect")), fields=["thread", "open_until"], name="event_still_open"
            ),
        ),
        migrations.AddField(
            model_name="agentversion",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="agent_versions",
                to="memory.project",
            ),
        ),
        migrations.AddField(
            model_name="execution",
            name="agent_version",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="executions",
                to="memory.agentversion",
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("agent_version__isnull", False)),
                fields=["agent_version", "at"],
                name="execution_by_version",
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connections",
                to="memory.project",
            ),
        ),
        migrations.AddField(
            model_name="keptcase",
            name="execution",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="cases", to="memory.execution"
            ),
        ),
        migrations.AddField(
            model_name="keptcase",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="cases", to="memory.project"
            ),
        ),
        migrations.AddField(
            model_name="lookupkey",
            name="contact",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.contact"
            ),
        ),
        migrations.AddField(
            model_name="lookupkey",
            name="execution",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.execution"
            ),
        ),
        migrations.AddField(
            model_name="lookupkey",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.project",
            ),
        ),
        migrations.AddField(
            model_name="lookupkey",
            name="thread",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.thread"
            ),
        ),
        migrations.AddField(
            model_name="modelfailure",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
            ),
        ),
        migrations.AddField(
            model_name="outsidememory",
            name="contact",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="outside_memories",
                to="memory.contact",
            ),
        ),
        migrations.AddField(
            model_name="receivedmessage",
            name="contact",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.contact"
            ),
        ),
        migrations.AddField(
            model_name="receivedmessage",
            name="execution",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="received", to="memory.execution"
            ),
        ),
        migrations.AddField(
            model_name="receivedmessage",
            name="thread",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="received", to="memory.thread"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.project",
            ),
        ),
        migrations.AddConstraint(
            model_name="agentversion",
            constraint=models.UniqueConstraint(fields=("project", "name", "version"), name="one_row_per_version"),
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(fields=("project", "kind"), name="one_connection_per_kind"),
        ),
        migrations.AddIndex(
            model_name="lookupkey",
            index=models.Index(fields=["project", "kind", "key", "execution"], name="lookup_by_key"),
        ),
        migrations.AddConstraint(
            model_name="modelfailure",
            constraint=models.UniqueConstraint(fields=("project", "purpose"), name="one_failure_per_purpose"),
        ),
        migrations.AddConstraint(
            model_name="outsidememory",
            constraint=models.UniqueConstraint(fields=("contact", "user_id"), name="one_memory_per_user"),
        ),
        migrations.AddIndex(
            model_name="receivedmessage",
            index=models.Index(
                condition=models.Q(("execution", None)), fields=["thread", "at"], name="message_waiting"
            ),
        ),
        migrations.AddConstraint(
            model_name="receivedmessage",
            constraint=models.UniqueConstraint(fields=("thread", "message_id"), name="one_message_per_id"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["project", "at"], name="review_by_time"),
        ),
    ]
