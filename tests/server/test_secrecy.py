"""Two hands with the same public moves send a seat the same bytes, whatever the hidden cards."""

import re
import secrets
from hashlib import sha256
from random import Random
from unittest.mock import Mock

import msgspec
import pytest

from crazy_eights.engine import game
from crazy_eights.engine.cards import DECK
from crazy_eights.engine.shuffle import shuffle_cards
from crazy_eights.engine.view import Reshuffle
from crazy_eights.server import embedded
from crazy_eights.server.config import ServerConfig
from crazy_eights.server.context import ServerContext
from crazy_eights.server.core import ServerCore
from crazy_eights.server.timers import TimerQueue
from crazy_eights.server.workers import jobs
from tests.support.positions import choose_random_move, create_random_game
from tests.support.server_harness import ServerHarness, capture_log

CARD_PATTERN = re.compile(r"\b[A2-9TJQK][CDHS]\b")
MAX_STEPS = 90
PROBING_ACTIONS = ["card", "hint", "undo", "resume", "watch", "list", "replay", "review"]


class Scenario:
    """One hand, as observed by seat 0, by watchers and in the log.

    The opponents are clients or, so that undo is allowed, masters whose moves the test chooses.
    """

    def __init__(self, seed):
        template, _ = create_random_game(seed)
        seat_count, rules = len(template.hand.hands), msgspec.to_builtins(template.rules)
        self.harness = harness = ServerHarness(core_options={"seed": seed})
        self.own_clients = [harness.connect_player("ada", updates=seed % 3 > 0, person=True)]
        opponent_seats = range(1, seat_count) if seed % 2 else ()
        self.opponents = [harness.connect_player(f"bot {seat}") for seat in opponent_seats]
        house = ["master"] * (seat_count - 1 - len(self.opponents))
        clients = self.own_clients + self.opponents
        self.table = harness.create_table(*clients, house=house, rules=rules, hints=True)
        self.game = self.table.runner.game
        self.watchers = []

    def choose_step(self, rng):
        probing_action = rng.choice(PROBING_ACTIONS)
        if rng.random() < 0.4:
            return probing_action, rng.choice([*DECK, "draw", "pass"])
        action = "timeout" if rng.random() < 0.05 else "move"
        return action, choose_random_move(self.game.hand, rng)

    def run_step(self, action, move):
        harness, client = self.harness, self.own_clients[-1]
        turn, seat = self.table.turn, self.game.hand.to_move
        if action == "move" and seat and not self.opponents:
            pending_job = harness.context.move_jobs.take_job()
            assert pending_job.job.turn.view.seat == seat
            pending_job.deliver_result(jobs.MoveResult(move))
            harness.run_until_idle()
        elif action in ("move", "card"):
            sender = self.opponents[seat - 1] if action == "move" and seat else client
            sender.send_request("move", turn=turn, move=move)
        elif action == "timeout":
            harness.advance_time(90)
        elif action == "resume":
            resumed = harness.resume_session(client, updates=client.wants_updates, person=True)
            self.own_clients.append(resumed)
        elif action == "watch":
            self.watchers.append(harness.connect_player("wes"))
            self.watchers[-1].send_request("watch", table="t")
        elif action == "hint" and not client.send_request("hint", turn=turn):
            # A worker sees only its job, so a hash of the whole job covers every possible hint.
            harness.run_jobs(
                lambda job: jobs.MoveResult("draw", sha256(repr(job).encode()).hexdigest())
            )
        elif action != "hint":
            client.send_request(action)

    def get_visible_state(self):
        """Return what seat 0 may know, from the engine's state and not from its view."""
        hand = self.game.hand
        return hand.moves[:], hand.pile[:], hand.hands[0][:], bool(hand.result)

    def get_hidden_state(self):
        return repr((self.game.hand.hands, self.game.hand.stock))

    def get_received_bytes(self):
        return [client.received_bytes for client in self.own_clients + self.watchers]


def build_hidden_card_shuffle(scenario, seed):
    """Return a shuffle that permutes only the cards which seat 0 never saw in `scenario`."""
    events = scenario.game.hand.events(0)
    starts = [0] + [index for index, event in enumerate(events) if isinstance(event, Reshuffle)]

    def shuffle_hidden_cards(secret, hand_number, reshuffle_number, cards):
        cards = shuffle_cards(secret, hand_number, reshuffle_number, cards)
        if hand_number == 1 and reshuffle_number < len(starts):
            seen = set(CARD_PATTERN.findall(repr(events[starts[reshuffle_number] :])))
            indexes = [index for index, card in enumerate(cards) if card not in seen]
            hidden_cards = [cards[index] for index in indexes]
            permuted = Random(seed + reshuffle_number).sample(hidden_cards, len(indexes))
            for index, card in zip(indexes, permuted, strict=True):
                cards[index] = card
        return cards

    return shuffle_hidden_cards


