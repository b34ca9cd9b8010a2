"""Runs a ServerCore under trio, with a transport, the workers and database maintenance."""

import sys
from collections.abc import Awaitable, Callable

import trio

from crazy_eights.server.core import ServerCore
from crazy_eights.server.transport.base import Transport
from crazy_eights.server.transport.listener import create_listener
from crazy_eights.server.transport.streams import StreamTransport
from crazy_eights.server.transport.tls import CertificateReloader
from crazy_eights.server.workers.supervisor import WorkerSupervisor
from crazy_eights.util.errors import UserError

_DRAIN_TIMEOUT_SECONDS = 0.5  # For `bye` to reach every client.
_POLL_INTERVAL_SECONDS = 0.005
_SHUTDOWN_REASON = "the server is stopping, and holds your seat until it is back"


class Server:
    def __init__(
        self,
        core: ServerCore,
        certificate: CertificateReloader | None = None,
        use_epoll: bool = sys.platform == "linux",
    ) -> None:
        """Bind the port. Raises UserError."""
        self.core, self._config = core, core.context.config
        self._listener = create_listener(self._config.host, self._config.port)
        self.port: int = self._listener.getsockname()[1]
        self.transport: Transport
        if sys.platform == "linux" and use_epoll:
            from crazy_eights.server.transport.epoll import EpollTransport

            self.transport = EpollTransport(core, certificate)
        else:
            self.transport = StreamTransport(core, certificate)
        self._stopping = trio.Event()
        core.on_shutdown = self._stopping.set

    def request_shutdown(self, reason: str = _SHUTDOWN_REASON) -> None:
        self.transport.run_in_batch(self.core.shut_down, reason)

    def run_and_commit[*Args](self, action: Callable[[*Args], object], *args: *Args) -> None:
        """Call `action`, then commit its changes and send its replies. Raises UserError."""
        self.transport.run_in_batch(action, *args)
        self.core.commit_and_flush()
        if self.core.storage_error:
            raise self.core.storage_error

    async def serve_until_shutdown(self, *extra_tasks: Callable[[], Awaitable[object]]) -> None:
        """Serve, and run `extra_tasks` concurrently. Raises UserError if storage failed."""
        core, transport = self.core, self.transport
        with self._listener:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(transport.serve_forever, self._listener)
                for task in (self._run_maintenance, *extra_tasks):
                    nursery.start_soon(task)
                if self._config.discovery:
                    from crazy_eights.server.transport.discovery import serve_discovery

                    nursery.start_soon(serve_discovery, self.port, bool(transport.certificate))
                for queue in (core.context.move_jobs, core.context.review_jobs):
                    supervisor = WorkerSupervisor(queue, transport.run_in_batch)
                    nursery.start_soon(supervisor.serve_forever)
                await self._stopping.wait()
                with trio.move_on_after(_DRAIN_TIMEOUT_SECONDS):
                    core.commit_and_flush()
                    while core.backlog_bytes:
                        await trio.sleep(_POLL_INTERVAL_SECONDS)
                nursery.cancel_scope.cancel()
        if core.storage_error:
            raise core.storage_error

    async def _run_maintenance(self) -> None:
        """Periodically sync the database to disk, and prune the history."""
        core, store = self.core, self.core.store
        history_limits = self._config.history_days, self._config.history_megabytes
        try:
            while not core.storage_error:
                deadline = trio.current_time() + core.context.limits.sync_interval_seconds
                if store.needs_sync:
                    await trio.to_thread.run_sync(store.sync_to_disk, abandon_on_cancel=True)
                while not core.storage_error and store.prune_history(*history_limits):
                    if trio.current_time() >= deadline:
                        break
                    await trio.sleep(_POLL_INTERVAL_SECONDS)
                await trio.sleep_until(deadline)
        except UserError as error:
            self.transport.run_in_batch(core.handle_storage_error, error)
