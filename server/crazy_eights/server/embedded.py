"""Runs the server in a thread of a client's process, for solo play and for `host`."""

import math
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import trio

from crazy_eights.server.config import ServerConfig
from crazy_eights.server.context import ServerContext
from crazy_eights.server.core import ServerCore
from crazy_eights.server.server import Server
from crazy_eights.server.storage.store import Store
from crazy_eights.server.timers import TimerQueue


@contextmanager
def run_embedded_server(
    data_directory: Path | None, *, lan: bool, port: int, **context_options: Any
) -> Iterator[int]:
    """Yield the port of a running server, and stop it on exit. Raises UserError.

    `context_options`, such as `secret_source`, are passed to ServerContext.
    """
    config = ServerConfig(port=port)
    if not lan:
        config.host, config.discovery, config.history_megabytes = "127.0.0.1", False, 0
        config.time_ms, config.grace_seconds = 0, math.inf
    started: Future[tuple[Server, trio.lowlevel.TrioToken]] = Future()
    stopped: Future[None] = Future()

    async def run_server() -> None:
        context = ServerContext(config, TimerQueue(trio.current_time()), **context_options)
        with closing(Store(data_directory, context.limits)) as store:
            server = Server(ServerCore(context, store))
            started.set_result((server, trio.lowlevel.current_trio_token()))
            await server.serve_until_shutdown()

    def run_thread() -> None:
        try:
            stopped.set_result(trio.run(run_server))
        except BaseException as error:
            (stopped if started.done() else started).set_exception(error)

    threading.Thread(target=run_thread, name="server", daemon=True).start()
    server, trio_token = started.result()
    try:
        yield server.port
    finally:
        with suppress(trio.RunFinishedError):
            trio_token.run_sync_soon(server.request_shutdown, "the host has closed the game")
        stopped.result()
