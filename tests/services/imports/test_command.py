import io
import json

import pytest
from django.core.management import CommandError, call_command

from memory.models.executions import Execution
from memory.models.imports import N8nSource

pytestmark = pytest.mark.django_db


def run(*arguments):
    out = io.StringIO()
    call_command("import", *map(str, arguments), "--project", "new", stdout=out, stderr=io.StringIO())
    return out.getvalue()


def test_the_command_asks_about_dates_and_reports_what_it_skipped(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text("session_id;role;content;timestamp\ns;user;Oi;03/04/2026\ns;robot;Olá;03/04/2026\n")
    with pytest.raises(CommandError, match=r"day or the month first.*--date-order"):
        run(path)
    report = run(path, "--date-order", "dmy")
    assert report.startswith("1 saved, 0 merged, 0 already there, 1 skipped") and "(line 3)" in report
    assert json.loads(run(path, "--date-order", "dmy", "--json"))["duplicate"] == 1


def test_a_missing_file_or_one_with_no_usable_row_fails(tmp_path):
    with pytest.raises(CommandError, match="Cannot read"):
        run(tmp_path / "missing.csv")
    (tmp_path / "bad.csv").write_text("session_id,role,content\ns,robot,Oi\n")
    with pytest.raises(CommandError, match="Nothing was imported. The role"):
        run(tmp_path / "bad.csv")


def test_the_command_pulls_from_a_private_n8n_and_can_leave_a_schedule(n8n, monkeypatch):
    n8n.add(1)
    monkeypatch.setenv("N8N_API_KEY", n8n.key)
    assert run(n8n.url, "--every", "5").startswith("1 saved")
    source = N8nSource.objects.get()
    assert (Execution.objects.count(), source.last_id, source.next_pull_at is not None) == (1, 1, True)
