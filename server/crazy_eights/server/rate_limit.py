"""Rate limiters, and the client addresses that key the per-address ones."""

from collections import Counter
from ipaddress import IPv6Address, ip_address, ip_network
from math import inf

from msgspec import Struct

LOOPBACK = "loopback"  # The address of every local client. It is exempt from per-address limits.


def normalize_address(host: str) -> str:
    """Return LOOPBACK, an IPv4 address, or an IPv6 /64, which is one subscriber's allocation."""
    address = ip_address(host.partition("%")[0])
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return LOOPBACK
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))


class TokenBucket(Struct, gc=False):
    """Starts with `capacity` tokens, and gains `rate` a second."""

    rate: float
    capacity: float
    full_at: float = -inf

    @property
    def ready_at(self) -> float:
        """The time from which the balance is not negative."""
        return self.full_at - self.capacity / self.rate

    def try_acquire(self, cost: int, now: float) -> bool:
        """Consume `cost` tokens if they are available. Returns True on success."""
        full_at = max(self.full_at, now) + cost / self.rate
        if full_at - now > self.capacity / self.rate:
            return False
        self.full_at = full_at
        return True

    def charge_cost(self, cost: int, now: float) -> None:
        """Take `cost` tokens, even if that makes the balance negative."""
        self.full_at = max(self.full_at, now) + cost / self.rate


class FixedWindow:
    """Limits the total cost of each address in consecutive windows of `seconds`."""

    def __init__(self, limit: int, seconds: float) -> None:
        self._limit, self._seconds = limit, seconds
        self._totals = Counter[str]()
        self._window_end = -inf

    def is_exhausted(self, address: str, now: float) -> bool:
        if now >= self._window_end:
            self._totals.clear()
            self._window_end = now + self._seconds
        return self._totals[address] >= self._limit

    def charge_cost(self, address: str, cost: int) -> None:
        if address != LOOPBACK:
            self._totals[address] += cost


class ConcurrencyLimit:
    """Limits how many resources, such as connections, each address holds at one time."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.counts = Counter[str]()

    def is_exhausted(self, address: str) -> bool:
        return address != LOOPBACK and self.counts[address] >= self.limit

    def acquire_slot(self, address: str) -> None:
        self.counts[address] += 1

    def release_slot(self, address: str) -> None:
        self.counts[address] -= 1
        if not self.counts[address]:
            del self.counts[address]  # Otherwise every past address would stay in memory.
