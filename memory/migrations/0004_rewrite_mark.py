from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_context_chains"),
    ]

    operations = [
        migrations.AddField(
            model_name="thread",
            name="rewrite_mark",
            field=models.PositiveBigIntegerField(null=True),
        ),
    ]
