"""Exports the server's status and event counts to Prometheus. Needs the `metrics` extra."""

from collections.abc import Callable, Iterator

from crazy_eights.server.admin.messages import Status
from crazy_eights.server.log import event_counts
from crazy_eights.util.errors import UserError

try:
    from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
    from prometheus_client.registry import Collector
except ImportError:
    raise UserError('metrics_port needs the metrics extra: pip install ".[metrics]"') from None

_GAUGES = {
    "connections": "Open connections.",
    "max_connections": "The connection limit.",
    "tables": "Open tables.",
    "bans": "Banned addresses.",
    "database_bytes": "Size of the database and its write-ahead log.",
    "disk_free_bytes": "Free space on the disk of the data directory.",
}
_COUNTERS = {"moves": "Moves stored.", "games": "Games finished.", "faults": "Internal errors."}


class _StatusCollector(Collector):
    def __init__(self, get_status: Callable[[], Status]) -> None:
        self._get_status = get_status

    def collect(self) -> Iterator[Metric]:
        status = self._get_status()
        for name, description in _GAUGES.items():
            yield GaugeMetricFamily(f"crazy_eights_{name}", description, getattr(status, name))
        for name, description in _COUNTERS.items():
            yield CounterMetricFamily(f"crazy_eights_{name}", description, getattr(status, name))
        events = CounterMetricFamily("crazy_eights_events", "Log events.", labels=["event"])
        for event, count in dict(event_counts).items():
            events.add_metric([event], count)
        yield events


def start_metrics_server(host: str, port: int, get_status: Callable[[], Status]) -> int:
    """Serve metrics from background threads, and return the port. Raises UserError."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_StatusCollector(get_status))
    try:
        http_server, _ = start_http_server(port, host, registry)
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot serve metrics on {host}, port {port}: {error}") from None
    return http_server.server_port
