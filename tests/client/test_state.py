import pytest
from msgspec.structs import replace

from crazy_eights.client.state import ClientState
from crazy_eights.engine.view import Draw
from crazy_eights.protocol import replies, requests
from tests.support.games import build_replay, build_table_reply

GAME, OTHER_GAME = build_replay(hands=2), build_replay(seed=1, hands=2)


def compute_fairness(
    played=GAME,
    committed=GAME,
    revealed=GAME,
    request=None,
    alter_events=list,
    extra_replies=(),
    **game_end_fields,
):
    """Return the result at seat 0. The server may play, commit to and reveal different games."""
    state = ClientState()
    state.apply_request(request or requests.JoinRequest())
    messages = [
        build_table_reply(None, "steady", hands=2),
        replies.GameStartReply(1, committed.commitment),
    ]
    for game, log in played.iter_hands():
        messages.append(replies.UpdateReply(game.hand.view(0), game.hand.events(0)))
        game.apply_log(log)
        result = game.hand.result
        fields = [getattr(result, field) for field in result.__struct_fields__]
        messages.append(
            replies.HandEndReply(*fields, alter_events(game.hand.events(0, 1)), 1, game.hand_number)
        )
    messages += extra_replies
    if revealed:
        messages.append(replies.ReplayReply(revealed))
    reported = revealed or played
    messages.append(
        replace(
            replies.GameEndReply(reported.winners, reported.hands[-1].scores, False, 1),
            **game_end_fields,
        )
    )
    for reply in messages:
        state.apply_reply(reply, 0)
    return state.fairness


def test_fairness_of_honest_game_passes():
    assert compute_fairness() == (
        True,
        "Fair shuffle, checked: every card was fixed before the deal.",
    )


def test_fairness_for_late_watcher_reports_weaker_proof():
    assert (
        "by the time you arrived" in compute_fairness(request=requests.WatchRequest("attic")).text
    )


def test_fairness_without_replay_is_unknown():
    assert compute_fairness(revealed=None).is_fair is None


def replace_drawn_cards(events):
    return [
        Draw(0, 1, ("8S",)) if isinstance(event, Draw) and event.seat == 0 else event
        for event in events
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"committed": OTHER_GAME}, "changed its commitment"),
        (
            {
                "committed": OTHER_GAME,
                "extra_replies": [replies.GameStartReply(1, GAME.commitment)],
            },
            "changed its",
        ),
        ({"revealed": replace(GAME, secret=OTHER_GAME.secret)}, "the secret is not the one"),
        ({"played": OTHER_GAME}, "hand 1 was not dealt and played as recorded"),
        ({"alter_events": replace_drawn_cards}, "not dealt and played as recorded"),
        ({"scores": [0, 999]}, "the result is not"),
    ],
)
def test_fairness_with_cheating_server_fails(arguments, message):
    is_fair, text = compute_fairness(**arguments)
    assert is_fair is False
    assert message in text


def test_is_owner_for_other_player_requires_waiting_room_and_absent_owner():
    state, table = ClientState(), replace(build_table_reply(None, None, playing=False), owner=1)
    state.apply_reply(table, 0)
    assert not state.is_owner
    table.players[1].connected = False
    assert state.is_owner
    table.waiting_room = False
    assert not state.is_owner


@pytest.mark.parametrize(
    ("owner", "playing", "expected"), [(0, False, True), (0, True, False), (1, False, False)]
)
def test_can_manage_holds_only_for_owner_between_games(owner, playing, expected):
    state = ClientState()
    state.apply_reply(replace(build_table_reply(None, None, playing=playing), owner=owner), 0)
    assert state.can_manage is expected
