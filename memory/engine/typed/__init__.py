"""Dates, hours, amounts, quantities, codes and links, read from speech and payloads so that they can be compared."""

from memory.engine.typed.payloads import leaves, payload_values
from memory.engine.typed.speech import spoken_values
from memory.engine.typed.value import Value, of_kind

__all__ = ["Value", "leaves", "of_kind", "payload_values", "spoken_values"]
