import hashlib
import zipfile

import pytest

from tests.support.server import POSTGRES_URL, Deployment, wait_until

KEY, OTHER_KEY = "ab" * 32, "cd" * 32
EXPORT = ("export", "--project", "salon", "--output", "/dev/stdout")
pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="about the embedded store")


def readable(folder):
    """Whether any file, or any member of a ZIP file, holds the customer's word."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    packed = [zipfile.ZipFile(path).read("tembory.sqlite3") for path in files if path.suffix == ".zip"]
    return any(
        b"zebrin" in content.lower() or KEY.encode() in content
        for content in (*packed, *(path.read_bytes() for path in files))
    )


def fingerprints(deployment):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in deployment.data_dir.glob("tembory*")}


def talk(deployment, key, **variables):
    server = deployment.serve(**variables)
    assert (
        server.post("/api/v1/save", {"threadId": "ana", "input": "Quero zebrina", "output": "Certo"}, key=key)[0] == 200
    )
    return server


@pytest.fixture
def plain():
    with Deployment(embedded=True) as deployment:
        server = talk(deployment, deployment.key(), BACKUPS_KEPT=2)
        server.stop()
        (backups := deployment.data_dir / "backups").mkdir(exist_ok=True)
        deployment.run("backup", backups / "scheduled-20260101-000000-000000.zip")
        yield deployment


def test_a_new_store_and_its_backup_are_unreadable_and_everything_works():
    with Deployment(embedded=True, STORE_KEY=KEY, ADMIN_USER="admin", ADMIN_PASSWORD="a long password") as deployment:
        key = deployment.run(
            "key", "create", "--project", "salon", "--permissions", "memory,read,manage"
        ).stdout.strip()
        server = talk(deployment, key)
        wait_until(
            lambda: server.post("/api/v1/search", {"threadId": "ana", "query": "zebrina"}, key=key)[1]["results"]
        )
        assert server.get("/api/v1/stats?groupBy=day", key=key)[1]["results"][0]["executions"] == 1
        deployment.run("backup", backup := deployment.folder / "copy.zip")
        assert not readable(deployment.folder)
        assert server.post("/api/v1/erase", {"threadId": "ana"}, key=key)[1]["warnings"] == []
        server.kill()
        before = fingerprints(deployment)
        for given, cause in ((OTHER_KEY, "not the key"), ("", "Set TEMBORY_STORE_KEY"), ("abc", "64 hexadecimal")):
            for command in (["serve"], ["restore", backup], ["decrypt"]):
                refused = deployment.run(*command, check=False, STORE_KEY=given)
                assert (refused.returncode, cause in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)
        assert fingerprints(deployment) == before
        deployment.run("restore", backup)
        assert "zebrina" in deployment.run(*EXPORT).stdout


def test_a_store_is_encrypted_and_decrypted_with_its_backups(plain):
    assert readable(plain.data_dir) and "tembory encrypt" in plain.run("serve", check=False, STORE_KEY=KEY).stderr
    plain.run("backup", old := plain.folder / "plain.zip")
    server = plain.serve()
    assert "Stop the server first" in plain.run("encrypt", check=False, STORE_KEY=KEY).stderr
    server.stop()
    for command in (["encrypt"], ["encrypt"], ["restore", old]):
        plain.run(*command, STORE_KEY=KEY)
        assert not readable(plain.data_dir)
    plain.run("decrypt", STORE_KEY=KEY)
    plain.run("restore", next(plain.data_dir.glob("backups/*.zip")))
    assert "zebrina" in plain.run(*EXPORT).stdout


def test_a_killed_conversion_loses_nothing_and_leaves_no_plain_copy(plain):
    plain.rows(
        "CREATE TABLE ballast AS "
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<600) SELECT zeroblob(100000) FROM n"
    )
    draft = plain.data_dir / ".converting" / "draft"
    for command, key_afterwards in (("encrypt", KEY), ("decrypt", "")):
        process = plain.start(command, STORE_KEY=KEY)
        wait_until(lambda process=process: draft.exists() or process.popen.poll() is not None, "the conversion")
        process.kill()
        attempts = [plain.run(*EXPORT, check=False, STORE_KEY=key) for key in (KEY, "")]
        assert sum("zebrina" in attempt.stdout for attempt in attempts) == 1 and not draft.exists()
        plain.run(command, STORE_KEY=KEY)
        assert "zebrina" in plain.run(*EXPORT, STORE_KEY=key_afterwards).stdout


def test_on_postgresql_the_key_is_refused():
    with Deployment(embedded=True, STORE_KEY=KEY, DATABASE_URL="postgresql://127.0.0.1:9/none") as deployment:
        assert "docs/privacy.md" in deployment.run("serve", check=False).stderr
