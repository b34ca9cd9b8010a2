"""A server's address and TLS settings, and the errors raised when it cannot be reached."""

import os
import re
import socket
import ssl
from collections.abc import Iterable
from hashlib import sha256
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from crazy_eights.protocol.replies import ByeReply
from crazy_eights.protocol.requests import DEFAULT_PORT
from crazy_eights.util.errors import ConnectionClosedError, UntrustedServerError, UserError

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_SECONDS = 6.0
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[\w.-]+))(?::(?P<port>[0-9]{1,5}))?")


class Address(NamedTuple):
    host: str
    port: int = DEFAULT_PORT

    def __str__(self) -> str:
        """Return the shortest form that `parse_address` accepts. Saved sessions store it."""
        if self.port == DEFAULT_PORT:
            return self.host
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str) -> Address:
    """Parse HOST[:PORT] or a bare IPv6 address. Raises UserError."""
    if _is_ipv6(text.strip()):
        return Address(text.strip())
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not (_is_ipv6(match["ipv6"]) if match["ipv6"] else _is_hostname(match["name"])):
        raise UserError(
            f"{text[:60]!r} is not an address: write HOST or HOST:PORT, "
            "such as 192.168.1.20, attic.local:8808 or [fd00::20]:8808"
        )
    port = int(match["port"] or DEFAULT_PORT)
    if not 1 <= port <= 65535:
        raise UserError(f"there is no port {port}: ports go from 1 to 65535")
    return Address(match["ipv6"] or match["name"].lower(), port)


def _is_ipv6(text: str) -> bool:
    try:
        return IPv6Address(text) is not None
    except ValueError:
        return False


def _is_hostname(text: str) -> bool:
    try:
        return bool(text.encode("idna"))
    except UnicodeError:
        return False


def select_advertised_hosts(ips: Iterable[IPv4Address | IPv6Address]) -> list[str]:
    """Return the three of this machine's `ips` that its LAN peers are most likely to reach."""
    hosts = [
        str(ip) for ip in ips if not ip.is_loopback and (ip.version == 4 or not ip.is_link_local)
    ]
    # Home routers assign the first two prefixes. Containers tend to use 172.16/12.
    hosts.sort(key=lambda ip: (not ip.startswith("192.168."), not ip.startswith("10."), ":" in ip))
    return hosts[:3]


class TlsConfig(NamedTuple):
    """Trusts the certificate with `fingerprint` or, without one, the system's authorities."""

    fingerprint: str | None = None  # SHA-256 of the certificate, in lower-case hex.

    def create_context(self) -> ssl.SSLContext:
        if not self.fingerprint:
            return ssl.create_default_context()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE  # `verify_peer` replaces the chain and name checks.
        return context

    def verify_peer(self, peer: ssl.SSLSocket | ssl.SSLObject) -> None:
        """Raise UntrustedServerError if the fingerprint differs. Call it before sending data."""
        actual = sha256(peer.getpeercert(binary_form=True) or b"").hexdigest()
        if self.fingerprint and actual != self.fingerprint:
            raise UntrustedServerError(
                f"the server's certificate has the fingerprint {actual}, not the one that you "
                "pinned: ask its operator whether the certificate was changed"
            )


def parse_tls_options(tls: bool, fingerprint: str | None) -> TlsConfig | None:
    """Convert `--tls` and `--fingerprint`. Returns None for plain TCP. Raises UserError."""
    if fingerprint is None:
        return TlsConfig() if tls else None
    # Accept bare digits, or the output of `openssl x509 -fingerprint -sha256`.
    digits = re.sub(r"^\s*sha-?256( fingerprint)?[=:]|[:\s]", "", fingerprint.lower())
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise UserError("--fingerprint takes the certificate's SHA-256: 64 hexadecimal digits")
    return TlsConfig(digits)


def build_certificate_error(error: ssl.SSLCertVerificationError) -> UntrustedServerError:
    return UntrustedServerError(
        f"the server's certificate cannot be trusted ({error.verify_message}): if it is "
        "self-signed, ask its operator for the SHA-256 fingerprint and pass it with --fingerprint"
    )


def build_connection_error(
    address: Address, tls: TlsConfig | None, error: OSError, close_message: ByeReply | None
) -> UserError:
    """Return an error that gives the reason in `close_message`, or else a remedy for `error`."""
    if close_message:
        return ConnectionClosedError(close_message.reason)
    match error:
        case socket.gaierror():
            reason = "no machine has that name"
        case ssl.SSLError():
            reason = "it does not support TLS"
        case ConnectionResetError():
            reason = "it closed the connection: " + ("does it support TLS?" if tls else "try --tls")
        case TimeoutError():
            reason = "it does not answer: check the address, and the host's firewall"
        case _:
            reason = os.strerror(error.errno).lower() if error.errno else "nothing listens there"
            reason += ": check the address, and that the game has been started"
    return UserError(f"cannot reach a game at {address}: {reason}")
