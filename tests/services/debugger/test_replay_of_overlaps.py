"""A replay sees nothing of a turn that was saved after the load."""

from memory.services.threads import snapshots
from tests.support.clients import ok


def test_a_late_save_does_not_hide_the_old_call_that_an_id_brought_back(api, monkeypatch):
    monkeypatch.setattr(snapshots, "RECENT_CALLS", 1)
    order = {"name": "get_order", "input": {}, "output": {"orderId": "ord_7001", "carrierId": "car_55"}}
    api.save(input="Oi", output="Olá", toolCalls=[order])
    api.turn("E o frete?", "Grátis", ("get_rates", {}, {"fee": 0}))
    slow = api.load(input="Um momento")
    loaded = api.load(input="Cadê o ord_7001?", settings={"lastTools": 1})
    assert "car_55" in loaded["context"]

    api.save(id=slow["id"], output="Ok", toolCalls=[order])
    assert ok(api.post(f"executions/{loaded['id']}/replay"))["identical"]
