import pytest
from django.urls import reverse
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.imports import Import, N8nSource
from memory.services.imports.pulling import start_due_pulls
from tests.support.clients import run_jobs, sign_in


@pytest.fixture
def connect(owner, n8n, settings):
    settings.PRIVATE_HOSTS = [n8n.url.removeprefix("http://")]

    def submit(**fields):
        form = {"url": f"{n8n.url}/home/workflows", "key": n8n.key, **fields}
        response = owner.post(reverse("import_from_n8n", args=["salon"]), form)
        run_jobs()
        return response

    return submit


def asked():
    return [words.split()[0] for words in Execution.objects.order_by("turn").values_list("input", flat=True)]


def next_pull():
    N8nSource.objects.update(next_pull_at=timezone.now())
    start_due_pulls()
    run_jobs()


def test_one_pull_follows_the_cursor_saves_oldest_first_and_forgets_the_key(connect, n8n):
    for number in range(1, 6):
        n8n.add(number)
    assert connect().status_code == 302
    assert (asked(), N8nSource.objects.count()) == (["#1", "#2", "#3", "#4", "#5"], 0)
    assert Execution.objects.get(turn=2).run_url.startswith(f"{n8n.url}/workflow/")


def test_a_schedule_reads_each_execution_once_and_comes_back_for_unfinished_ones(connect, n8n):
    for number, status in enumerate(["running", "waiting", "success"], 1):
        n8n.add(number, status)
    connect(every_minutes=15)
    assert (asked(), n8n.key in str(list(N8nSource.objects.values()))) == (["#3"], False)
    for number in (1, 2, 4):
        n8n.add(number)
    n8n.fetched.clear()
    next_pull()
    next_pull()
    assert (asked(), n8n.fetched, Import.objects.count()) == (["#3", "#1", "#2", "#4"], [1, 2, 4], 2)


def test_a_pull_goes_on_after_an_outage_and_reports_what_n8n_pruned(connect, n8n):
    for number in (1, 2, 3):
        n8n.add(number)
    n8n.failures = {2: 503, 3: 404}
    connect()
    record = Import.objects.get()
    assert (asked(), n8n.fetched, record.status) == (["#1", "#2"], [1, 2], "done")
    assert (record.done, record.total, record.skips[0]["places"]) == (3, 3, ["execution 3"])


def test_a_schedule_shows_its_failure_and_can_be_stopped(connect, n8n, owner):
    connect(every_minutes=60)
    n8n.key = "revoked"
    next_pull()
    assert "rejected the API key" in owner.get(reverse("imports", args=["salon"])).text
    owner.post(reverse("remove_n8n", args=["salon", N8nSource.objects.get().pk]))
    assert not N8nSource.objects.exists()


def test_a_wrong_key_or_address_is_said_at_once(connect, n8n):
    assert "rejected the API key" in connect(key="wrong").text
    assert "did not answer like n8n" in connect(url=f"{n8n.url}/elsewhere").text
    assert not N8nSource.objects.exists()


def test_a_private_address_needs_the_administrator_and_any_address_an_owner(owner, project, n8n):
    address, form = reverse("import_from_n8n", args=["salon"]), {"url": n8n.url, "key": n8n.key}
    assert "TEMBORY_PRIVATE_HOSTS" in owner.post(address, form).text
    assert sign_in(project, "operator").post(address, form).status_code == 403
