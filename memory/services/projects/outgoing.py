"""Which private addresses the server's administrator has opened to outgoing requests."""

from django.conf import settings
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from memory.providers.addresses import DEFAULT_PORTS


def may_reach_private(url: str) -> bool:
    """True for an address set in the environment, or a host or host:port in TEMBORY_PRIVATE_HOSTS."""
    host, port = _endpoint(url)
    allowed = {name.lower() for name in settings.PRIVATE_HOSTS}
    models = (settings.SLM_URL, settings.EMBEDDINGS_URL, settings.AGENT_URL)
    from_environment = {_endpoint(address) for address in models if address}
    return bool(host) and ((host, port) in from_environment or not allowed.isdisjoint({"*", host, f"{host}:{port}"}))


def _endpoint(url: str) -> tuple[str, int]:
    """Read by the parser that the request will use: another could see a different host in the same text."""
    try:
        parts = parse_url(url.strip())
    except LocationParseError:
        return "", 0
    return (parts.host or "").strip("[]"), parts.port or DEFAULT_PORTS.get(parts.scheme or "", 0)


def is_same_origin(one: str, other: str) -> bool:
    return _endpoint(one) == _endpoint(other)
