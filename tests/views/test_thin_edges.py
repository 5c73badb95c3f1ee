"""Views and API routes only translate. These checks read their source."""

import re

import pytest

from tests.support.server import ROOT

TRANSACTION_OR_SQL = re.compile(
    r"\b(write_transaction|atomic|lock_thread\w*|locked_thread|select_for_update|RawSQL)\b"
    r"|\.raw\(|\bconnection\.cursor|storage\.sql|storage import .*\bsql\b"
)


def files_matching(folder, pattern):
    return [path.name for path in (ROOT / "memory" / folder).rglob("*.py") if re.search(pattern, path.read_text())]


@pytest.mark.parametrize("folder", ["views"])
def test_transactions_and_sql_stay_in_the_services(folder):
    assert files_matching(folder, TRANSACTION_OR_SQL) == []


def test_what_is_posted_is_read_through_forms():
    assert files_matching("views", r"request\.POST") == ["forms.py"]
