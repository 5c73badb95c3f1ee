"""The image's entry point, outside a container."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import programs
from tests.support.server import ROOT, Deployment, Server

USER = 10001


@pytest.mark.skipif(os.geteuid() != 0, reason="the image starts as root")
def test_it_takes_over_a_volume_that_root_mounted_and_serves_on_the_hosts_port():
    with Deployment(embedded=True, CONTAINER_USER=USER) as deployment:
        deployment.folder.chmod(0o1777)
        deployment.copy_tables()
        deployment.other_variables = {"PORT": str(port := programs.free_port()), "TMPDIR": str(deployment.folder)}
        if not all(
            folder.stat().st_mode & 0o001 for path in (ROOT, Path(sys.prefix)) for folder in (path, *path.parents)
        ):
            pytest.skip("Another user cannot read this checkout.")
        server = deployment.start("serve", kind=Server)
        server.wait_until_serving()
        assert server.port == port
        assert f"Uid:\t{USER}" in Path(f"/proc/{server.pid}/status").read_text()
        assert {path.stat().st_uid for path in deployment.data_dir.iterdir()} == {USER}
        check = [sys.executable, "-m", "tembory_admin.container"]
        assert subprocess.run(check, env=deployment.environment(), cwd=ROOT).returncode == 0
