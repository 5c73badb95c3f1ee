from hypothesis import given
from hypothesis import strategies as st

FIELDS = """threadId contactId otherContactId namespace scope group stage tags open limit query collections id text name
title notes properties profile"""
ROUTES = "close history search summaries contacts contacts/link contacts/unlink collections collections/t1/notes"
TEXT = st.sampled_from(["t1", "ana", "1", "value", "text", "a\x00", "\ud83d", "9" * 30, '["\\u0000"]']) | st.text()
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
VALID = {"threadId": "t1", "contactId": "ana", "otherContactId": "bia", "query": "sofa", "name": "t1", "text": "sofa"}


def test_no_body_makes_a_route_fail(api):
    api.save(contactId="ana", input="the blue sofa", output="ok")

    @given(st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, min_size=1, max_size=2))
    def check(changes):
        for route in ROUTES.split():
            assert api.post(route, VALID | changes).status_code < 500

    check()
