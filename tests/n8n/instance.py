"""A real n8n on a new, empty store, driven through its own APIs."""

import json
import os
import secrets
import signal
import socket
import subprocess
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection

from tests.support.server import ROOT, wait_until

API_SCOPES = ["workflow:create", "workflow:activate", "workflow:deactivate", "execution:list", "execution:read"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class N8n:
    def __init__(self, install, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = folder / "n8n.log"
        self._headers = {}
        variables = {
            "N8N_USER_FOLDER": str(folder),
            "N8N_PORT": str(self.port),
            "N8N_RUNNERS_BROKER_PORT": str(free_port()),
            "N8N_COMMUNITY_PACKAGES_ENABLED": "true",
            "N8N_UNVERIFIED_PACKAGES_ENABLED": "true",
        }
        self._shell = ["bash", "-c", '. "$0/env.sh" && exec nice "$@"', str(install)]
        self._install_node(folder)
        with self.log_path.open("w") as log:
            self._process = subprocess.Popen(
                [*self._shell, "n8n", "start"],
                env=os.environ | variables,
                cwd=folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _install_node(self, folder):
        """The way docs/n8n.md tells users to."""
        source, nodes = ROOT / "n8n" / "node", folder / ".n8n" / "nodes"
        nodes.mkdir(parents=True)
        self._npm(source, "install", "--no-audit", "--no-fund")
        self._npm(source, "pack", "--pack-destination", str(folder))
        self._npm(nodes, "install", "--prefix", ".", "--legacy-peer-deps", "--no-audit", str(*folder.glob("*.tgz")))

    def _npm(self, folder, *arguments):
        done = subprocess.run([*self._shell, "npm", *arguments], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def sign_in(self):
        def is_ready():
            assert self._process.poll() is None, self.log_path.read_text()
            return "Editor is now accessible" in self.log_path.read_text()

        wait_until(is_ready, "n8n to start", seconds=600)
        owner = {"email": "owner@example.com", "firstName": "A", "lastName": "B"}
        self.rest("owner/setup", {**owner, "password": f"Aa1{secrets.token_hex(8)}"})
        self.api_key = self.rest("api-keys", {"label": "tests", "scopes": API_SCOPES, "expiresAt": None})["rawApiKey"]
        self._headers["X-N8N-API-KEY"] = self.api_key

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def request(self, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=180)) as connection:
            headers = {"Content-Type": "application/json", **(self._headers if headers is None else headers)}
            connection.request(
                "GET" if body is None else "POST", path, body is not None and json.dumps(body) or None, headers
            )
            response = connection.getresponse()
            if cookie := response.getheader("Set-Cookie"):
                self._headers["Cookie"] = cookie.partition(";")[0]
            text = response.read().decode()
        try:
            return response.status, json.loads(text)
        except ValueError:  # A streamed reply.
            return response.status, text

    def api(self, path, body=None):
        status, answer = self.request(f"/api/v1/{path}", body)
        assert status == 200, answer
        return answer

    def rest(self, path, body=None):
        status, answer = self.request(f"/rest/{path}", body)
        assert status == 200, answer
        return answer["data"]

    def credential(self, kind, **data):
        """As a node's `credentials` field wants it."""
        created = self.rest("credentials", {"name": f"{kind} {secrets.token_hex(3)}", "type": kind, "data": data})
        return {kind: {"id": created["id"], "name": created["name"]}}

    def publish(self, workflow):
        path = str(uuid.uuid4())
        trigger = next(node for node in workflow["nodes"] if node["type"].lower().endswith(("trigger", "webhook")))
        trigger["webhookId"] = path
        if trigger["type"].endswith("webhook"):
            trigger["parameters"]["path"] = f"{path}/chat"
        created = self.api("workflows", workflow)
        self.api(f"workflows/{created['id']}/activate", {})
        return Published(self, created["id"], f"/webhook/{path}/chat")


class Published:
    def __init__(self, n8n, id, path):
        self.n8n, self.id, self.path = n8n, id, path
        self.sent = 0

    def send(self, body):
        """The status and the reply. A webhook gives 404 for a moment after it is published."""

        def attempt():
            status, reply = self.n8n.request(self.path, body, {"Authorization": "Bearer webhook-secret-0123"})
            return status != 404 and (status, reply)

        self.sent += 1
        return wait_until(attempt, "the webhook")

    def say(self, thread, words, **fields):
        return self.send({"sessionId": thread, "chatInput": words, **fields})

    def last_execution(self, count=None):
        """n8n replies before it has stored the execution."""

        def ended():
            found = self.n8n.api(f"executions?workflowId={self.id}&limit=250")["data"]
            return sum(bool(run["stoppedAt"]) for run in found) >= (count or self.sent) and found[0]["id"]

        return self.n8n.api(f"executions/{wait_until(ended, 'the execution')}?includeData=true")
