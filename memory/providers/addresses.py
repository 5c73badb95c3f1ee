"""Which addresses an outgoing request may reach."""

import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TypeAlias

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from memory.engine.values import gettext_noop

Resolver: TypeAlias = Callable[[str, int], Sequence[str]]

DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOKUP_SECONDS = 5.0
_NAT64 = ip_network("64:ff9b::/96")
# The metadata services of AWS (IPv6), Alibaba and Azure, which lie outside the link-local ranges.
_METADATA = frozenset(map(ip_address, ("fd00:ec2::254", "100.100.100.200", "168.63.129.16")))


class OutgoingError(Exception):
    """A request that was refused or failed. `message` takes `details` as `%(name)s`, so it can be translated."""

    # How many seconds the other side asked us to wait.
    retry_after = 0

    def __init__(self, message: str, retryable: bool = False, **details: object) -> None:
        super().__init__(message % details if details else message)
        self.message = message
        self.retryable = retryable
        self.details = details


@dataclass(frozen=True, slots=True)
class Target:
    """Where a URL leads, with the addresses that passed the check."""

    scheme: str
    host: str
    port: int
    path: str
    addresses: tuple[str, ...]


def look_up(host: str, port: int) -> Sequence[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def check_address(
    url: str, *, allow_private: bool, resolve: Resolver = look_up, timeout: float = _LOOKUP_SECONDS
) -> Target:
    """Refuses the URL unless every address of its host may be reached. Opens no connection."""
    try:
        parts = parse_url(url.strip())
    except LocationParseError:
        parts = None
    if parts is None or parts.scheme not in DEFAULT_PORTS or not parts.host:
        raise OutgoingError(gettext_noop("The address must be a web address that starts with http:// or https://."))
    if parts.auth:
        raise OutgoingError(gettext_noop("Take the user name and password out of the address."))
    host, port = parts.host.strip("[]"), parts.port or DEFAULT_PORTS[parts.scheme]
    addresses = _addresses_of(host, port, resolve, timeout)
    for address in addresses:
        _check_ip(host, ip_address(address), allow_private)
    return Target(parts.scheme, host, port, parts.request_uri, addresses)


def _addresses_of(host: str, port: int, resolve: Resolver, timeout: float) -> tuple[str, ...]:
    with suppress(ValueError):
        return (str(ip_address(host)),)
    found: Future[Sequence[str]] = Future()

    def ask() -> None:
        try:
            found.set_result(resolve(host, port))
        except (OSError, UnicodeError):
            found.set_result(())

    # The system's resolver takes no time limit, so it gets a thread that can be left behind.
    threading.Thread(target=ask, daemon=True).start()
    with suppress(TimeoutError):
        if addresses := found.result(timeout):
            return tuple(dict.fromkeys(addresses))
    raise OutgoingError(gettext_noop("The name %(host)s was not found. Check its spelling."), True, host=host)


def _check_ip(host: str, address: IPv4Address | IPv6Address, allow_private: bool) -> None:
    address = _unwrapped(address)
    if address.is_link_local or address.is_multicast or address.is_unspecified or address in _METADATA:
        raise OutgoingError(gettext_noop("%(host)s is a link-local or reserved address, never allowed."), host=host)
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    if not allow_private and (not address.is_global or address.is_reserved or site_local):
        message = gettext_noop("%(host)s is a private address. Only the server's administrator can allow those.")
        raise OutgoingError(message, host=host)


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if any; never with a zone."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or IPv6Address(address.packed)
