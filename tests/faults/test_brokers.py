import socket
import ssl
import sys
import threading
from collections import Counter
from contextlib import suppress

import pytest

from tests.faults.writers import turn
from tests.support import programs
from tests.support.server import ROOT, embedded_deployment, wait_until

CONNECT = (
    "from tembory_admin.celery import app; import django; django.setup(); "
    "app.connection_for_write().ensure_connection(max_retries=0)"
)


def test_two_servers_share_a_rate_limit_and_their_jobs_through_redis_with_tls():
    with embedded_deployment() as deployment:
        key = deployment.key()
        deployment.rows("UPDATE memory_apikey SET rate_limit=7")
        certificate = programs.certificate_for("localhost", deployment.folder)
        port = programs.redis(deployment, certificate=certificate)
        # As Celery's own documentation spells it.
        url = f"rediss://localhost:{port}/0?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={certificate}"
        deployment.variables["BROKER_URL"] = url
        servers = [deployment.serve(), deployment.serve()]
        deployment.worker()

        assert servers[0].post("/api/v1/save", turn("t", 1), key=key)[0] == 200
        assert Counter(server.get("/api/v1/whoami", key=key)[0] for server in servers * 5) == {200: 6, 429: 4}
        wait_until(lambda: deployment.rows("SELECT 1 FROM memory_summary"), "the summary")


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
@pytest.mark.parametrize(
    ("host", "is_trusted", "is_told_password"),
    [("localhost", True, True), ("localhost", False, False), ("another.example", True, False)],
)
def test_a_broker_is_told_nothing_until_it_proves_its_name(scheme, host, is_trusted, is_told_password):
    heard = []

    def listen():
        with suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as client:
            heard.append(client.recv(100))
        listener.close()

    with (
        embedded_deployment(program=[sys.executable, "-c", CONNECT]) as deployment,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        context, certificate = (
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
            programs.certificate_for(host, deployment.folder),
        )
        context.load_cert_chain(certificate)
        threading.Thread(target=listen, daemon=True).start()
        deployment.other_variables = {"PYTHONPATH": str(ROOT), "SSL_CERT_FILE": str(certificate) if is_trusted else ""}
        done = deployment.run(check=False, BROKER_URL=f"{scheme}://:secret@localhost:{listener.getsockname()[1]}/0")
    assert any(heard) == is_told_password, done.stderr
    assert is_told_password or "CERTIFICATE_VERIFY_FAILED" in done.stderr
