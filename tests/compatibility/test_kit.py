"""The bot kit's public names, its observations, and the programs that release 1.0.0 documented."""

import hashlib
import json
import shlex
import sys
from random import Random

import pytest

from crazy_eights.client import kit
from crazy_eights.client.kit import encoding
from crazy_eights.client.kit.environment import env
from tests.compatibility.support import SAMPLES, assert_matches_golden, read_json

KIT_NAMES = [
    "DECK", "DRAW", "PASS", "RANKS", "SUITS", "Card", "Deal", "Draw", "Event", "Hand", "Inference",
    "Move", "Pass", "Play", "Reshuffle", "Rules", "Suit", "Turn", "View", "parts", "value",
]  # fmt: skip
OBSERVATION_PARTS = [
    "HAND", "TOP", "UNDER", "UNSEEN", "SUIT", "CLOCKWISE", "DEBT", "DRAWN", "STOCK", "SEATS",
]  # fmt: skip
EVENT_FIELDS = {
    "Deal": {"dealer": 1, "starter": "7H", "cards": ("2C", "3C")},
    "Play": {"seat": 1, "move": "8C:S"},
    "Draw": {"seat": 1, "count": 2, "cards": ("2C", "3C")},
    "Pass": {"seat": 1},
    "Reshuffle": {"starter": "7H"},
}
VIEW_FIELDS = {
    "seat": 0, "hand": ["7C", "8D", "KS"], "top": "7H", "suit": "H", "to_move": 0, "direction": 1,
    "debt": 0, "drawn": 0, "counts": [3, 4], "stock": 44, "scores": [10, 20], "dealer": 0,
}  # fmt: skip
LEGAL_MOVES = ["7C", "8D:C", "8D:D", "8D:H", "8D:S", "draw"]


def get_attributes(instance, names):
    return {name: getattr(instance, name) for name in names}


def create_turn():
    """Return seat 0's first turn. Seat 1 has drawn on hearts, and passed."""
    events = [kit.Deal(dealer=0, starter="7H", cards=("7C", "8D", "KS"))]
    events += [kit.Draw(seat=1, count=1), kit.Pass(seat=1)]
    return kit.Turn(legal=LEGAL_MOVES[:], view=kit.View(**VIEW_FIELDS), events=events)


def create_inference(must_play=False):
    inference = kit.Inference(rules=kit.Rules(hand_size=3, draw_limit=1, must_play=must_play))
    inference.see(turn=create_turn())
    return inference


def test_kit_when_imported_exports_released_names():
    assert [name for name in KIT_NAMES if name not in kit.__all__ or not hasattr(kit, name)] == []


def test_kit_constants_when_imported_match_golden():
    constants = get_attributes(kit, ["DECK", "DRAW", "PASS", "RANKS", "SUITS"])

    assert_matches_golden("kit_constants", constants)


@pytest.mark.parametrize(("name", "fields"), [*EVENT_FIELDS.items(), ("View", VIEW_FIELDS)])
def test_struct_from_keywords_or_positions_has_released_fields(name, fields):
    struct_type = getattr(kit, name)

    assert get_attributes(struct_type(**fields), fields) == fields
    assert struct_type(*fields.values()) == struct_type(**fields)


def test_turn_from_keywords_or_positions_has_released_fields():
    turn = create_turn()

    assert turn == kit.Turn(turn.legal, turn.view, turn.events)
    assert all(isinstance(event, kit.Event) for event in turn.events)


def test_rules_from_keywords_has_every_setting_as_attribute():
    settings = read_json(SAMPLES / "golden" / "presets.json")["party"]

    assert get_attributes(kit.Rules(**settings), settings) == settings


@pytest.mark.parametrize(
    ("move", "expected"),
    [
        ("7H", (("7H",), None, False)),
        ("8C:S", (("8C",), "S", False)),
        ("QC+QS!", (("QC", "QS"), None, True)),
    ],
)
def test_parts_of_a_play_unpacks_as_three_values(move, expected):
    cards, named, called = kit.parts(move)

    assert (cards, named, called) == expected


@pytest.mark.parametrize(("values", "expected"), [("standard", 64), ("simple", 75)])
def test_value_with_positional_arguments_sums_cards(values, expected):
    assert kit.value(["8S", "3C", "KH", "AD"], values) == expected


def test_inference_after_a_turn_reports_unseen_cards_and_suits():
    inference = create_inference()

    assert inference.unseen == [card for card in kit.DECK if card not in ("7C", "8D", "KS", "7H")]
    assert [list(inference.drew_on[seat]) for seat in (0, 1)] == [[], ["H"]]
    assert inference.lacks(1) == inference.lacks(seat=1) == ["H"]
    assert inference.lacks(1, certain=True) == []
    assert create_inference(must_play=True).lacks(1, certain=True) == ["H"]


