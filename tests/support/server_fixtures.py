"""Fixtures for the server's tests. tests/conftest.py loads them as a plugin."""

from contextlib import ExitStack, closing

import pytest

from crazy_eights.engine import game
from crazy_eights.engine.shuffle import shuffle_cards
from tests.support.server_harness import ServerHarness, capture_log
from tests.support.server_process import ServerProcess


@pytest.fixture
def log_records():
    with capture_log() as records:
        yield records


@pytest.fixture
def data_directory(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def create_harness(log_records):
    """A factory with the parameters of ServerHarness."""
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(closing(ServerHarness(*args, **kwargs)))


@pytest.fixture
def harness(create_harness):
    return create_harness()


@pytest.fixture
def start_server_process(data_directory):
    """A factory with the parameters of ServerProcess, for a server on `data_directory`."""
    with ExitStack() as stack:
        yield lambda *flags, **kwargs: stack.enter_context(
            ServerProcess(data_directory, *flags, **kwargs)
        )


@pytest.fixture
def stack_deck(monkeypatch):
    """A function that fixes a hand's deal and returns its rules. Seat 0 deals, so seat 1 leads.

    `seat_cards` is like "7H 3C / 4D 4S". `next_cards` are the starter and the top of the stock.
    """
    top_cards_by_hand = {}

    def shuffle_stacked(secret, hand_number, reshuffle_number, cards):
        remaining = shuffle_cards(secret, hand_number, reshuffle_number, cards)
        top_cards = [] if reshuffle_number else top_cards_by_hand.get(hand_number, [])
        for card in top_cards:
            remaining.remove(card)
        return top_cards + remaining

    def stack_deck(seat_cards, next_cards, hand_number=1, **settings):
        hands = [cards.split() for cards in seat_cards.split("/")]
        dealt_cards = [card for cards in zip(*hands[1:], hands[0], strict=True) for card in cards]
        top_cards_by_hand[hand_number] = dealt_cards + next_cards.split()
        return {"hand_size": len(hands[0]), "dealer": "fixed", **settings}

    monkeypatch.setattr(game, "shuffle_cards", shuffle_stacked)
    return stack_deck
