"""Real programs that stand beside a deployment, each on a free loopback port. They end with the deployment."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.server import ROOT, Process, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def run_beside(deployment, command, port, **environment):
    program = shutil.which(command[0], path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        assert not os.environ.get("TEMBORY_TEST_REQUIRE_PROGRAMS"), f"{command[0]} is not installed."
        pytest.skip(f"Needs {command[0]}.")
    process = Process([program, *map(str, command[1:])], os.environ | environment, deployment.folder)
    deployment.processes.append(process)

    def listens():
        assert process.popen.poll() is None, process.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens, f"{command[0]} to listen")
    return process


def caddy(deployment, url, upstream_port):
    """With the shipped Caddyfile. For a name under .localhost, Caddy signs its own certificate."""
    options = f"admin off\nskip_install_trust\ndefault_bind 127.0.0.1\nhttp_port {(plain := free_port())}"
    (file := deployment.folder / "Caddyfile").write_text(f"{{\n{options}\n}}\nimport {ROOT / 'Caddyfile'}\n")
    variables = {"TEMBORY_URL": url, "TEMBORY_UPSTREAM": f"127.0.0.1:{upstream_port}"}
    variables |= {"N8N_URL": f"http://n8n.localhost:{plain}"}
    variables |= dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(deployment.folder))
    process = run_beside(deployment, ["caddy", "run", "--config", file], urlsplit(url).port, **variables)
    process.wait_for_output("certificate obtained successfully")
    return deployment.folder / "caddy/pki/authorities/local/root.crt"


def pgbouncer(deployment, *, connections):
    """The address of the deployment's database through a pooler in transaction mode."""
    database, port = urlsplit(deployment.database_url), free_port()
    target = f"host={database.hostname} port={database.port or 5432} user={database.username}"
    target += f" password={database.password}" if database.password else ""
    # It refuses to run as root, so its file must be where another user can read it.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (file := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            f"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = {connections}\n"
            "server_round_robin = 1\nmax_client_conn = 15\n"
        )
        run_beside(deployment, ["pgbouncer", *(["--user", "nobody"] if os.geteuid() == 0 else []), file], port)
    return f"postgresql://{database.username}@127.0.0.1:{port}{database.path}"


def redis(deployment, *, certificate=None):
    """Its port. With a certificate, it speaks only TLS."""
    port = free_port()
    tls = ["--port", 0, "--tls-port", port, "--tls-auth-clients", "no"]
    tls += ["--tls-cert-file", certificate, "--tls-key-file", certificate]
    options = tls if certificate else ["--port", port]
    run_beside(deployment, ["redis-server", "--bind", "127.0.0.1", "--save", "", *options], port)
    return port


def certificate_for(host, folder):
    """One file with a key and a certificate that signs itself."""
    path = folder / f"{host}.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host}", "-keyout", "-"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path
