"""What the Docker image needs. It runs before Django is loaded, and only where TEMBORY_CONTAINER_USER is set."""

import contextlib
import http.client
import os
import sys
import tempfile
from pathlib import Path

from tembory_admin import environment as env

_VOLUME = Path("/data")


def enter(command: str) -> None:
    """Hosts mount a volume as root. So the image starts as root, hands the volume over, and gives up being root."""
    if not env.text("CONTAINER_USER"):
        return
    user, data_dir = env.number("CONTAINER_USER", 1), Path(env.text("DATA_DIR", str(_VOLUME)))
    if command == "serve":
        _require_volume(data_dir)
    if os.geteuid() == 0:
        for folder in filter(None, [str(data_dir), env.text("BACKUP_DIR")]):
            _hand_over(Path(folder), user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        # PostgreSQL's driver looks for certificates in the home folder, and fails on one that it cannot read.
        os.environ["HOME"] = str(data_dir)


def note_port(port: int | None) -> None:
    """Tells the health check where to ask. A worker has no port."""
    if env.text("CONTAINER_USER"):
        with contextlib.suppress(OSError):
            _port_file().write_text(str(port or ""))


def check_health() -> None:
    """The image's health check. A worker ends when one of its threads does, so one that runs is healthy."""
    try:
        if port := _port_file().read_text():
            connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=12)
            connection.request("GET", "/healthz")
            if (response := connection.getresponse()).status != 200:
                sys.exit(response.read().decode())
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"The server does not answer: {error}")


def _port_file() -> Path:
    return Path(tempfile.gettempdir(), "tembory.port")


def _require_volume(data_dir: Path) -> None:
    has_database = env.text("DATABASE_URL") or os.environ.get("DATABASE_URL")
    if data_dir == _VOLUME and not os.path.ismount(data_dir) and not (has_database and env.text("SECRET")):
        lost = "the server's secret" if has_database else "every conversation"
        sys.exit(
            f"No volume is mounted at /data, so the next deployment would lose {lost}. Mount one there. "
            "For a trial that keeps nothing, set TEMBORY_DATA_DIR=/tmp/trial."
        )


def _hand_over(folder: Path, user: int) -> None:
    # Where the host forbids this, the folder may be writable anyway. If it is not, the settings say so.
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in (folder, *folder.rglob("*")):
            if path.lstat().st_uid != user:
                os.lchown(path, user, user)


if __name__ == "__main__":
    check_health()
