"""The context that a load hands to the agent. docs/context.md describes its blocks and the order of cuts."""

from memory.engine.context.building import ENGINE_VERSION, Context, build_context
from memory.engine.context.notes import BLOCK_NOTES

__all__ = ["BLOCK_NOTES", "ENGINE_VERSION", "Context", "build_context"]
