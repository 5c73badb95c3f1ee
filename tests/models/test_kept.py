from hypothesis import given
from hypothesis import strategies as st

from memory.models.kept import Kept


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 30)), min_size=1))
def test_it_holds_the_latest_values_within_its_size(puts):
    kept, latest = Kept(100), {}
    for at, (thread, size) in enumerate(puts):
        kept.put(thread, (at, size), size)
        latest[thread] = (at, size)
        held = {thread: value for thread in latest if (value := kept.get(thread))}
        assert held.items() <= latest.items()
        assert sum(size for _, size in held.values()) <= 100
        assert (thread in held) == (size <= 25)


def test_the_value_put_longest_ago_goes_first():
    kept = Kept(100)
    for thread in (1, 2, 3, 4, 1, 5):
        kept.put(thread, "value", 25)
    assert [thread for thread in range(1, 6) if kept.get(thread)] == [1, 3, 4, 5]
