"""Which private addresses the server's administrator has opened to outgoing requests."""

from urllib.parse import urlsplit

from django.conf import settings


def may_reach_private(url: str) -> bool:
    """True for an address set in the environment, or a host or host:port in TEMBORY_PRIVATE_HOSTS."""
    host, port = _endpoint(url)
    allowed = {name.lower() for name in settings.PRIVATE_HOSTS}
    from_environment = {_endpoint(address) for address in (settings.SLM_URL, settings.EMBEDDINGS_URL) if address}
    return bool(host) and ((host, port) in from_environment or not allowed.isdisjoint({"*", host, f"{host}:{port}"}))


def _endpoint(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return "", 0
