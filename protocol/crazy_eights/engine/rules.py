"""Rule settings: their validation, the presets, and the special cards that they define.

The field names of Settings are also keys in messages, rule files, replays and table snapshots.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import msgspec.inspect
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from crazy_eights.engine.cards import DECK, SUITS, Card
from crazy_eights.util.errors import RulesError
from crazy_eights.util.text import describe_type

MIN_SEATS, MAX_SEATS = 2, 10
MIN_UNDEALT_CARDS = 10
MAX_NUMBER = 10**9
TWOS = frozenset("2" + suit for suit in SUITS)

RankName = Literal["A", "2", "3", "4", "5", "6", "7", "8", "9", "T", "J", "Q", "K"]
HandSize = Annotated[int, Meta(ge=2, le=13)]
Decks = Annotated[int, Meta(ge=1, le=2)]
Count = Annotated[int, Meta(ge=1, le=MAX_NUMBER)]
RuleOverrides = dict[str, object]  # An optional `preset`, and settings that differ from it.


class Settings(Struct, frozen=True, gc=False):
    """Rule settings for any number of seats. The defaults are the `classic` preset."""

    hand_size: HandSize | None = None
    decks: Decks | None = None
    starter_eight: Literal["bury", "own_suit", "any_card"] = "bury"
    eight_suit: Literal["named", "own"] = "named"
    draw_limit: Annotated[int, Meta(ge=0, le=MAX_NUMBER)] = 0
    must_play: bool = False
    empty_stock: Literal["play_on", "reshuffle", "reshuffle_all"] = "play_on"
    sets: bool = False
    skip: RankName | None = None
    reverse: RankName | None = None
    draw_two: Literal["off", "on", "stack"] = "off"
    queen_of_spades: bool = False
    last_card_call: bool = False
    values: Literal["standard", "simple"] = "standard"
    scoring: Literal["winner", "penalty"] = "winner"
    blocked_tie: Literal["each", "nobody"] = "each"
    target: Count | None = None
    hands: Count | None = None
    dealer: Literal["rotate", "fixed"] = "rotate"

    def resolve_rules(self, seat_count: int) -> Rules:
        """Fill in the defaults that depend on `seat_count`. Raises RulesError if no deal fits."""
        if not MIN_SEATS <= seat_count <= MAX_SEATS:
            raise RulesError(f"a game has {MIN_SEATS} to {MAX_SEATS} players, not {seat_count}")
        hand_size = self.hand_size or (7 if seat_count == 2 else 5)
        dealt_count = seat_count * hand_size
        one_deck_suffices = seat_count <= 5 and 52 - dealt_count >= MIN_UNDEALT_CARDS
        decks = self.decks or (1 if one_deck_suffices else 2)
        if 52 * decks - dealt_count < MIN_UNDEALT_CARDS:
            raise RulesError(
                f"hand_size {hand_size} for {seat_count} players takes {dealt_count} of the "
                f"{52 * decks} cards (decks {decks}), and a deal must leave at least ten: "
                + ("deal fewer cards or use two decks" if decks == 1 else "deal fewer cards")
            )
        fields = asdict(self)
        fields.update(hand_size=hand_size, decks=decks, target=self.target or 50 * seat_count)
        return Rules(**fields)


class Rules(Settings, frozen=True, gc=False):
    """Settings resolved for a number of seats, as used by the engine and in a `table` reply."""

    hand_size: HandSize = 5
    decks: Decks = 1
    target: Count = 100


PRESETS = {
    "classic": Settings(),
    "family": Settings(
        starter_eight="own_suit",
        eight_suit="own",
        must_play=True,
        empty_stock="reshuffle_all",
        last_card_call=True,
        values="simple",
        scoring="penalty",
        hands=5,
    ),
    "strict": Settings(hand_size=5, must_play=True, blocked_tie="nobody"),
    "penalty": Settings(
        hand_size=7,
        starter_eight="any_card",
        draw_limit=3,
        must_play=True,
        empty_stock="reshuffle",
        sets=True,
        scoring="penalty",
        target=100,
        dealer="fixed",
    ),
    "party": Settings(
        draw_limit=1,
        empty_stock="reshuffle",
        sets=True,
        skip="Q",
        reverse="A",
        draw_two="stack",
        last_card_call=True,
    ),
}

_SETTING_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}


def build_settings(overrides: Mapping[str, object]) -> Settings:
    """Apply `overrides` to the preset that they name, `classic` by default. Raises RulesError."""
    preset = overrides.get("preset")
    preset = "classic" if preset is None else preset
    if not isinstance(preset, str) or preset.lower() not in PRESETS:
        raise RulesError(f"there is no preset {_format_value(preset)}: choose {', '.join(PRESETS)}")
    changes = {
        key: _validate_setting(key, value) for key, value in overrides.items() if key != "preset"
    }
    settings = replace(PRESETS[preset.lower()], **expand_overrides(changes))
    _check_conflicts(settings)
    return settings


def expand_overrides(overrides: RuleOverrides) -> RuleOverrides:
    """Add the overrides that others imply: `target` without `hands` sets `hands` to None."""
    return {"hands": None} | overrides if "target" in overrides else overrides


def build_overrides(settings: Settings) -> RuleOverrides:
    """Return the nearest preset and the differences from it. The inverse of `build_settings`."""
    preset, changes = find_nearest_preset(settings, PRESETS)
    keys = changes | expand_overrides(changes)
    return {"preset": preset} | {key: getattr(settings, key) for key in keys}


def find_nearest_preset(
    settings: Settings, presets: Mapping[str, Settings]
) -> tuple[str, RuleOverrides]:
    """Return the name of the preset that differs least from `settings`, and the differences."""
    fields = asdict(settings)
    differences = {
        name: {key: value for key, value in fields.items() if value != getattr(preset, key)}
        for name, preset in presets.items()
    }
    return min(differences.items(), key=lambda item: len(item[1]))


def _validate_setting(key: str, value: object) -> object:
    if key not in _SETTING_TYPES:
        keys = ["preset", *_SETTING_TYPES]
        matches = get_close_matches(key, keys, 1)
        suggestion = f" (did you mean {matches[0]}?)" if matches else ""
        raise RulesError(
            f"there is no setting {_format_value(key)}{suggestion}: choose {', '.join(keys)}"
        )
    normalized, is_rank = value, key in ("skip", "reverse")
    if is_rank and type(value) is int:
        raise RulesError(f'{key} takes a rank in quotes, such as "7"')
    if isinstance(value, str):
        normalized = value.upper().replace("10", "T") if is_rank else value.lower()
    try:
        return msgspec.convert(normalized, _SETTING_TYPES[key])
    except msgspec.ValidationError:
        expected = describe_type(msgspec.inspect.type_info(_SETTING_TYPES[key]))
        raise RulesError(f"{key} cannot be {_format_value(value)}: it takes {expected}") from None


def _check_conflicts(settings: Settings) -> None:
    for key, rank in (("skip", settings.skip), ("reverse", settings.reverse)):
        if rank == "8":
            raise RulesError(f"{key} cannot be 8: eights are wild, so choose another rank")
        if rank == "2" and settings.draw_two != "off":
            raise RulesError(f"{key} cannot be 2 unless draw_two is off: a rank has one effect")
    if settings.skip and settings.skip == settings.reverse:
        raise RulesError(f"skip and reverse are both {settings.skip}: give each its own rank")


def _format_value(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a group of values"
    return "null" if value is None else f"{value!r:.40}"


class SpecialCards(NamedTuple):
    ranks: str  # Of every card that skips, reverses or has a draw penalty.
    draw_penalties: dict[Card, int]  # 0 for a card that has none.


@lru_cache(maxsize=256)
def get_special_cards(rules: Rules) -> SpecialCards:
    penalties = dict.fromkeys(DECK, 0)
    if rules.draw_two != "off":
        penalties |= dict.fromkeys(TWOS, 2)
    if rules.queen_of_spades:
        penalties["QS"] = 5
    ranks = {rules.skip, rules.reverse, *(card[0] for card in DECK if penalties[card])}
    return SpecialCards("".join(filter(None, ranks)), penalties)
