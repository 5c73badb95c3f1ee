"""Every block of the context. The settings, their form, the API schema and the pages all follow from this list."""

from importlib import import_module

from memory.engine.context.block import Block

# The files of `blocks/`, in the order that they are sent. What changes least comes first, so that providers can cache
# the prefix.
_FILES = (
    "profile_facts",
    "previous_conversations",
    "outside_memory",
    "knowledge",
    "active_summary",
    "memory_compression",
    "recent_highlights",
    "canonical_facts",
    "action_ledger",
    "tool_evidence",
    "tool_reuse_guard",
    "working_memory",
    "decision_state",
    "operational_state",
    "status_answer_material",
    "conversation_frame",
    "freshness",
    "tool_capture",
    "budget",
    "diagnostics",
)
_BLOCKS: list[Block] = [import_module(f"memory.engine.context.blocks.{name}").BLOCK for name in _FILES]
BLOCKS = {block.name: block for block in _BLOCKS}
