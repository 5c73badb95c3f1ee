"""These tests drive a real n8n, so they are collected only by `make test-n8n`."""

import os
import secrets
import socket
from pathlib import Path

import pytest

from tests.n8n.instance import N8n
from tests.n8n.workflows import Builder
from tests.n8n.world import World
from tests.support.server import Deployment, wait_until

HERE = Path(__file__).parent


def pytest_configure(config):
    config.addinivalue_line("markers", "n8n: needs the real n8n that N8N_DIR names")


def pytest_ignore_collect(collection_path, config):
    return True if collection_path.parent == HERE and config.option.markexpr != "n8n" else None


class Tembory:
    def __init__(self, deployment):
        self.deployment = deployment
        self.memory_key = deployment.key(permissions="memory")
        self.manage_key = deployment.key(permissions="manage")
        self.key = deployment.key()
        self.server = deployment.serve()

    def call(self, route, body=None):
        status, reply = self.server.request("GET" if body is None else "POST", f"/api/v1/{route}", body, key=self.key)
        assert status == 200, reply
        return reply

    def turns(self, thread):
        found = self.call(f"executions?threadId={thread}")["results"]
        return sorted((self.call(f"executions/{turn['id']}") for turn in found), key=lambda turn: turn["turn"])

    def saved_turns(self, thread, count=1):
        """A failed turn is saved after n8n has replied."""

        def saved():
            turns = self.turns(thread)
            return sum(turn["visual"]["save"]["status"] != "pending" for turn in turns) >= count and turns

        return wait_until(saved, f"{count} saved turns", seconds=30)


@pytest.fixture(scope="session")
def n8n(tmp_path_factory):
    install = Path(os.environ.get("N8N_DIR", "")).resolve()
    if not (install / "env.sh").is_file():
        pytest.exit("Set N8N_DIR to a folder made by tests/n8n/install-n8n.sh.", returncode=2)
    instance = N8n(install, tmp_path_factory.mktemp("n8n"))
    try:
        instance.sign_in()
        yield instance
    finally:
        instance.stop()


@pytest.fixture(scope="session")
def tembory():
    with Deployment() as deployment:
        yield Tembory(deployment)


@pytest.fixture(scope="session")
def whole_world():
    with World() as world:
        yield world
        world.shutdown()


@pytest.fixture
def world(whole_world):
    whole_world.prompts.clear()
    whole_world.shop_calls.clear()
    whole_world.sent.clear()
    return whole_world


@pytest.fixture(scope="session")
def build(n8n, whole_world, tembory):
    return Builder(n8n, whole_world, tembory.server.url, tembory.memory_key)


@pytest.fixture
def thread():
    return f"t{secrets.token_hex(4)}"


@pytest.fixture
def dead_address():
    """A port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
