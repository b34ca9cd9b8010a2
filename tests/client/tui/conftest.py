from contextlib import ExitStack, closing

import pytest

from crazy_eights.client.storage.preferences import Preferences, save_preferences
from tests.support.stub_server import StubServer
from tests.support.terminal import Terminal


@pytest.fixture
def join_table():
    """Yield a function that takes a Hand, and returns a terminal that shows it and its server."""
    with ExitStack() as stack:

        def start_client(hand, size=(80, 24), preferences=None, environment=None, **table_fields):
            save_preferences(Preferences(name="Me", **preferences or {}))
            server = StubServer()
            args = ("join", server.address, "--table", "t")
            terminal = stack.enter_context(Terminal(*args, size=size, **environment or {}))
            server.accept_client()
            stack.enter_context(closing(server))
            server.send_position(hand, **table_fields)
            terminal.wait_for_text("Hand 1")
            return terminal, server

        yield start_client