def compare_two_hands(seed, monkeypatch):
    """Return the number of steps that were compared while the hidden cards differed."""
    rng, steps = Random(seed), []
    monkeypatch.setattr(game, "shuffle_cards", shuffle_cards)
    with capture_log() as log_records:
        first = Scenario(seed)
        for _ in range(rng.randrange(10, MAX_STEPS)):
            first.run_step(*(step := first.choose_step(rng)))
            if first.game.hand.result:
                break
            received = first.get_received_bytes()
            steps.append((step, first.get_visible_state(), received, first.get_hidden_state()))
            log_text = repr([record.fields for record in log_records])
            assert not CARD_PATTERN.search(log_text)
            assert first.own_clients[0].get_last("welcome")["token"] not in log_text
            assert first.game.secret.hex() not in repr(received) + log_text

        monkeypatch.setattr(game, "shuffle_cards", build_hidden_card_shuffle(first, seed))
        second, compared_count = Scenario(seed), 0
        for step, visible_state, received, hidden_state in steps:
            second.run_step(*step)
            # For example, `must_play` can forbid a draw with the other hidden cards.
            if second.get_visible_state() != visible_state:
                break
            assert second.get_received_bytes() == received
            compared_count += second.get_hidden_state() != hidden_state
    first.harness.close()
    second.harness.close()
    return compared_count


@pytest.mark.parametrize("first_seed", range(0, 120, 30))
def test_replies_to_seat_and_watchers_do_not_depend_on_hidden_cards(first_seed, monkeypatch):
    seeds = range(first_seed, first_seed + 30)
    assert sum(compare_two_hands(seed, monkeypatch) for seed in seeds) > 300


def test_comparison_with_leaking_view_fails(monkeypatch):
    get_view = game.Hand.view

    def get_leaking_view(hand, seat):
        view = get_view(hand, seat)
        view.dealer = sum(card[0] == "8" for card in hand.hands[1])
        return view

    monkeypatch.setattr(game.Hand, "view", get_leaking_view)
    with pytest.raises(AssertionError):
        sum(compare_two_hands(seed, monkeypatch) for seed in range(30))


def test_token_and_password_reach_no_other_client_or_log(harness, log_records):
    ada = harness.connect_player()
    bo = harness.connect_player("bo")
    watcher = harness.connect_player("wes")
    harness.create_table(ada, seats=2, password="sesame", rules={"hands": 1})
    watcher.send_request("list")
    watcher.send_request("watch", table="t", password="sesamo")
    watcher.send_request("watch", table="t", password="sesame")
    bo.send_request("join", table="t", password="sesame")
    harness.play_until(harness.resume_session(ada), bo)
    bo.send_request("replay")
    other_output = repr(
        [bo.received_bytes, watcher.received_bytes, *(record.fields for record in log_records)]
    )
    assert ada.get_last("welcome")["token"] not in other_output
    assert "sesam" not in other_output


def test_undo_reveals_no_card_to_watcher(harness, stack_deck):
    ada, watcher = harness.connect_player(), harness.connect_player("wes")
    rules = stack_deck("5D 6D / 5C 9D", "5H")
    harness.create_table(ada, house=["steady"], rules=rules, pace="fast")
    watcher.send_request("watch", table="t")
    harness.advance_time(1)
    ada.send_move("5D")
    ada.send_request("undo")
    assert watcher.get_last("update")["events"][-1]["event"] == "undo"
    assert watcher.get_last("update")["view"]["hand"] == []


def test_blocking_draw_reveals_no_card_to_watcher(harness, stack_deck):
    ada = harness.connect_player()
    bo = harness.connect_player("bo")
    watcher = harness.connect_player("wes")
    table = harness.create_table(ada, bo, rules=stack_deck("3C 4C / 6H 7C", "5H"))
    watcher.send_request("watch", table="t")
    bo.send_move("6H")
    table.runner.game.hand.stock[:] = ["KC"]
    ada.send_move("draw")
    assert watcher.get_last("hand_end")["events"] == [{"event": "draw", "seat": 0, "count": 1}]


def test_game_secret_is_32_bytes_from_secret_source(create_harness):
    harness = create_harness(core_options={"secret_source": lambda count: bytes(range(count))})
    harness.create_table(ada := harness.connect_player(), house=["steady"], rules={"hands": 1})
    assert harness.play_until(ada)["secret"] == bytes(range(32)).hex()


def test_secrets_and_tokens_by_default_come_from_operating_system():
    context = ServerContext(ServerConfig(), TimerQueue(now=0))
    assert context.secret_source is context.token_source is secrets.token_bytes


def test_embedded_server_by_default_uses_default_random_sources(monkeypatch):
    create_core = Mock(wraps=ServerCore)
    monkeypatch.setattr(embedded, "ServerCore", create_core)
    with embedded.run_embedded_server(None, lan=False, port=0):
        context, _ = create_core.call_args.args
    assert context.secret_source is context.token_source is secrets.token_bytes
