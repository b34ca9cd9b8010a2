"""Builds replays and `table` replies for the client's tests."""

from hashlib import sha256

from crazy_eights.engine.game import Game
from crazy_eights.engine.replay import Replay, ReplayHand, ReplayPlayer
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.shuffle import compute_commitment
from crazy_eights.protocol.replies import PlayerInfo, TableReply
from tests.support.paths import PROJECT_ROOT

SAMPLE_REPLAY_PATH = PROJECT_ROOT / "tests" / "client" / "samples" / "replay-1.json"
_NAMES = ("Zoë", "Bo", "Cy", "Di")


def build_replay(seat_count=2, seed=0, **settings):
    """Return the replay of a game in which every player makes the first legal move."""
    secret = sha256(str(seed).encode()).digest()
    game, hands = Game(build_settings(settings).resolve_rules(seat_count), seat_count, secret), []
    while True:
        while not game.hand.result:
            game.hand.play(game.hand.legal[0])
        hands.append(ReplayHand(" ".join(game.log), game.hand.result.scores))
        if game.winners is not None:
            break
        game.deal_next_hand()
    return Replay(
        players=[ReplayPlayer(_NAMES[i], "steady" if i else None) for i in range(seat_count)],
        rules=game.rules,
        commitment=compute_commitment(secret),
        secret=secret.hex(),
        hands=hands,
        winners=game.winners,
    )


def build_table_reply(*levels, seat=0, playing=True, **settings):
    """Return a `table` with one seat for each of `levels`, in which None is a human player."""
    players = [PlayerInfo(name, True, level) for name, level in zip(_NAMES, levels, strict=False)]
    rules = build_settings(settings).resolve_rules(len(players))
    return TableReply("attic", seat, players, rules, 0, 0, playing=playing, waiting_room=True)
