import pytest

from memory.engine.errors import Refusal
from memory.engine.settings import PRESETS, Settings, overrides, resolve_settings


@pytest.mark.parametrize(
    ("layers", "budget"),
    [
        ([], 20_000),
        ([{"preset": "productionNano"}], 2_000),
        ([{"maxChars": 900}, {"preset": "audit"}], 60_000),
        ([{"preset": "audit"}, {"max_chars": "900"}], 900),
        ([{"maxChars": 4_000, "maxTokens": 200}], 800),
        ([{"maxChars": 600, "maxTokens": 200}], 600),
        ([{"maxChars": 900}, {"maxChars": ""}], 900),
    ],
)
def test_later_layers_and_the_tighter_limit_win(layers, budget):
    assert resolve_settings(*layers)[0].budget == budget


@pytest.mark.parametrize(
    "bad",
    [{"maxChars": 499}, {"maxChars": "lots"}, {"lastTurns": -1}, {"lastTools": True}, {"preset": "x"}, {"blocks": 3}],
)
def test_a_bad_value_is_refused_by_name(bad):
    with pytest.raises(Refusal) as refusal:
        resolve_settings(bad)

    assert refusal.value.field == f"settings.{next(iter(bad))}"


@pytest.mark.parametrize("name", ["America/Sao_Paulo", "america/sao_paulo", " America/São Paulo"])
def test_a_time_zone_is_read_as_people_type_it(name):
    assert resolve_settings({"timeZone": name})[0].zone.key == "America/Sao_Paulo"


@pytest.mark.parametrize("name", ["America/SaoPaolo", "-03:00", "../etc/passwd", "localtime", 3])
def test_an_unknown_time_zone_is_refused_with_an_example(name):
    with pytest.raises(Refusal, match="timeZone must be an IANA time zone name such as"):
        resolve_settings({"timeZone": name})


def test_a_misspelt_name_is_a_warning_with_a_hint():
    assert resolve_settings({"maxChar": 900}) == (
        Settings(),
        ["settings.maxChar is not a setting and was ignored. Did you mean maxChars?"],
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_stored_overrides_hold_only_what_differs_and_give_the_same_settings(preset):
    settings, _ = resolve_settings({"preset": preset, "lastTurns": 3, "blocks": {"freshness": False}})

    assert overrides(settings).keys() - {"preset"} == {"lastTurns", "blocks"}
    assert resolve_settings(overrides(settings))[0] == resolve_settings(settings.as_json())[0] == settings
