from crazy_eights.engine.game import Game
from tests.support.arena import build_config, run_arena


def test_config_when_paired_plays_each_deal_from_every_seat_and_rotates_dealers():
    config = build_config("random random random random", 400)
    seatings = [tuple(config.derive_seating(0, game)) for game in config.games]
    secrets = [config.derive_secret(0, game) for game in config.games]

    assert len(set(zip(secrets, (seating.index(0) for seating in seatings), strict=True))) == 400
    assert len(set(secrets)) == 100
    assert {Game(config.rules, 4, secret).hand.dealer for secret in secrets} == {0, 1, 2, 3}
    assert len(set(seatings)) == 24


def test_config_when_unpaired_never_repeats_a_deal():
    config = build_config("random random", 100, paired=False)

    assert len({config.derive_secret(0, game) for game in config.games}) == 100


def test_pairing_with_identical_players_gives_equal_wins():
    players = run_arena("steady", "steady", "--games", 12)["players"]

    assert [player["wins"] for player in players] == [6, 6]


def test_only_option_with_same_seed_repeats_that_game(tmp_path):
    run_arena("gentle", "random", "--games", 12, "--save", tmp_path / "all")
    run_arena("gentle", "random", "--only", 8, "--save", tmp_path / "one")

    [path] = (tmp_path / "one").iterdir()
    assert path.read_text() == (tmp_path / "all" / path.name).read_text()
