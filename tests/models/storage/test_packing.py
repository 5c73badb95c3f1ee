import hashlib

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from memory.models.storage import packing

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**60), 2**60) | st.text(max_size=200),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(JSON)
def test_any_json_comes_back_byte_for_byte(value):
    assert packing.unpack(packing.pack(value)) == msgspec.json.encode(value)


def test_the_words_that_stored_rows_depend_on_have_not_changed():
    assert hashlib.sha256(packing._SHARED_WORDS).hexdigest()[:16] == "fb32e96d1cfe9ff4"
