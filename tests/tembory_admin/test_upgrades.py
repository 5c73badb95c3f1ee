"""What this version has stored, under a later one: the same code with one more migration."""

import shutil
import sys
import zipfile

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.support.server import ROOT, embedded_deployment

MIGRATION = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = {dependencies!r}
    operations = [migrations.RunSQL({statement!r})]
"""
PROGRAM = """
import sys
sys.path[:0] = [{root!r}, {folder!r}]
from tembory_admin import cli, settings
settings.MIGRATION_MODULES = {{"memory": "later"}}
cli.main()
"""


def later_version(folder, statement):
    dependencies = MigrationLoader(None).graph.leaf_nodes("memory")
    migrations = shutil.copytree(ROOT / "memory" / "migrations", folder / "later")
    (migrations / "9000_later.py").write_text(MIGRATION.format(dependencies=dependencies, statement=statement))
    return [sys.executable, "-c", PROGRAM.format(root=str(ROOT), folder=str(folder))]


@pytest.fixture
def backed_up():
    """The backup has the project salon. The store has shop too."""
    with embedded_deployment() as deployment:
        deployment.token = deployment.key("salon")
        deployment.run("backup", "old.zip")
        deployment.key("shop")
        yield deployment


def test_a_backup_is_migrated_as_it_is_restored_and_is_the_way_back(backed_up, tmp_path):
    this_version = backed_up.program
    backed_up.program = later_version(tmp_path, "CREATE TABLE later AS SELECT slug FROM memory_project")
    backed_up.run("restore", "old.zip")
    assert backed_up.rows("SELECT slug FROM later") == [("salon",)]

    backed_up.program = this_version
    assert "newer version" in backed_up.run("migrate", check=False).stderr
    backed_up.run("restore", "old.zip")
    assert backed_up.serve().get("/api/v1/whoami", key=backed_up.token)[0] == 200


def test_a_backup_that_cannot_be_migrated_leaves_the_store_as_it_was(backed_up, tmp_path):
    backed_up.program = later_version(tmp_path, "DROP TABLE nothing_of_this_name")
    refused = backed_up.run("restore", "old.zip", check=False)
    assert refused.returncode == 1 and "Nothing was changed" in refused.stderr
    assert backed_up.rows("SELECT slug FROM memory_project ORDER BY slug") == [("salon",), ("shop",)]


def test_a_store_whose_audit_log_has_other_columns_is_still_backed_up(backed_up):
    backed_up.rows("ALTER TABLE memory_auditevent RENAME COLUMN actor TO who")
    done = backed_up.run("backup", "new.zip")
    assert "audit log" in done.stderr
    assert b"shop" in zipfile.ZipFile(backed_up.folder / "new.zip").read("tembory.sqlite3")
