"""Secrets are redacted before they are stored. Personal data is masked when it is shown."""

from memory.engine.privacy.masking import mask, mask_value
from memory.engine.privacy.redaction import REDACTED, redact

# Stands where an erasure took a value out of text that stays.
ERASED = "[erased]"

__all__ = ["ERASED", "REDACTED", "mask", "mask_value", "redact"]
