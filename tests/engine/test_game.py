import msgspec
import pytest

from crazy_eights.engine.game import Game
from crazy_eights.engine.replay import Replay, ReplayHand, ReplayPlayer
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.shuffle import compute_commitment
from crazy_eights.util.errors import IllegalMoveError, ReplayError
from tests.support.positions import choose_random_move, create_random_game, serialize_state

SECRET = bytes(range(32))


def test_undo_play_restores_state_and_log_reproduces_it():
    undo_count = 0
    for seed in range(12):
        game, rng = create_random_game(seed)
        while game.hand.legal and len(game.hand.moves) < 40:
            before = serialize_state(game.hand)
            move = game.hand.play(choose_random_move(game.hand, rng))
            if move not in ("draw", "pass") and game.hand.legal and rng.random() < 0.3:
                assert game.undo_play() == move
                assert serialize_state(game.hand) == before
        replayed = Game(game.rules, len(game.hand.hands), game.secret)
        replayed.apply_log(game.log)
        assert (serialize_state(replayed.hand), replayed.log) == (
            serialize_state(game.hand),
            game.log,
        )
        assert game.undo_count == game.log.count("undo")
        undo_count += game.undo_count
    assert undo_count > 30


def apply_plays(game, play_count):
    while play_count and game.hand.legal:
        play_count -= game.hand.play(game.hand.legal[0]) != "draw"


@pytest.mark.parametrize(
    "prepare",
    [
        lambda game: None,
        lambda game: game.hand.play("draw"),
        lambda game: (apply_plays(game, 2), game.undo_play()),
        lambda game: apply_plays(game, 5000),
    ],
    ids=["no move", "a draw", "an undo", "the hand's end"],
)
def test_undo_play_without_preceding_play_raises(prepare):
    game = Game(build_settings({}).resolve_rules(2), 2, SECRET)
    prepare(game)
    before = serialize_state(game.hand)
    with pytest.raises(IllegalMoveError, match="only a card just played"):
        game.undo_play()
    assert serialize_state(game.hand) == before


def build_replay_document():
    """Return the decoded JSON of a three-hand replay, with an undo in each hand."""
    game, hands = Game(build_settings({"hands": 3}).resolve_rules(2), 2, SECRET), []
    while True:
        apply_plays(game, 1)
        game.undo_play()
        apply_plays(game, 5000)
        hands.append(ReplayHand(" ".join(game.log), game.hand.result.scores))
        if game.winners is not None:
            break
        game.deal_next_hand()
    replay = Replay(
        players=[ReplayPlayer("ada"), ReplayPlayer("sharp", "sharp")],
        rules=game.rules,
        commitment=compute_commitment(SECRET),
        secret=SECRET.hex(),
        hands=hands,
        winners=game.winners,
    )
    return msgspec.json.decode(msgspec.json.encode(replay))


def test_verify_accepts_valid_replay():
    replay = msgspec.convert(build_replay_document(), Replay)
    replay.verify()
    assert [game.hand_number for game, _ in replay.iter_hands()] == [1, 2, 3]


def edit_moves(change):
    return lambda doc: doc["hands"][1].update(moves=change(doc["hands"][1]["moves"]))


OTHER_SECRET = bytes(32)
OTHER_COMMITMENT = compute_commitment(OTHER_SECRET)
TAMPERING = {
    "the secret": (
        lambda doc: doc.update(secret=OTHER_SECRET.hex()), "not the one that the server committed"),
    "the secret and its commitment": (
        lambda doc: doc.update(secret=OTHER_SECRET.hex(), commitment=OTHER_COMMITMENT),
        "hand 1, move"),
    "a move": (edit_moves(lambda moves: "pass " + moves), "hand 2, move 1 is not legal"),
    "an extra move": (edit_moves(lambda moves: moves + " draw"), "the hand is over"),
    "a missing move": (edit_moves(lambda moves: moves.rpartition(" ")[0]), "stop before it ends"),
    "an invalid undo": (edit_moves(lambda moves: "undo " + moves), "hand 2, move 1 is not legal"),
    "a score": (lambda doc: doc["hands"][0].update(scores=[500, 0]), "hand 1 leaves the scores"),
    "no scores": (lambda doc: doc["hands"][0].update(scores=[]), "hand 1 leaves the scores"),
    "the winner": (
        lambda doc: doc.update(winners=[1 - doc["winners"][0]]), "does not end as stated"),
    "a missing hand": (lambda doc: doc["hands"].pop(), "does not end as stated after hand 2"),
    "an extra hand": (lambda doc: doc["hands"].append(doc["hands"][0]), "as stated after hand 3"),
    "an extra player": (lambda doc: doc["players"].append({"name": "eve"}), "hand 1, move"),
    "the values": (lambda doc: doc["rules"].update(values="simple"), "leaves the scores"),
    "conflicting rules": (lambda doc: doc["rules"].update(skip="8"), "its rules are invalid"),
    "too few cards": (lambda doc: doc.update(players=doc["players"] * 5), "its rules are invalid"),
}  # fmt: skip


@pytest.mark.parametrize(("tamper", "message"), TAMPERING.values(), ids=TAMPERING)
def test_verify_with_tampered_replay_raises(tamper, message):
    document = build_replay_document()
    tamper(document)
    with pytest.raises(ReplayError, match=message):
        msgspec.convert(document, Replay).verify()
