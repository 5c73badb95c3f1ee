import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.server import POSTGRES_URL, ROOT, Deployment


@pytest.mark.skipif(bool(POSTGRES_URL), reason="about the embedded store")
def test_an_installed_wheel_serves_its_pages_and_static_files(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if "dist-info" not in name} == {"memory", "tembory_admin"}
    assert any(name.startswith("tembory_admin/n8n/workflows/") for name in names)
    sources = [path for path in (ROOT / "memory").rglob("*.*") if "__pycache__" not in path.parts]
    assert {path.relative_to(ROOT).as_posix() for path in sources} <= set(names)

    target = tmp_path / "installed"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--target", target, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    monkeypatch.setenv("PYTHONPATH", str(target))
    with Deployment(embedded=True, program=[sys.executable, str(target / "bin" / "tembory")]) as deployment:
        server = deployment.serve()
        status, page = server.get(re.search(r"/join/\S+", server.log)[0])
        assert status == 200
        assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page + server.get("/api/docs")[1])
        assert any(".css" in asset for asset in assets)
        assert {server.get(asset)[0] for asset in assets} == {200}
