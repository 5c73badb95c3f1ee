"""Takes deleted turns and lost profile values out of a stored context, and leaves the rest as it was sent."""

from collections.abc import Collection, Mapping

from memory.engine.privacy.mentions import ERASED
from memory.engine.values import Json, JsonObject, as_text

# These parts of a context retell no turn. Any other must show which turn each of its entries came from, or it goes.
_QUOTE_NO_TURN = {
    *("schema", "note", "profileFacts", "previousConversations", "knowledge"),
    *("freshness", "toolCapture", "toolReuseGuard", "budget", "operationalState", "statusAnswerMaterial"),
}


def context_without(context: JsonObject, staying: Collection[int]) -> JsonObject:
    return {name: block if name in _QUOTE_NO_TURN else _traceable(block, staying) for name, block in context.items()}


def without_carried(context: JsonObject) -> JsonObject:
    """An action that was carried over from another conversation has no turn, and nor have its ids."""
    cleared = dict(context)
    if isinstance(ledger := context.get("actionLedger"), list):
        cleared["actionLedger"] = [entry for entry in ledger if _turn_of(entry)]
    if isinstance(facts := context.get("canonicalFacts"), dict):
        cleared["canonicalFacts"] = facts | {"rows": [row for row in facts["rows"] if row[0] or row[1] == "operator"]}
    return cleared


def entries_without(value: Json, staying: Collection[int]) -> Json:
    """For the records beside a context, whose shapes are ours: drops each listed entry that names another turn."""
    if isinstance(value, dict):
        return {key: entries_without(child, staying) for key, child in value.items()}
    if isinstance(value, list):
        return [entry for entry in value if (turn := _turn_of(entry)) is None or turn in staying]
    return value


def profile_without(profile: Json, lost: Mapping[str, list[Json]]) -> Json:
    """A value that was sent may join several that were given, as preferences do."""
    if not isinstance(profile, dict):
        return profile
    return {
        key: ERASED if any(_is_part(value, sent) for value in lost.get(key, ())) else sent
        for key, sent in profile.items()
    }


def _is_part(value: Json, sent: Json) -> bool:
    return f"; {as_text(value)}; " in f"; {as_text(sent)}; "


def _traceable(block: Json, staying: Collection[int]) -> Json:
    if isinstance(block, dict) and "turn" in block.get("columns", ()):
        column = block["columns"].index("turn")
        return block | {"rows": [row for row in block["rows"] if row[column] in staying]}
    if isinstance(block, list) and any(map(_turn_of, block)):
        return [entry for entry in block if _turn_of(entry) in staying]
    return ERASED


def _turn_of(entry: Json) -> int | None:
    return turn if isinstance(entry, dict) and isinstance(turn := entry.get("turn"), int) else None