def test_hand_from_inference_when_copied_and_played_matches_golden():
    original = create_inference().deal(rng=Random(1))
    hand, moves = original.copy(), []

    assert isinstance(hand, kit.Hand)
    while hand.result is None:
        moves.append(f"{hand.to_move} {hand.legal[0]}")
        hand.play(move=hand.legal[0])

    assert (original.legal, original.result) == (LEGAL_MOVES, None)
    actual = {"hands": original.hands, "moves": moves, "winners": hand.result.winners}
    assert_matches_golden("kit_hand", actual)


def test_encoding_constants_when_imported_match_golden():
    layout = {
        name: [part.start, part.stop] if isinstance(part, slice) else part
        for name, part in get_attributes(encoding, OBSERVATION_PARTS).items()
    }

    assert_matches_golden("encoding_constants", layout | {"ACTIONS": encoding.ACTIONS})


def test_encoder_choose_with_policy_returns_its_move():
    def choose_action(observation):
        assert set(observation) == set(encoding.Observation.__annotations__)
        assert observation["observation"][encoding.HAND].sum() == 3
        assert observation["action_mask"].sum() == len(LEGAL_MOVES)
        return encoding.ACTIONS.index("8D:S")

    encoder = encoding.Encoder(rules=kit.Rules(hand_size=3, draw_limit=1))

    assert encoder.choose(turn=create_turn(), policy=choose_action) == "8D:S"


def test_encoder_choose_with_masked_action_raises_value_error():
    encoder = encoding.Encoder(kit.Rules(hand_size=3, draw_limit=1))

    with pytest.raises(ValueError):
        encoder.choose(create_turn(), lambda _: encoding.ACTIONS.index("pass"))


def test_environment_step_with_masked_action_raises_value_error():
    environment = env(players=2)
    environment.reset(seed=1)

    with pytest.raises(ValueError):
        environment.step(encoding.ACTIONS.index("pass"))


def format_observation(observation):
    """Return the non-zero entries as `index:value` pairs."""
    numbers = observation["observation"]
    return " ".join(f"{index}:{numbers[index]:g}" for index in numbers.nonzero()[0])


@pytest.mark.parametrize(
    ("preset", "players", "settings"),
    [("classic", 2, {"hands": 2}), ("party", 3, {"hands": 3, "decks": 2, "hand_size": 9})],
)
def test_environment_with_seed_gives_golden_observations(preset, players, settings):
    environment = env(players=players, preset=preset, **settings)
    environment.reset(seed=1)
    digest, sampled_steps, outcomes = hashlib.sha256(), [], {}
    non_plays = [encoding.ACTIONS.index(move) for move in (kit.DRAW, kit.PASS)]

    for index, agent in enumerate(environment.agent_iter()):
        observation, reward, terminated, truncated, info = environment.last()
        assert environment.observation_space(agent).contains(observation)
        actions = observation["action_mask"].nonzero()[0].tolist()
        step = f"{agent} {actions} {format_observation(observation)}"
        digest.update(step.encode())
        if index % 25 == 0:
            sampled_steps.append(step)
        if terminated:
            outcomes[agent] = [reward, truncated, info]
            environment.step(None)
        else:
            plays = [action for action in actions if action not in non_plays] or actions
            environment.step(plays[index % len(plays)])
    environment.close()

    actual = {
        "name": environment.metadata["name"],
        "agents": environment.possible_agents,
        "action_count": int(environment.action_space(agent).n),
        "arrays": {key: [str(array.dtype), array.shape] for key, array in observation.items()},
        "sampled_steps": sampled_steps,
        "outcomes": outcomes,
        "sha256_of_all_steps": digest.hexdigest(),
    }
    assert_matches_golden(f"environment_{preset}", actual)


NAMED_BOT = """
class Custom:
    def play(self, turn):
        return turn.legal[0]
"""


def test_released_bot_programs_in_arena_play_golden_moves(sandbox):
    """Covers `play`, `Bot` with and without `rules`, `FILE:NAME`, EIGHTS_HOST and EIGHTS_PORT."""
    for name in ("function_bot", "class_bot", "rollout_bot", "train", "stdlib_bot"):
        sandbox.copy_sample(f"programs/{name}.py.txt", f"{name}.py")
    (sandbox.directory / "named.py").write_text(NAMED_BOT)
    # These weights give exact scores, so no rounding can break a tie.
    (sandbox.directory / "weights.json").write_text("[-4, -2, 0, 0.25]")
    players = ["py:function_bot.py", "py:class_bot.py", "py:rollout_bot.py", "py:train.py"]
    players += ["py:named.py:Custom", f"cmd:{shlex.quote(sys.executable)} stdlib_bot.py"]
    options = "--set hands=1 --games 1 --seed 1 --workers 1 --time-ms 60000 --save replays --json"

    summary = json.loads(sandbox.run_command("arena", *players, *options.split()))

    assert [player["examples"] for player in summary["players"]] == [[]] * len(players)
    replay = read_json(*(sandbox.directory / "replays").iterdir())
    assert_matches_golden("moves_released_programs", replay["hands"])


def test_released_environment_program_when_run_finishes_its_game():
    namespace = {}

    exec((SAMPLES / "programs" / "environment_loop.py.txt").read_text(), namespace)

    assert namespace["table"].agents == []
