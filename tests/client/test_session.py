"""Sessions at an embedded server, over connections that are aborted repeatedly."""

import asyncio
import random
from contextlib import asynccontextmanager

import pytest

from crazy_eights.client.connect import JoinOptions, TableSetup, join_game
from crazy_eights.client.embedded_server import start_embedded_server
from crazy_eights.client.net.endpoint import LOOPBACK, Address
from crazy_eights.client.storage.statistics import load_statistics
from crazy_eights.protocol import replies, requests


@pytest.fixture
def address():
    with start_embedded_server(None) as port:
        yield Address(LOOPBACK, port)


@asynccontextmanager
async def join_with_short_backoff(address, name, watch=False):
    async with join_game(address, JoinOptions(name, watch=watch)) as session:
        session.protocol.initial_backoff = 0.001
        yield session


def abort_connection(session):
    if session.transport:
        session.transport.abort()


async def play_with_disconnects(session, rng):
    """Make the first legal move until the game ends, and often abort the connection after it."""
    state = session.state

    def is_input_due():
        return session.is_connected and (state.turn or state.seat in state.unready_seats)

    while not state.game_end:
        await session.wait_until(lambda: state.game_end or is_input_due())
        if state.turn:
            session.send_move(state.turn.legal[0])
        elif not state.game_end:
            session.send_nowait(requests.ReadyRequest())
        if rng.random() < 0.3:
            abort_connection(session)


@pytest.mark.parametrize("seed", range(3))
def test_session_with_disconnects_follows_verifies_and_records_game(address, seed):
    hand_numbers = []

    def record_hand_number(reply):
        if isinstance(reply, replies.HandEndReply):
            hand_numbers.append(reply.hand)

    async def run_scenario():
        rng = random.Random(seed)
        setup = TableSetup("Ada", {"preset": "party", "hands": 4}, ["steady"])
        async with join_with_short_backoff(address, "Ada") as ada:
            await ada.send_request(setup.build_request(), replies.TableReply)
            async with join_with_short_backoff(address, "Bo") as bo:
                bo.listeners.append(record_hand_number)
                await ada.send_request(requests.StartRequest(), replies.GameStartReply)
                await asyncio.gather(*(play_with_disconnects(player, rng) for player in (ada, bo)))
                assert hand_numbers == [1, 2, 3, 4]
                assert ada.state.fairness.is_fair and bo.state.fairness.is_fair
                assert ada.state.hand_number == bo.state.hand_number == 4

    asyncio.run(run_scenario())
    assert [(row.game_count, row.left_early_count) for row in load_statistics()] == [(2, 0)]


def test_session_after_disconnect_resends_watch_and_list(address):
    async def run_scenario():
        async with (
            join_with_short_backoff(address, "Cy") as lobby_session,
            join_with_short_backoff(address, "Ada") as ada,
        ):
            abort_connection(lobby_session)
            setup = TableSetup("Ada", {}, ["steady"], table="attic")
            await ada.send_request(setup.build_request(), replies.TableReply)
            await lobby_session.wait_until(lambda: lobby_session.state.tables)
            async with join_with_short_backoff(address, "Bo", watch=True) as watcher:
                abort_connection(watcher)
                await ada.send_request(requests.StartRequest(), replies.TurnReply)
                await watcher.wait_until(lambda: watcher.state.view)
                assert watcher.state.view.top == ada.state.view.top
                assert watcher.connection_error is None

    asyncio.run(run_scenario())
