"""Prompts, moves, events, move clocks, and the ends of hands and games."""

from itertools import pairwise

import pytest

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.rules import PRESETS
from crazy_eights.protocol.replies import BASELINE_LEVELS
from tests.support.server_harness import get_message_types


def collect_events(client):
    return [event for message in client.messages for event in message.get("events", ())]


def remove_private_cards(events):
    return [{key: event[key] for key in event if key != "cards"} for event in events]


@pytest.fixture
def deal_players(harness, stack_deck):
    """A function that seats one player for each hand in `seat_cards`. The second player leads."""

    def deal_players(seat_cards, next_cards, time_ms=None, **settings):
        clients = [
            harness.connect_player(name)
            for name in ("ada", "bo", "cy", "di")[: seat_cards.count("/") + 1]
        ]
        harness.create_table(
            *clients, rules=stack_deck(seat_cards, next_cards, **settings), time_ms=time_ms
        )
        return clients

    return deal_players


def test_first_turn_contains_whole_position(deal_players):
    ada, bo = deal_players("2C 3C 4C / 7H 8C KD", "5H")
    assert get_message_types(ada.messages) == ["welcome", "table", "table", "game_start"]
    assert bo.get_last("turn") == {
        "type": "turn",
        "turn": 1,
        "legal": ["7H", "8C:C", "8C:D", "8C:H", "8C:S", "draw"],
        "view": {
            "seat": 1, "hand": ["7H", "8C", "KD"], "top": "5H", "suit": "H", "to_move": 1,
            "direction": 1, "debt": 0, "drawn": 0, "counts": [3, 3], "stock": 45,
            "scores": [0, 0], "dealer": 0,
        },
        "events": [{"event": "deal", "dealer": 0, "starter": "5H", "cards": ["7H", "8C", "KD"]}],
        "time_ms": 90_000,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("move", "expected"),
    [
        ("10h", "TH"),
        ("8c:h", "8C:H"),
        ("TH!", "TH"),
        ("ts+td+10h", "TD+TS+TH"),
        (" 8C:S! ", "8C:S"),
    ],
)
def test_move_in_loose_notation_is_reported_canonically(deal_players, move, expected):
    ada, bo = deal_players("2C 3C 4C 5C 6C / TH 8C TS TD KD", "5H", sets=True)
    assert bo.send_move(move) == []
    assert ada.get_last("turn")["events"][-1] == {"event": "play", "seat": 1, "move": expected}


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("8C", "8C:C, 8C:D, 8C:H or 8C:S"),
        ("8C:X", "8C:C, 8C:D, 8C:H or 8C:S"),
        ("2C", "you don't hold 2C"),
        ("KD", "KD doesn't fit"),
        ("7H:S", "only an eight"),
        ("pass", "can't pass"),
        ("", "not a move"),
        ("undo", "not a move"),
        ("~7H", "not a move"),
        ("\x1b[2J" * 400, "not a move"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_illegal_move_repeats_turn_with_clock_running(harness, deal_players, move, reason):
    ada, bo = deal_players("2C 3C 4C / 7H 8C KD", "5H")
    first, _ = bo.get_last("turn"), ada.read_new_messages()
    harness.advance_time(30)
    error, repeated = bo.send_move(move)
    assert error["code"] == "illegal_move"
    assert reason in error["message"]
    assert error["message"].isprintable()
    assert repeated == {**first, "events": [], "time_ms": 60_000}
    assert ada.read_new_messages() == []
    harness.advance_time(60)
    assert get_message_types(bo.read_new_messages()) == ["timeout"]


def test_move_with_wrong_turn_or_seat_is_stale_and_changes_nothing(deal_players):
    ada, bo = deal_players("2C 3C 4C / 7H 8C KD", "5H")
    for turn in (0, 2, -1, 2**63 - 1):
        assert bo.get_error_code("move", turn=turn, move="7H") == "stale_turn"
    assert ada.get_error_code("move", turn=1, move="draw") == "stale_turn"
    assert bo.send_move("7H") == []
    assert bo.get_error_code("move", turn=1, move="7H") == "stale_turn"
    assert ada.get_last("turn")["view"]["counts"] == [3, 2]


def test_move_before_game_is_stale(harness):
    harness.create_table(ada := harness.connect_player(), seats=2)
    assert ada.get_error_code("move", turn=1, move="draw") == "stale_turn"


def test_named_suit_survives_draw_and_pass_but_not_next_deal(harness, deal_players, stack_deck):
    stack_deck("2D 3D / 2S 3S", "4C", hand_number=2)
    ada, bo = deal_players("2C 3C / 8C 7H", "5S KD", draw_limit=1)
    (watcher := harness.connect_player("wes")).send_request("watch", table="t")
    bo.send_move("8C:H")
    assert ada.send_move("draw")[0]["legal"] == ["pass"]
    assert get_message_types(ada.send_move("draw")) == ["illegal_move", "turn"]
    ada.send_move("pass")
    for view in (bo.get_last("turn")["view"], watcher.get_last("update")["view"]):
        assert (view["top"], view["suit"], view["counts"]) == ("8C", "H", [3, 1])
    assert bo.send_move("7H")[-1]["view"]["suit"] == "C"


def test_second_draw_under_draw_limit_is_rejected_and_moves_no_card(harness, stack_deck):
    ada, bo = harness.connect_player(), harness.connect_player("bo")
    harness.create_table(ada, bo, rules=stack_deck("3C 4C / 6C 7C", "5H KS", draw_limit=1))
    (drawn,) = bo.send_move("draw")
    error, repeated = bo.send_move("draw")
    assert error["code"] == "illegal_move"
    assert repeated == {**drawn, "events": []}


def test_last_eight_names_no_suit(deal_players):
    ada, bo = deal_players("2H 3C / 7H 8C", "5H", hands=1)
    bo.send_move("7H")
    ada.send_move("2H")
    assert bo.get_last("turn")["legal"] == ["8C", "draw"]
    hand_end, game_end = bo.send_move("8C:S")
    assert hand_end["events"] == [{"event": "play", "seat": 1, "move": "8C"}]
    result = [hand_end[key] for key in ("winners", "blocked", "hands", "points", "scores")]
    assert result == [[1], False, [["3C"], []], [0, 3], [0, 3]]
    assert (game_end["winners"], game_end["scores"], game_end["last"]) == ([1], [0, 3], True)


def test_starter_two_is_owed_once_and_forced_move_is_prompted(deal_players):
    ada, bo = deal_players("3C 4C / 5C 6C", "2H KD KS", draw_two="stack")
    assert (bo.get_last("turn")["legal"], bo.get_last("turn")["view"]["debt"]) == (["draw"], 2)
    bo.send_move()
    assert ada.get_last("turn")["view"]["debt"] == 0
    assert ada.get_last("turn")["events"][-1] == {"event": "draw", "seat": 1, "count": 2}


@pytest.mark.parametrize(("move", "next_seat", "direction"), [("QH", 1, 1), ("AH", 0, -1)])
def test_turn_after_skip_or_reverse_matches_to_move(deal_players, move, next_seat, direction):
    clients = deal_players("2C 3C 4C / QH AH 7H", "5H", preset="party")
    clients[1].send_move(move)
    turn = clients[next_seat].get_last("turn")
    assert (turn["turn"], turn["view"]["to_move"]) == (2, next_seat)
    assert turn["view"]["direction"] == direction


def test_tie_in_penalty_game_has_two_winners(harness):
    clients = [harness.connect_player() for _ in range(3)]
    table = harness.create_table(*clients, rules={"preset": "penalty"})
    hand = table.runner.game.hand
    hand.scores, hand.hands[:] = [0, 5, 70], [["5C"], ["8H"], ["8S"]]
    hand.legal = ["8H"]
    clients[1].send_move("8H")
    end = clients[0].get_last("game_end")
    assert (end["scores"], end["winners"]) == ([5, 5, 120], [0, 1])


def test_debt_above_stock_draws_remaining_cards(deal_players):
    ada, bo = deal_players("3H 4C / 5C 6C", "2H", draw_two="stack", empty_stock="reshuffle")
    hand = bo.table.runner.game.hand
    hand.pending_draws, hand.stock[3:] = 8, []
    bo.send_move("draw")
    turn = ada.get_last("turn")
    assert turn["events"][-1] == {"event": "draw", "seat": 1, "count": 3}
    assert (turn["legal"], turn["view"]["debt"], turn["view"]["stock"]) == (["3H"], 0, 0)


def test_buried_eights_stay_in_stock(deal_players):
    _, bo = deal_players("2C 3C / 4C 5C", "8C 8D 8H 8S 9D")
    assert (bo.get_last("turn")["view"]["top"], bo.get_last("turn")["view"]["stock"]) == ("9D", 47)


def test_unplayable_last_stock_card_leaves_only_pass(deal_players):
    other_cards = [card for card in DECK if card not in ("5S", "KH")]
    seat_cards = "/".join(" ".join(other_cards[seat:39:3]) for seat in range(3))
    clients = deal_players(seat_cards, " ".join(["5S", *other_cards[39:], "KH"]), draw_limit=1)
    while (
        turn := (
            client := next(candidate for candidate in clients if candidate.has_open_turn)
        ).get_last("turn")
    )["view"]["stock"]:
        client.send_move(turn["legal"][-1])
    assert (turn["view"]["hand"][-1], turn["legal"]) == ("KH", ["pass"])


@pytest.mark.parametrize("empty_stock", ["reshuffle", "reshuffle_all"])
def test_reshuffle_event_precedes_its_draw(harness, empty_stock):
    clients = [harness.connect_player() for _ in range(3)]
    harness.create_table(
        *clients, rules={"empty_stock": empty_stock, "hand_size": 13, "must_play": True, "hands": 3}
    )
    harness.play_until(*clients)
    pairs = [
        pair for pair in pairwise(collect_events(clients[0])) if pair[0]["event"] == "reshuffle"
    ]
    assert pairs
    for reshuffle, draw in pairs:
        assert draw["event"] == "draw"
        assert ("starter" in reshuffle) == (empty_stock == "reshuffle_all")


@pytest.mark.parametrize("preset", PRESETS)
def test_events_reach_each_client_once_with_only_own_cards(harness, preset):
    ada = harness.connect_player("ada")
    bo = harness.connect_player("bo", updates=True)
    watcher = harness.connect_player("wes")
    harness.create_table(ada, seats=3, house=["sharp"], rules={"preset": preset, "hands": 2})
    watcher.send_request("watch", table="t")
    bo.send_request("join")
    harness.play_until(ada, bo)
    assert (
        remove_private_cards(collect_events(ada))
        == remove_private_cards(collect_events(bo))
        == collect_events(watcher)
    )
    for seat, client in enumerate((ada, bo)):
        for event in collect_events(client):
            is_own = event["event"] == "deal" or (event["event"], event.get("seat")) == (
                "draw",
                seat,
            )
            assert ("cards" in event) == is_own
    assert not ada.get_messages("update")
    for client in (bo, watcher):
        event_lists = [message["events"] for message in client.messages if "events" in message]
        assert all(
            sum(event["event"] != "reshuffle" for event in events) == 1 for events in event_lists
        )
    assert {
        (update["view"]["seat"], *update["view"]["hand"])
        for update in watcher.get_messages("update")
    } == {(None,)}
    assert watcher.get_last("game_end") == ada.get_last("game_end")


@pytest.mark.parametrize("level", ["gentle", "steady", "sharp", *BASELINE_LEVELS])
def test_games_follow_automatically_with_rising_turn_ids(harness, level):
    ada = harness.connect_player()
    harness.create_table(ada, house=[level] * 2, games=3, rules={"preset": "party", "hands": 1})
    assert [harness.play_until(ada)["last"] for _ in range(3)] == [False, False, True]
    assert all(
        before["turn"] < after["turn"] for before, after in pairwise(ada.get_messages("turn"))
    )
    assert get_message_types(ada.messages[-2:]) == ["hand_end", "game_end"]
    assert len({start["commitment"] for start in ada.get_messages("game_start")}) == 3


def test_timeout_finishes_turn_with_first_legal_moves(harness, deal_players):
    ada, bo = deal_players("2C 3C / KD KS", "5H 2D 9H", time_ms=1500)
    harness.advance_time(1.49)
    assert not bo.read_new_messages()
    harness.advance_time(0.02)
    assert get_message_types(bo.read_new_messages()) == ["timeout"]
    assert [event.get("move") for event in ada.get_last("turn")["events"][1:]] == [None, None, "9H"]
    assert bo.get_error_code("move", turn=1, move="draw") == "stale_turn"


def test_each_turn_gets_full_time_and_updates_show_it(harness, stack_deck):
    ada, bo = harness.connect_player(updates=True), harness.connect_player("bo")
    harness.advance_time(5)
    harness.create_table(ada, bo, rules=stack_deck("2C 3C / KD KS", "5H 2D 3D"), time_ms=2000)
    for _ in range(2):
        harness.advance_time(1.9)
        assert bo.send_move("draw")[0]["time_ms"] == 2000
    update = ada.get_last("update")
    assert (update["view"]["to_move"], update["time_ms"]) == (1, 2000)


@pytest.mark.parametrize("time_ms", [0.25, 1, 5e-324])
def test_timeouts_do_not_forfeit_seat(harness, time_ms):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], time_ms=time_ms, rules={"hands": 2})
    harness.advance_time(5)
    assert ada.get_last("table")["time_ms"] == time_ms
    assert {turn["time_ms"] for turn in ada.get_messages("turn")} == {1}
    assert ada.messages[-1]["type"] == "game_end"


@pytest.mark.parametrize(("time_ms", "expected_ms"), [(0, None), (1e300, 10**15)])
def test_turn_without_clock_never_times_out(harness, time_ms, expected_ms):
    ada = harness.connect_player()
    harness.create_table(ada, house=["steady"], time_ms=time_ms)
    ada.read_new_messages()
    harness.advance_time(86400)
    assert (ada.read_new_messages(), ada.get_last("turn")["time_ms"]) == ([], expected_ms)
