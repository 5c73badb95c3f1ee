"""Clients for the API and the dashboard, and a way to run waiting jobs."""

import json
import secrets

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from memory import tasks
from memory.models.jobs import Job
from memory.models.keys import ApiKey
from memory.models.projects import Member
from memory.services.store.crypto import token_digest

PASSWORD = "correct horse battery"


class Api:
    def __init__(self, token):
        self.token = token
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    @classmethod
    def for_project(cls, project, permissions=("memory", "read", "manage")):
        token = f"tmb_{secrets.token_urlsafe(30)}"
        ApiKey.objects.create(
            project=project, name="test", prefix=token[:10], digest=token_digest(token), permissions=list(permissions)
        )
        return cls(token)

    def request(self, method, path, body=None, **options):
        data = body if isinstance(body, str | bytes) else json.dumps(body or {})
        return self.client.generic(method, f"/api/v1/{path}", data, **{"content_type": "application/json", **options})

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def load(self, **body):
        return ok(self.post("load", {"threadId": "t1", **body}))

    def save(self, **body):
        return ok(self.post("save", {"threadId": "t1", **body}))

    def context(self, **body):
        return json.loads(self.load(**body)["context"])

    def turn(self, said, reply, *calls, settings=None, **names):
        """A load and its save. Each call is (name, input, output)."""
        loaded = self.load(input=said, settings=settings, **names)
        tool_calls = [dict(zip(("name", "input", "output"), call, strict=True)) for call in calls]
        return self.save(id=loaded["id"], input=said, output=reply, toolCalls=tool_calls, **names)


def ok(response):
    assert response.status_code == 200, response.content
    return response.json()


def sign_in(project, role):
    user = User.objects.create_user(f"{role}@{project.slug}", password=PASSWORD)
    Member.objects.create(project=project, user=user, role=role)
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    client.user = user
    return client


def run_jobs(rounds=20):
    """Runs every waiting job on this thread, without its delay, and the jobs that those queue."""
    for _ in range(rounds):
        waiting = Job.objects.filter(status=Job.Status.PENDING)
        ids = list(waiting.order_by("created_at").values_list("pk", flat=True))
        waiting.update(due_at=timezone.now())
        for job_id in ids:
            tasks.runner.run_job(job_id)
        if not ids:
            return
