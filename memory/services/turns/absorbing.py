"""Adding what a save says to an execution, which an earlier save may have filled in part."""

from dataclasses import replace

from memory.engine.privacy import redact
from memory.engine.records import Exchange
from memory.engine.requests.turns import SaveRequest
from memory.engine.snapshot import Message
from memory.models.executions import Execution
from memory.services.agents.pricing import price_turn
from memory.services.agents.versions import set_version

# A save that changes none of these, and no call, is a duplicate.
_CONTENT = ("input", "output", "error", "message_list", "tools_captured", "tags", "usage", "extras", "agent_version_id")
_OTHER_REPLY = "This execution already has a reply. The new one is kept in the audit payload, under otherOutputs."


def absorb(execution: Execution, request: SaveRequest, warnings: list[str]) -> bool:
    """Adds what the execution lacks, and says whether there was any."""
    before = [getattr(execution, name) for name in _CONTENT]
    exchange, extras = request.exchange, request.extras
    if execution.thread.project.redact_secrets:
        extras, exchange = redact(extras), replace(exchange, error=redact(exchange.error))
    if execution.is_saved:
        _merge_words(execution, exchange, warnings)
    else:
        asked_at_load = execution.messages if not exchange.input else ()
        execution.input, execution.output = exchange.input or execution.input, exchange.output
        execution.set_messages((*asked_at_load, *exchange.messages))
    execution.error = execution.error or exchange.error
    execution.tools_captured = execution.tools_captured or exchange.calls is not None
    execution.tools_via = execution.tools_via or exchange.via
    execution.tags = list(dict.fromkeys([*execution.tags, *request.tags]))
    execution.usage = request.usage | execution.usage
    execution.extras = extras | execution.extras
    if request.agent:
        set_version(execution, request.agent)
    if request.agent or request.usage:
        price_turn(execution, execution.thread.project)
    return before != [getattr(execution, name) for name in _CONTENT]


def _merge_words(execution: Execution, exchange: Exchange, warnings: list[str]) -> None:
    messages = execution.messages
    spoken = {message.role for message in messages} - {"attendant"}
    # Words that were withheld, or that a later turn took, must not come back with a repeated save.
    if execution.withheld_output:
        exchange, spoken = replace(exchange, output=""), spoken | {"assistant"}
    if execution.taken_by_turn:
        spoken.add("user")
    missing = [message for message in exchange.messages if message.role not in spoken and message not in messages]
    if execution.output and exchange.output.strip() not in ("", execution.output.strip()):
        others = list(dict.fromkeys([*execution.extras.get("otherOutputs", []), exchange.output]))
        execution.extras = execution.extras | {"otherOutputs": others}
        warnings.append(_OTHER_REPLY)
    execution.input, execution.output = execution.input or exchange.input, execution.output or exchange.output
    asked: list[Message] = [message for message in missing if message.role == "user"]
    execution.set_messages((*asked, *messages, *(message for message in missing if message.role != "user")))
