import pytest

from memory.engine.context.registry import BLOCKS
from memory.engine.prompts import RECOMMENDED_PROMPTS
from memory.models.audit import AuditEvent
from memory.services.export.audit_log import describe
from tests.support.clients import sign_in

URL = "/p/salon/settings"


def submit(client, **changes):
    shown = client.get(URL).context["form"].initial
    return client.post(URL, {name: value for name, value in (shown | changes).items() if value not in (None, False)})


def stored(project):
    project.refresh_from_db()
    return project.settings


def test_smart_memory_is_chosen_at_first_and_the_values_in_effect_are_shown(owner):
    html = owner.get(URL).content.decode()

    assert 'value="productionBalanced" checked' in html and "Smart memory (recommended)" in html
    assert 'name="lastTurns" value="10"' in html


def test_choosing_a_preset_changes_the_next_load_and_is_audited(owner, api, project):
    submit(owner, preset="productionNano")

    assert stored(project) == {"preset": "productionNano"}
    assert api.load()["visual"]["sentToAgent"]["maxChars"] == 2_000
    assert "preset: productionBalanced → productionNano; maxChars: 20000 → 2000" in describe(
        AuditEvent.objects.get(area="settings")
    )


def test_only_what_differs_is_stored_and_reset_clears_it(owner, project):
    submit(
        owner, maxChars=5_000, blocks=[b for b in BLOCKS if b not in ("freshness", "diagnostics")], idleCloseSeconds=600
    )
    assert stored(project) == {"maxChars": 5_000, "blocks": {"freshness": False}}
    assert project.idle_close_seconds == 600

    owner.post(URL, {"reset": ""})
    assert stored(project) == {}


def test_a_new_preset_replaces_an_own_limit_that_was_not_touched(owner, project):
    submit(owner, maxChars=5_000)
    submit(owner, preset="audit")

    assert stored(project) == {"preset": "audit"}


def test_a_value_out_of_range_saves_nothing(owner, project):
    response = submit(owner, preset="audit", maxChars=10)

    assert response.status_code == 400 and "500" in response.context["form"].errors["maxChars"][0]
    assert stored(project) == {}


def test_a_viewer_sees_but_cannot_change(project):
    assert submit(sign_in(project, "viewer"), preset="audit").status_code == 403


@pytest.mark.parametrize("language", ["en", "pt"])
def test_the_prompt_names_the_blocks_that_the_agent_must_understand(language):
    unnamed = {block for block in BLOCKS if block not in RECOMMENDED_PROMPTS[language]}

    assert unnamed == {"previousConversations", "operationalState", "toolCapture", "budget", "diagnostics"}
