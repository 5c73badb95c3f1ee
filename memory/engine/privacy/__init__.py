"""Secrets are redacted before they are stored. Personal data is masked when it is shown."""

from memory.engine.privacy.masking import Masker
from memory.engine.privacy.mentions import ERASED
from memory.engine.privacy.redaction import REDACTED, redact

__all__ = ["ERASED", "REDACTED", "Masker", "redact"]
