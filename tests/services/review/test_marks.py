from tests.support.clients import ok


def test_a_mark_is_one_finding_that_outlives_a_second_save(api):
    turn = api.turn("Oi", "Olá")["id"]
    ok(api.post(f"executions/{turn}/mark", {"note": "Seco demais"}))
    ok(api.post(f"executions/{turn}/mark", {"note": "100% errado"}))
    (found,) = api.save(id=turn, tags=["vip"])["findings"]
    assert (found["code"], found["source"]) == ("marked_faulty", "operator")
    assert found["message"].endswith("wrote: 100% errado")
    assert len(ok(api.get("executions", finding="marked_faulty"))["results"]) == 1
    assert ok(api.request("DELETE", f"executions/{turn}/mark"))["findings"] == []


def test_a_mark_needs_a_note_of_a_sane_length(api):
    turn = api.turn("Oi", "Olá")["id"]
    for note in ("  ", "x" * 2001):
        assert api.post(f"executions/{turn}/mark", {"note": note}).status_code == 400
