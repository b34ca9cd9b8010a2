"""Runs the server as its own process: logging, signals, the file limit and the exit status."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from logging import ERROR, WARNING

import trio

from crazy_eights.server.admin.server import AdminServer
from crazy_eights.server.config import ServerConfig
from crazy_eights.server.context import ServerContext
from crazy_eights.server.core import ServerCore
from crazy_eights.server.log import LogWriter, log_event, log_internal_error, logger
from crazy_eights.server.server import Server
from crazy_eights.server.storage.store import Store
from crazy_eights.server.timers import TimerQueue
from crazy_eights.server.transport.tls import CertificateReloader
from crazy_eights.util.errors import UserError

_STOP_SIGNALS = [item for item in signal.Signals if item.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
_RESERVED_DESCRIPTORS = 64  # For the database, workers, `admin` and connections being refused.


def run_daemon(config: ServerConfig, print_line: Callable[[str], object]) -> int:
    """Serve until a stop signal, and return the exit status.

    Raises UserError if start-up fails, unless the log is JSON: then the error is logged.
    """
    log_writer = LogWriter(descriptor=2, as_json=config.log_format == "json")
    logger.addHandler(log_writer)
    logger.setLevel(config.log_level.upper())
    _raise_file_limit(config)
    gc.set_threshold(50_000)  # Play creates few cycles, and each collection blocks every table.
    try:
        return trio.run(_run_server, config, log_writer, print_line)
    except UserError as error:
        if config.log_format == "text":
            raise
        log_event("failed", ERROR, reason=str(error))
        return 1
    finally:
        log_writer.stop_thread(timeout=0.3)
        gc.freeze()  # Skips the collection of every table at interpreter exit.


async def _run_server(
    config: ServerConfig, log_writer: LogWriter, print_line: Callable[[str], object]
) -> int:
    async def handle_signals() -> None:
        async for _ in signals:
            server.request_shutdown()

    with trio.open_signal_receiver(*_STOP_SIGNALS) as signals, ExitStack() as resources:
        tls = CertificateReloader(config.tls_cert, config.tls_key) if config.tls_cert else None
        context = ServerContext(config, TimerQueue(trio.current_time()))
        store = resources.enter_context(closing(Store(config.data_directory, context.limits)))
        server = Server(ServerCore(context, store), tls)
        admin = AdminServer(server, config.data_directory)
        host = f"[{config.host}]" if ":" in config.host else config.host
        fields: dict[str, object] = {
            "data_dir": str(config.data_directory),
            "tables": len(server.core.registry.tables_by_name),
        }
        if tls:
            fields["fingerprint"] = tls.fingerprint
        if config.metrics_port is not None:
            from crazy_eights.server.admin.metrics import start_metrics_server

            address = config.metrics_host, config.metrics_port
            fields["metrics_port"] = start_metrics_server(*address, admin.handlers.get_status)
        gc.freeze()
        with suppress(OSError):
            print_line(f"listening on {host}:{server.port}")
        log_writer.start_thread()
        log_event("started", host=host, port=server.port, **fields)
        # From here on, only the log writes to standard error, which may be a full pipe.
        try:
            await server.serve_until_shutdown(admin.serve_forever, handle_signals)
        except UserError as error:
            log_event("failed", ERROR, reason=str(error))
            return 1
        except Exception as error:
            log_internal_error(error)
            return 1
    log_event("stopped")
    return 0


def _raise_file_limit(config: ServerConfig) -> None:
    """Raise RLIMIT_NOFILE as far as needed, and lower `max_connections` if that is not enough."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        target = 2 * config.max_connections + _RESERVED_DESCRIPTORS
        if soft_limit == resource.RLIM_INFINITY:
            return
        # macOS reports no hard limit, but rejects values above an undisclosed one.
        for limit in sorted({target, min(hard_limit, target), 10_240}):
            if limit > soft_limit:
                with suppress(OSError, ValueError):
                    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
                    soft_limit = limit
        capacity = max(soft_limit - _RESERVED_DESCRIPTORS, soft_limit // 2)
        if capacity < config.max_connections:
            log_event(
                "few_open_files",
                WARNING,
                rlimit_nofile=soft_limit,
                configured_max_connections=config.max_connections,
                max_connections=capacity,
            )
            config.max_connections = capacity
