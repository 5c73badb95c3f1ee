"""Keys derived from the server's secret, and hashes of tokens."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings

from memory.engine.errors import Refusal


def token_digest(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough, and it outlives a change of secret."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode() if text else ""


def decrypt(encrypted: str) -> str:
    try:
        return _fernet().decrypt(encrypted).decode() if encrypted else ""
    except InvalidToken:
        raise Refusal(
            "A stored key was encrypted with another server secret. Enter the key again, or restore TEMBORY_SECRET.",
            code="secret_changed",
            status=409,
        ) from None


def signing_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(_derive("export signature"))


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive("stored keys")))


def _derive(purpose: str) -> bytes:
    return hmac.digest(settings.SECRET_KEY.encode(), purpose.encode(), "sha256")
