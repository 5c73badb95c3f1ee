"""Requests made up from the OpenAPI schema, valid and not. TEMBORY_TEST_EXAMPLES makes the run longer."""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support.traffic import one_of_everything

EXAMPLES = int(os.environ.get("TEMBORY_TEST_EXAMPLES", 4))
REAL_NAMES = {"threadId": "5511900000101", "contactId": "marina"}


@pytest.fixture
def objects(api, project):
    return one_of_everything(api, project)


@pytest.fixture
def schema(objects):
    # As Django's own test client does: closing the connection would end the test's transaction.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/schema", get_wsgi_application())
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def aim_at_real_objects(case, objects):
    """A made-up id stops at the 404."""
    kind = {"executions": "execution", "facts": "correction", "jobs": "import"}.get(case.path.split("/")[3])
    real = {"id": objects.get(kind), "name": "prices", "note_id": objects["note"], "contact_id": "marina"}
    case.path_parameters.update({name: str(real[name]) for name in case.path_parameters if name in real})
    if isinstance(case.body, dict) and case.path != "/api/v1/erase":
        case.body |= {name: value for name, value in REAL_NAMES.items() if name in case.body or name == "threadId"}


def test_no_request_gets_a_server_error_or_an_undocumented_reply(schema, api, objects):
    operations = sorted((result.ok() for result in schema.get_all_operations()), key=lambda o: o.method == "delete")
    assert len(operations) > 30
    for operation in operations:
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(case=cases, at_real_objects=st.booleans())
        def check(case, at_real_objects):
            if at_real_objects:
                aim_at_real_objects(case, objects)
            checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
            case.call_and_validate(headers={"Authorization": f"Bearer {api.token}"}, checks=checks)

        check()
