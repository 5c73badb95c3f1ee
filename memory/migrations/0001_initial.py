import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import memory.models.fields
import memory.models.search


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("version", models.UUIDField(default=uuid.uuid4)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveIntegerField(default=0)),
                ("at", models.DateTimeField(null=True)),
                ("is_saved", models.BooleanField(default=True)),
                ("space", models.CharField(default="", max_length=16)),
                ("language", models.CharField(max_length=2)),
                ("terms", models.TextField()),
                ("words", models.TextField(default="")),
                ("text", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("turn", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                ("run_id", models.CharField(default="", max_length=255)),
                ("node_id", models.CharField(default="", max_length=255)),
                ("workflow_id", models.CharField(default="", max_length=255)),
                ("message_id", models.CharField(default="", max_length=255)),
                ("run_url", models.TextField(default="")),
                ("loaded_at", models.DateTimeField(null=True)),
                ("context_chars", models.PositiveIntegerField(default=0)),
                ("max_chars", models.PositiveIntegerField(default=0)),
                ("intent", models.CharField(default="", max_length=30)),
                ("overlaps_turn", models.PositiveIntegerField(null=True)),
                (
                    "save_status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("saved", "Saved"),
                            ("merged", "Merged"),
                            ("duplicate", "Duplicate"),
                            ("refused", "Refused"),
                            ("missing", "Missing"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("save_error", models.TextField(default="")),
                ("saved_at", models.DateTimeField(null=True)),
                ("saved_revision", models.PositiveBigIntegerField(null=True)),
                ("merged_revision", models.PositiveBigIntegerField(null=True)),
                ("matched_by", models.CharField(default="", max_length=20)),
                ("duration_ms", models.PositiveBigIntegerField(null=True)),
                ("tools_captured", models.BooleanField(default=False)),
                ("tools_via", models.CharField(default="", max_length=100)),
                ("has_facts", models.BooleanField(default=False)),
                ("rating", models.SmallIntegerField(null=True)),
                ("counted", memory.models.fields.PackedField(default=list)),
                ("needs_counting", models.BooleanField(default=True)),
                ("tags", memory.models.fields.PackedField(default=list)),
                ("usage", memory.models.fields.PackedField(default=dict)),
                ("memo", memory.models.fields.PackedField(default=dict)),
                ("feedback_comment", models.TextField(default="")),
                ("error", models.TextField(default="")),
                ("input", models.TextField(default="")),
                ("output", models.TextField(default="")),
                ("message_list", memory.models.fields.PackedField(default=list)),
                ("extras", memory.models.fields.PackedField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.CharField(default="", max_length=200)),
                ("source", models.CharField(default="", max_length=200)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tags", memory.models.fields.PackedField(default=list)),
                ("text", models.TextField()),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="memory.collection"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settings", memory.models.fields.PackedField(default=dict)),
                ("tool_kinds", memory.models.fields.PackedField(default=dict)),
                ("muted_findings", memory.models.fields.PackedField(default=list)),
                ("retention_days", models.PositiveIntegerField(blank=True, null=True)),
                ("idle_close_seconds", models.PositiveIntegerField(blank=True, null=True)),
                ("redact_secrets", models.BooleanField(default=True)),
                ("mask_personal_data", models.BooleanField(default=False)),
                ("webhook_url", models.TextField(blank=True, default="")),
                ("webhook_secret_encrypted", models.TextField(blank=True, default="")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Thread",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=32)),
                ("external_id", models.CharField(default="", max_length=255)),
                ("scope", models.CharField(default="thread", max_length=10)),
                ("namespace", models.CharField(default="", max_length=255)),
                ("workflow_id", models.CharField(default="", max_length=255)),
                ("node_id", models.CharField(default="", max_length=255)),
                ("run_id", models.CharField(default="", max_length=255)),
                ("is_group", models.BooleanField(default=False)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("last_turn", models.PositiveIntegerField(default=0)),
                ("message_count", models.PositiveIntegerField(default=0)),
                ("conversation_start", models.PositiveIntegerField(default=1)),
                ("closed_conversations", models.PositiveIntegerField(default=0)),
                ("has_corrections", models.BooleanField(default=False)),
                ("summary_pending", models.BooleanField(default=False)),
                ("summary_error", models.TextField(default="")),
                ("unindexed_from", models.PositiveIntegerField(default=1, null=True)),
                ("refusal", models.TextField(default="")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_active_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("person_name", models.CharField(default="", max_length=200)),
                ("preview", models.CharField(default="", max_length=200)),
                ("counted_hour", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.CharField(max_length=255)),
                ("notes", models.TextField(blank=True, default="")),
                ("properties", memory.models.fields.PackedField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "linked_to",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="aliases",
                        to="memory.contact",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contacts",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="embedding",
                        serialize=False,
                        to="memory.passage",
                    ),
                ),
                ("vector", memory.models.search.VectorField()),
            ],
        ),
        migrations.CreateModel(
            name="Load",
            fields=[
                (
                    "execution",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="load",
                        serialize=False,
                        to="memory.execution",
                    ),
                ),
                ("revision", models.PositiveBigIntegerField()),
                ("conversation_start", models.PositiveIntegerField()),
                ("engine_version", models.CharField(max_length=20)),
                ("settings", memory.models.fields.PackedField()),
                ("moment", memory.models.fields.PackedField()),
                ("visual", memory.models.fields.PackedField()),
                ("manifest", memory.models.fields.PackedField()),
                ("context", memory.models.fields.PackedField()),
            ],
        ),
        migrations.AddField(
            model_name="passage",
            name="execution",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="passage", to="memory.execution"
            ),
        ),
        migrations.AddField(
            model_name="execution",
            name="contact",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="executions",
                to="memory.contact",
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="note",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="memory.note"
            ),
        ),
        migrations.AddField(
            model_name="passage",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.project",
            ),
        ),
        migrations.CreateModel(
            name="N8nSource",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.CharField(max_length=500)),
                ("encrypted_key", models.TextField()),
                ("workflow_id", models.CharField(default="", max_length=100)),
                ("may_be_private", models.BooleanField(default=False)),
                ("every_minutes", models.PositiveIntegerField(null=True)),
                ("next_pull_at", models.DateTimeField(null=True)),
                ("pulled_at", models.DateTimeField(null=True)),
                ("error", memory.models.fields.PackedField(default=dict)),
                ("last_id", models.PositiveBigIntegerField(default=0)),
                ("unfinished_ids", memory.models.fields.PackedField(default=list)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="n8n_sources", to="memory.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("operator", "Operator"), ("owner", "Owner")], max_length=10
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_by", models.CharField(default="", max_length=200)),
                ("expires_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("source_url", models.CharField(default="", max_length=500)),
                ("actor", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("format", models.CharField(default="", max_length=30)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("total", models.PositiveBigIntegerField(null=True)),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("saved", models.PositiveBigIntegerField(default=0)),
                ("merged", models.PositiveBigIntegerField(default=0)),
                ("duplicate", models.PositiveBigIntegerField(default=0)),
                ("skips", memory.models.fields.PackedField(default=list)),
                ("notes", memory.models.fields.PackedField(default=list)),
                ("error", memory.models.fields.PackedField(default=dict)),
                ("options", memory.models.fields.PackedField(default=dict)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="imports",
                        to="memory.n8nsource",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="execution",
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
            model_name="collection",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="collections",
                to="memory.project",
            ),
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=200)),
                (
                    "area",
                    models.CharField(
                        choices=[
                            ("signin", "Sign-ins"),
                            ("key", "API keys"),
                            ("member", "Members"),
                            ("settings", "Settings"),
                            ("correction", "Corrections"),
                            ("finding", "Findings"),
                            ("contact", "Contacts"),
                            ("knowledge", "Knowledge"),
                            ("import", "Imports"),
                            ("export", "Exports"),
                            ("erasure", "Erasures"),
                        ],
                        max_length=20,
                    ),
                ),
                ("action", models.TextField()),
                ("details", memory.models.fields.PackedField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_events",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("permissions", memory.models.fields.PackedField(default=list)),
                ("rate_limit", models.PositiveIntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="keys", to="memory.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QuietCheck",
            fields=[
                (
                    "thread",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memory.thread",
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="thread",
            name="contact",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="threads", to="memory.contact"
            ),
        ),
        migrations.AddField(
            model_name="thread",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="threads", to="memory.project"
            ),
        ),
        migrations.CreateModel(
            name="ProfileFact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveIntegerField(default=0)),
                ("key", models.CharField(max_length=200)),
                ("value", memory.models.fields.PackedField()),
                (
                    "source",
                    models.CharField(
                        choices=[("caller", "Caller"), ("user", "User"), ("operator", "Operator")], max_length=10
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "contact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profile_facts",
                        to="memory.contact",
                    ),
                ),
                (
                    "execution",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profile_facts",
                        to="memory.execution",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profile_facts",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="passage",
            name="thread",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.thread",
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=40)),
                ("key", models.CharField(max_length=100)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.TextField(default="")),
                ("payload", memory.models.fields.PackedField(default=dict)),
                ("progress", memory.models.fields.PackedField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="memory.project"
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="memory.thread"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("code", models.CharField(max_length=30)),
                ("severity", models.CharField(max_length=10)),
                ("tool", models.CharField(default="", max_length=255)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                            ("muted", "Muted"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("decided_by", models.CharField(default="", max_length=200)),
                ("decided_at", models.DateTimeField(null=True)),
                ("awaits_webhook", models.BooleanField(default=False)),
                ("details", memory.models.fields.PackedField(default=dict)),
                ("evidence", memory.models.fields.PackedField(default=list)),
                (
                    "execution",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="memory.execution"
                    ),
                ),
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
                (
                    "thread",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FactEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField(null=True)),
                ("value", models.CharField(max_length=100)),
                (
                    "execution",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.execution"
                    ),
                ),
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
                (
                    "thread",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="execution",
            name="thread",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="executions",
                to="memory.thread",
            ),
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
                        choices=[("pin", "Pin"), ("correct", "Correct"), ("forget", "Forget"), ("reset", "Reset")],
                        max_length=10,
                    ),
                ),
                (
                    "target",
                    models.CharField(
                        choices=[
                            ("fact", "Fact"),
                            ("message", "Message"),
                            ("summary", "Summary"),
                            ("thread", "Thread"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", models.TextField(default="")),
                ("value", models.TextField(default="")),
                ("replacement", models.TextField(default="")),
                ("turn", models.PositiveIntegerField(default=0)),
                ("role", models.CharField(default="", max_length=10)),
                ("after_turn", models.PositiveIntegerField()),
                ("revision", models.PositiveBigIntegerField()),
                ("made_by", models.CharField(max_length=200)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_revision", models.PositiveBigIntegerField(null=True)),
                ("undone_by", models.CharField(default="", max_length=200)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="corrections", to="memory.thread"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_turn", models.PositiveIntegerField()),
                ("last_turn", models.PositiveIntegerField(null=True)),
                ("started_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                ("stage", models.CharField(default="", max_length=100)),
                ("tags", memory.models.fields.PackedField(default=list)),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RefusedRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("route", models.CharField(max_length=10)),
                ("key_name", models.CharField(max_length=100)),
                ("status", models.PositiveSmallIntegerField()),
                ("code", models.CharField(max_length=50)),
                ("field", models.TextField(default="")),
                ("detail", models.TextField()),
                ("thread_external_id", models.CharField(default="", max_length=255)),
                ("contact_external_id", models.CharField(default="", max_length=255)),
                ("body", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refused_requests",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("span", models.CharField(choices=[("hour", "Hour"), ("day", "Day"), ("ever", "Ever")], max_length=4)),
                ("metric", models.CharField(max_length=50)),
                ("start", models.DateTimeField()),
                ("label", models.CharField(default="", max_length=255)),
                ("count", models.BigIntegerField(default=0)),
                ("total", models.BigIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveBigIntegerField()),
                ("read_revision", models.PositiveBigIntegerField(default=0)),
                ("withdrawn_revision", models.PositiveBigIntegerField(null=True)),
                ("covers_turn", models.PositiveIntegerField()),
                (
                    "source",
                    models.CharField(
                        choices=[("model", "Model"), ("extractive", "Extractive"), ("operator", "Operator")],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tokens", models.PositiveIntegerField(default=0)),
                ("text", models.TextField()),
                ("trace", memory.models.fields.PackedField(default=dict)),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="memory.conversation",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SummaryRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("outcome", models.CharField(default="", max_length=12)),
                ("assignment", memory.models.fields.PackedField()),
                ("attempts", memory.models.fields.PackedField(default=list)),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="summary_requests", to="memory.thread"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "execution",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.execution"
                    ),
                ),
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
        ),
        migrations.CreateModel(
            name="ThreadWord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("word", models.TextField()),
                ("turns", memory.models.fields.PackedField()),
                (
                    "thread",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ToolEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("turn", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("revision", models.PositiveBigIntegerField()),
                ("name", models.CharField(max_length=255)),
                ("call_id", models.TextField(default="")),
                ("kind", models.CharField(max_length=12)),
                ("status", models.CharField(max_length=10)),
                ("stated_kind", models.CharField(default="", max_length=12)),
                ("stated_status", models.CharField(default="", max_length=10)),
                ("input_hash", models.CharField(max_length=64)),
                ("input_stripped", models.BooleanField(default=False)),
                ("from_run_data", models.BooleanField(default=False)),
                ("at", models.DateTimeField()),
                ("captured_at", models.DateTimeField()),
                ("tool_timestamp", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("duration_ms", models.PositiveBigIntegerField(null=True)),
                ("memo", memory.models.fields.PackedField()),
                ("evidence", memory.models.fields.PackedField()),
                ("error", models.TextField(default="")),
                ("stated_error", models.TextField(default="")),
                ("input", memory.models.fields.PackedField()),
                ("output", memory.models.fields.PackedField()),
                (
                    "execution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tool_events",
                        to="memory.execution",
                    ),
                ),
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
                (
                    "thread",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.thread",
                    ),
                ),
            ],
            options={
                "ordering": ["turn", "position"],
            },
        ),
        migrations.CreateModel(
            name="ToolKindFix",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tool", models.CharField(max_length=255)),
                ("kind", models.CharField(max_length=12)),
                ("made_by", models.CharField(max_length=200)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tool_kind_fixes", to="memory.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("encrypted", models.TextField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="memory.import"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WebhookDelivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("findings", models.PositiveIntegerField()),
                ("attempt", models.PositiveSmallIntegerField(default=1)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("sending", "Sending"),
                            ("delivered", "Delivered"),
                            ("retrying", "Will be tried again"),
                            ("failed", "Failed"),
                        ],
                        default="sending",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(default="")),
                ("error_details", memory.models.fields.PackedField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeyUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("requests", models.PositiveBigIntegerField(default=0)),
                (
                    "key",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="memory.apikey",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("key", "day"), name="one_use_row_per_day")],
            },
        ),
        migrations.CreateModel(
            name="ModelChoice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "purpose",
                    models.CharField(choices=[("summaries", "Summaries"), ("embeddings", "Embeddings")], max_length=12),
                ),
                ("url", models.TextField()),
                ("model", models.CharField(max_length=200)),
                ("key_encrypted", models.TextField(default="")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_choices",
                        to="memory.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "purpose"), name="one_model_per_purpose")],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("operator", "Operator"), ("owner", "Owner")], max_length=10
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="members", to="memory.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "user"), name="one_role_per_project")],
            },
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(fields=["project", "created_at"], name="import_by_time"),
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(fields=["status", "updated_at"], name="import_by_status"),
        ),
        migrations.AddIndex(
            model_name="contact",
            index=models.Index(fields=["project", "created_at", "id"], name="contact_by_time"),
        ),
        migrations.AddConstraint(
            model_name="contact",
            constraint=models.UniqueConstraint(fields=("project", "external_id"), name="one_contact_per_id"),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_collection_per_name"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["project", "at", "id"], name="audit_by_time"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["project", "last_active_at", "id"], name="thread_by_activity"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["project", "external_id"], name="thread_by_external_id"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("unindexed_from__isnull", False)), fields=["project"], name="thread_unindexed"
            ),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_thread_per_name"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["thread", "turn"], name="passage_by_turn"),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["project", "space"], name="passage_by_space"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "due_at"], name="job_by_due_time"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "pending")), fields=("kind", "key"), name="one_waiting_job"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["project", "code", "status", "tool", "at", "id"], name="finding_by_group"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["project", "status", "at", "id"], name="finding_by_time"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["thread", "status"], name="finding_by_thread"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("awaits_webhook", True)), fields=["project", "id"], name="finding_to_send"
            ),
        ),
        migrations.AddIndex(
            model_name="factentry",
            index=models.Index(fields=["project", "value", "thread", "turn"], name="fact_by_value"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["project", "at", "id"], name="execution_by_time"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("saved_at__isnull", False)), fields=["thread", "turn"], name="execution_saved"
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("saved_at__isnull", True)), fields=["thread", "turn"], name="execution_unsaved"
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("has_facts", True)), fields=["thread", "turn"], name="execution_with_facts"
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["run_id", "thread", "turn"], name="execution_by_run"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["message_id", "thread", "turn"], name="execution_by_message"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("contact__isnull", False)), fields=["contact", "at"], name="execution_by_contact"
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["project", "intent", "at"], name="execution_by_intent"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["save_status", "project", "at"], name="execution_by_save_status"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                condition=models.Q(("rating__isnull", False)),
                fields=["project", "rating", "at"],
                name="execution_rated",
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(condition=models.Q(("needs_counting", True)), fields=["id"], name="execution_uncounted"),
        ),
        migrations.AddConstraint(
            model_name="execution",
            constraint=models.UniqueConstraint(fields=("thread", "turn"), name="one_execution_per_turn"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(fields=("thread", "first_turn"), name="one_conversation_per_start"),
        ),
        migrations.AddIndex(
            model_name="refusedrequest",
            index=models.Index(fields=["project", "at", "id"], name="refusal_by_time"),
        ),
        migrations.AddConstraint(
            model_name="rollup",
            constraint=models.UniqueConstraint(
                fields=("project", "span", "metric", "start", "label"), name="one_rollup_per_cell"
            ),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=models.Index(fields=["thread", "revision"], name="summary_by_revision"),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(fields=["project", "name", "execution"], name="tag_by_name"),
        ),
        migrations.AddConstraint(
            model_name="threadword",
            constraint=models.UniqueConstraint(fields=("thread", "word"), name="one_row_per_word"),
        ),
        migrations.AddIndex(
            model_name="toolevent",
            index=models.Index(fields=["thread", "turn", "position"], name="event_by_turn"),
        ),
        migrations.AddIndex(
            model_name="toolevent",
            index=models.Index(
                condition=models.Q(("kind", "side_effect")),
                fields=["thread", "turn", "position"],
                name="event_side_effects",
            ),
        ),
        migrations.AddIndex(
            model_name="toolevent",
            index=models.Index(
                condition=models.Q(("kind", "side_effect")),
                fields=["thread", "input_hash", "turn"],
                name="event_by_input",
            ),
        ),
        migrations.AddIndex(
            model_name="toolevent",
            index=models.Index(fields=["project", "status", "name", "execution"], name="event_by_status"),
        ),
        migrations.AddConstraint(
            model_name="toolevent",
            constraint=models.UniqueConstraint(fields=("execution", "position"), name="one_event_per_position"),
        ),
        migrations.AddConstraint(
            model_name="toolkindfix",
            constraint=models.UniqueConstraint(fields=("project", "tool"), name="one_fix_per_tool"),
        ),
    ]
