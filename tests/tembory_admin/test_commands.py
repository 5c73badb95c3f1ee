import json
import re
import signal
import socket
import stat
from pathlib import Path

import pytest

from tests.support.server import Deployment, embedded_deployment, wait_until


@pytest.fixture
def embedded():
    with embedded_deployment() as deployment:
        yield deployment


def test_commands_that_start_together_set_up_one_store():
    with Deployment() as deployment:
        commands = [deployment.start("key", "create", "--project", "salon") for _ in range(3)]
        assert [command.popen.wait(120) for command in commands] == [0, 0, 0], [command.log for command in commands]
        assert len({command.log for command in commands}) == 3
        assert deployment.rows("SELECT count(*) FROM memory_apikey") == [(3,)]
        assert deployment.rows("SELECT count(*) FROM memory_project") == [(1,)]


def test_the_first_screen_is_the_address_and_a_link_and_ctrl_c_is_quiet(embedded):
    server = embedded.serve()
    link = re.search(rf"{server.url}(/\S+)", server.log)[1]
    assert server.get(link)[0] == 200
    assert len(server.log.partition("{")[0].strip().splitlines()) == 5

    server.popen.send_signal(signal.SIGINT)
    assert server.popen.wait(60) == 0
    assert {json.loads(line)["level"] for line in server.log.splitlines() if line.startswith("{")} == {"info"}
    assert "Traceback" not in server.log
    assert server.log.count(link) == 1
    for path in (embedded.data_dir, *embedded.data_dir.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_only_serve_migrates_an_old_store_and_nothing_opens_a_newer_one(embedded):
    key = embedded.key()
    embedded.run("migrate", "sessions", "zero")
    refused = embedded.run("key", "create", "--project", "salon", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "tembory serve" in refused.stderr

    assert embedded.serve().get("/api/v1/whoami", key=key)[0] == 200
    assert embedded.rows("SELECT count(*) FROM django_session") == [(0,)]

    embedded.rows("INSERT INTO django_migrations (app, name, applied) VALUES ('memory', '9999_later', '2030-01-01')")
    assert "newer version" in embedded.run("serve", "--port", 0, check=False).stderr


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["serve"], {"WEB_THREADS": "many"}, "TEMBORY_WEB_THREADS must be a whole number"),
        (["serve"], {"DATABASE_URL": "mysql://db/x"}, "TEMBORY_DATABASE_URL must start with postgresql://"),
        (["serve"], {"DATABASE_URL": "postgresql://me:pa#ss@db/x"}, "TEMBORY_DATABASE_URL is not a valid address"),
        (["serve"], {"URL": "http://[oops"}, "TEMBORY_URL is not a valid address"),
        (["serve"], {"URL": "https://"}, "TEMBORY_URL is not a valid address"),
        (["worker"], {}, "Set TEMBORY_BROKER_URL"),
        (["worker"], {"BROKER_ULR": "x"}, "Did you mean TEMBORY_BROKER_URL?"),
    ],
)
def test_a_wrong_setting_is_named_without_a_traceback(embedded, arguments, variables, message):
    embedded.copy_tables()
    done = embedded.run(*arguments, check=False, **variables)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_secret_that_cannot_be_read_is_named(embedded):
    (embedded.data_dir / "secret").mkdir(parents=True)
    said = embedded.run("serve", "--port", 0, check=False).stderr
    assert "TEMBORY_SECRET" in said and "Traceback" not in said


def test_an_address_in_capitals_is_as_secure(embedded):
    assert "no issues" in embedded.run("check", "--deploy", URL="HTTPS://Memory.example.com/").stdout


def test_a_taken_port_and_an_absent_database_are_named(embedded):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as deaf:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in embedded.run("serve", "--port", port, check=False).stderr
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db"
        said = embedded.run("serve", "--port", 0, check=False, DATABASE_URL=url).stderr
    assert "Connection refused" in said
    assert "hunter2" not in said and "Traceback" not in said


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="Finds the web processes through /proc.")
def test_several_web_processes_add_up_their_metrics_and_die_with_their_master():
    with Deployment(WEB_PROCESSES=2, METRICS_TOKEN="monitor") as deployment:
        deployment.copy_tables()
        server = deployment.serve(with_worker=False)
        wait_until(lambda: len(_living(server.pid)) == 3, "both web processes")
        for _ in range(20):
            assert server.get("/api/v1/whoami")[0] == 401
        assert 'count{route="api_whoami",status="401"} 20.0' in server.get("/metrics", key="monitor")[1]

        server.kill()
        wait_until(lambda: not _living(server.pid), "the web processes to end")


def _living(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _parent, _group, its_session = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(its_session) == session and state != "Z":
            found.append(path.parent.name)
    return found
