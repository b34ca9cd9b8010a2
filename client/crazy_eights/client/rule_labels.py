"""Short labels for rules, such as "classic, draw one".

A label is a stored format: `record.sqlite3` groups games by it, so changed text would split a
player's statistics. Add text for new settings here, but reword the form only in `forms.py`.
"""

from collections.abc import Mapping

from crazy_eights.engine.cards import RANK_NAMES
from crazy_eights.engine.rules import MIN_SEATS, PRESETS, Rules, Settings, find_nearest_preset
from crazy_eights.protocol.replies import TableReply, TableSummary


def pluralize_rank(rank: str) -> str:
    return RANK_NAMES[rank] + ("es" if rank == "6" else "s")


def _build_rank_texts(verb: str, common_ranks: str) -> dict[object, str]:
    ranks = common_ranks + "A2345679TJQK"
    return {None: "off", **{rank: f"{pluralize_rank(rank)} {verb}" for rank in ranks}}


# For each setting, in label order: its name, and the text of its common values.
# fmt: off
SETTING_TEXTS: dict[str, tuple[str, dict[object, str]]] = {
    "draw_limit": ("Drawing", {
        0: "draw as many as you need", 1: "draw one", 2: "draw up to two", 3: "draw up to three",
        5: "draw up to five"}),
    "must_play": ("When a card fits", {False: "you may still draw", True: "you must play"}),
    "skip": ("Skip", _build_rank_texts("skip", "JQ")),
    "reverse": ("Reverse", _build_rank_texts("reverse", "AQ")),
    "draw_two": ("Twos", {
        "off": "plain cards", "on": "twos draw two", "stack": "twos draw two, and stack"}),
    "queen_of_spades": ("Queen of spades", {False: "a plain card", True: "draw five"}),
    "sets": ("Sets", {False: "one card at a time", True: "several of a rank at once"}),
    "last_card_call": ("Last card", {False: "no call", True: "call it, or draw one"}),
    "eight_suit": ("An eight", {"named": "names any suit", "own": "keeps its own suit"}),
    "starter_eight": ("Eight turned up", {
        "bury": "is buried", "own_suit": "its suit is followed", "any_card": "any card fits"}),
    "empty_stock": ("Empty stock", {
        "play_on": "play on", "reshuffle": "reshuffle, top card stays",
        "reshuffle_all": "reshuffle the whole pile"}),
    "hand_size": ("Cards each", {
        None: "5, or 7 for two players", **{size: str(size) for size in range(2, 14)}}),
    "decks": ("Decks", {None: "as many as needed", 1: "one", 2: "two"}),
    "values": ("Card values", {"standard": "face value", "simple": "fives and tens"}),
    "scoring": ("Scoring", {
        "winner": "winner collects, high wins", "penalty": "own cards count, low wins"}),
    "blocked_tie": ("Tie when blocked", {"each": "all who tie win", "nobody": "nobody wins"}),
    "hands": ("Length", {
        None: "play to the target", 1: "single hand",
        **{hands: f"{hands} hands" for hands in (2, 3, 5, 7, 10)}}),
    "target": ("Target", {
        None: "50 points a player",
        **{target: f"{target} points" for target in (50, 100, 150, 200, 250, 300, 500)}}),
    "dealer": ("Dealer", {"rotate": "takes turns", "fixed": "always the first seat"}),
}
# fmt: on
# When one of these settings is enabled, the text of its value needs no name before it.
_SELF_DESCRIBING_SETTINGS = ("draw_limit", "skip", "reverse", "draw_two", "hands")


def format_rules_label(settings: Settings, seat_count: int | None = None) -> str:
    """Return the nearest preset and the differences from it. Resolved Rules need `seat_count`."""
    presets: Mapping[str, Settings] = PRESETS
    if isinstance(settings, Rules) and seat_count:
        presets = {name: preset.resolve_rules(seat_count) for name, preset in PRESETS.items()}
    label, changes = find_nearest_preset(settings, presets)
    for key, (name, texts) in SETTING_TEXTS.items():
        if key in changes:
            value = changes[key]
            if key in _SELF_DESCRIBING_SETTINGS and value in texts and value not in (None, "off"):
                label += f", {texts[value]}"
            else:
                label += f", {name.lower()}: {texts.get(value, value)}"
    return label


def format_table_rules(table: TableReply | TableSummary) -> str:
    """Return the label of a table's rules."""
    # A waiting room resolves its rules for the occupied seats, and any other table for all seats.
    seat_counts = len(table.players), max(MIN_SEATS, sum(map(bool, table.players)))
    return min((format_rules_label(table.rules, count) for count in seat_counts), key=len)
