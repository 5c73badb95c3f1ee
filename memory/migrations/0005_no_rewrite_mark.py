from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_rewrite_mark")]

    operations = [migrations.RemoveField(model_name="thread", name="rewrite_mark")]
