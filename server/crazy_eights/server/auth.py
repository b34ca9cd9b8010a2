"""Admission control and credentials. Tokens and passwords are stored only as digests."""

import secrets
from collections.abc import Container
from hashlib import pbkdf2_hmac, sha256
from hmac import compare_digest
from logging import WARNING
from unicodedata import normalize

from crazy_eights.protocol.codec import RequestError
from crazy_eights.server.context import ServerContext
from crazy_eights.server.log import log_event
from crazy_eights.server.rate_limit import ConcurrencyLimit, FixedWindow
from crazy_eights.server.session import ClientSession

TOKEN_BYTES = 16
_SALT_BYTES = 16
_PBKDF2_ITERATIONS = 2000  # Under a millisecond, because hashing blocks every table.


def hash_token(token: str) -> bytes:
    return sha256(token.encode()).digest()


def hash_password(password: str, salt: bytes | None = None) -> bytes:
    """Return the salt, by default a random one, followed by the digest."""
    salt = salt or secrets.token_bytes(_SALT_BYTES)
    encoded_password = normalize("NFC", password).encode()
    return salt + pbkdf2_hmac("sha256", encoded_password, salt, _PBKDF2_ITERATIONS)


class AdmissionControl:
    """Tracks the open sessions, and enforces connection limits, bans and passwords."""

    def __init__(self, context: ServerContext, banned_addresses: Container[str]) -> None:
        self._context, self._banned_addresses = context, banned_addresses
        config, limits = context.config, context.limits
        self._address_limit = ConcurrencyLimit(config.max_connections_per_address)
        self._password_failures = FixedWindow(limits.max_password_failures_per_address, seconds=60)
        self._password_digest = hash_password(config.password) if config.password else None
        self.sessions: dict[ClientSession, None] = {}  # An ordered set.
        self.shutdown_reason: str | None = None

    def admit_connection(self, session: ClientSession) -> None:
        """Add `session` to `sessions`. Raises RequestError if it is refused."""
        if self.shutdown_reason:
            raise RequestError("over_limit", self.shutdown_reason)
        if session.address in self._banned_addresses:
            raise RequestError("not_allowed", "your address is banned from this server")
        if len(self.sessions) >= self._context.config.max_connections:
            raise RequestError("over_limit", "the server is full: try again later")
        if self._address_limit.is_exhausted(session.address):
            message = f"one address may have {self._address_limit.limit} connections: close some"
            raise RequestError("over_limit", message)
        self.sessions[session] = None
        self._address_limit.acquire_slot(session.address)

    def release_connection(self, session: ClientSession) -> None:
        if session in self.sessions:
            del self.sessions[session]
            self._address_limit.release_slot(session.address)

    def shut_down(self, reason: str) -> None:
        """Close every session, and refuse new ones."""
        self.shutdown_reason = reason
        for session in list(self.sessions):
            session.close_with_reason(reason, retry=True)

    def check_server_password(self, session: ClientSession, password: str | None) -> None:
        self.check_password(session, password, self._password_digest, "this server")

    def check_password(
        self, session: ClientSession, password: str | None, digest: bytes | None, scope: str
    ) -> None:
        """Compare `password` with `digest`, if there is one, in constant time.

        `scope` names what the password protects. Raises RequestError on a mismatch or a lockout.
        """
        if digest is None:
            return
        if not password:
            raise RequestError("bad_password", f"{scope} needs a password")
        if self._password_failures.is_exhausted(session.address, self._context.timers.now):
            raise RequestError("over_limit", "too many wrong passwords: wait a minute")
        max_failures = self._context.limits.max_password_failures_per_connection
        if session.password_failure_count >= max_failures:
            raise RequestError("over_limit", "too many wrong passwords: connect again")
        if not compare_digest(hash_password(password, digest[:_SALT_BYTES]), digest):
            session.password_failure_count += 1
            self._password_failures.charge_cost(session.address, 1)
            log_event("wrong_password", WARNING, address=session.address, scope=scope)
            raise RequestError("bad_password", f"that is not the password of {scope}")
