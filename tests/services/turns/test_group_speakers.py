import pytest

from memory.models.executions import Execution


@pytest.mark.parametrize("ids", [{}, {"runId": 9}, {"messageId": "m1"}])
def test_in_a_group_nobody_is_matched_with_another_speakers_load(api, ids):
    api.save(contactId="ana", input="Oi", output="Olá", profile={"email": "ana@example.com"})
    anas = api.load(contactId="ana", input="Sim", **ids)
    assert "ana@example.com" in anas["context"]

    saved = api.save(contactId="caio", group=True, input="Sim", output="Certo", **ids)
    loaded = api.load(contactId="caio", group=True, input="Sim", **ids)

    assert anas["id"] not in (saved["id"], loaded["id"])
    assert "ana@example.com" not in str([saved, loaded])
    assert Execution.objects.get(public_id=saved["id"]).contact.external_id == "caio"
    assert api.save(contactId="ana", group=True, input="Sim", output="Feito", **ids)["id"] == anas["id"]
