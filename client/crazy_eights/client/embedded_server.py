"""Starts a server in the client's process. No other client module imports the server."""

from contextlib import AbstractContextManager
from pathlib import Path


def start_embedded_server(
    data_directory: Path | None, *, lan: bool = False, port: int = 0
) -> AbstractContextManager[int]:
    """Return a context manager that runs a server in a thread and yields its port.

    With `data_directory` None, nothing is stored. With `lan`, the server listens on all interfaces
    and answers discovery. Without it, it listens on loopback and has no clock or grace period.
    Entering it raises DirectoryInUseError or PortInUseError.
    """
    from crazy_eights.server.embedded import run_embedded_server

    return run_embedded_server(data_directory, lan=lan, port=port)
