"""`play` commands that together produce every part of a label in `record.sqlite3`."""

from tests.compatibility.support import Sandbox

RANKS = "A2345679TJQK"

# For each setting: the values that the form offers, and for a number one that it does not.
_CLASSIC_OVERRIDES = {
    "draw_limit": [1, 2, 3, 4, 5],
    "must_play": ["true"],
    "skip": RANKS,
    "reverse": RANKS,
    "draw_two": ["on", "stack"],
    "queen_of_spades": ["true"],
    "sets": ["true"],
    "last_card_call": ["true"],
    "eight_suit": ["own"],
    "starter_eight": ["own_suit", "any_card"],
    "empty_stock": ["reshuffle", "reshuffle_all"],
    "hand_size": range(2, 14),
    "decks": [2],
    "values": ["simple"],
    "scoring": ["penalty"],
    "blocked_tie": ["nobody"],
    "hands": [1, 2, 3, 4, 5, 7, 10],
    "target": [50, 100, 123, 150, 200, 250, 300, 500],
    "dealer": ["fixed"],
}

# A default value appears in a label only as a change to another preset.
_PRESET_OVERRIDES = {
    "family": [
        "must_play=false",
        "eight_suit=named",
        "starter_eight=bury",
        "empty_stock=play_on",
        "last_card_call=false",
        "values=standard",
        "scoring=winner",
        "hands=none",
    ],
    "party": ["draw_limit=0", "skip=none", "reverse=none", "draw_two=off", "sets=false"],
    "penalty": ["dealer=rotate"],
}

CASES = [
    *(f"--rules {preset}" for preset in ("classic", "family", "strict", "penalty", "party")),
    *(f"--set {key}={value}" for key, values in _CLASSIC_OVERRIDES.items() for value in values),
    *(
        f"--rules {preset} --set {override}"
        for preset, overrides in _PRESET_OVERRIDES.items()
        for override in overrides
    ),
    "--players 2 --set hand_size=5",
    "--players 2 --set target=200",
    "--players 2 --rules strict --set blocked_tie=each",
    "--players 6 --set decks=1",
    "--set draw_limit=1 --set must_play=true",
    "--rules every-setting",
    "--rules every-setting --set must_play=false --set sets=false --set scoring=winner",
    "--level gentle",
    "--with gentle --with sharp",
    "--with py:function_bot.py",
]


def play_record_cases(sandbox: Sandbox) -> None:
    """Start one game for each of `CASES` and leave it, which adds one row to the record."""
    sandbox.copy_sample("config/rules", sandbox.config_directory / "rules")
    sandbox.copy_sample("programs/function_bot.py.txt", "function_bot.py")
    commands = [["play", "--name", "Ada", *case.split()] for case in CASES]
    sandbox.run_batch(commands, stdin="leave\nyes\n")
