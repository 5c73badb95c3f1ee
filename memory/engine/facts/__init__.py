"""Ids with their key and path, read from any tool's payloads and from what people type."""

from memory.engine.facts.payloads import call_facts
from memory.engine.facts.prose import text_facts
from memory.engine.facts.replacing import Replacement, replacements
from memory.engine.facts.shapes import key_stem, looks_like_id, names_an_id

__all__ = ["Replacement", "call_facts", "key_stem", "looks_like_id", "names_an_id", "replacements", "text_facts"]
