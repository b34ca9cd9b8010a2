"""Colours and symbols. Every cell has a background, so the terminal's own theme has no effect."""

import unicodedata
from functools import cache
from typing import NamedTuple

from prompt_toolkit.styles import Style

from crazy_eights.engine.cards import Card

SUIT_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}

# All colours are in the 256-colour palette, so that no terminal has to approximate them.
_GOLD, _BLACK, _WHITE = "#ffd75f", "#121212", "#ffffff"
_BACKGROUNDS = {  # Each with the default colour of its text.
    "screen": ("#1c1c1c", "#e4e4e4"),
    "panel": ("#262626", "#e4e4e4"),
    "player": ("#3a3a3a", _WHITE),
    "player-alternate": ("#4e4e4e", _WHITE),
    "table": ("#005f5f", _WHITE),
    "table-border": ("#875f00", _WHITE),
    "highlight": (_GOLD, _BLACK),
    "button": ("#4e4e4e", _WHITE),
    "alert": ("#d70000", _WHITE),
    "notice": ("#005f87", _WHITE),
    "card": (_WHITE, _BLACK),
    "card-dim": ("#a8a8a8", _BLACK),
    "card-highlight": ("#ffffaf", _BLACK),
    "card-back": ("#870000", "#ffd7af"),
    "badge": ("#ffd7af", _BLACK),
}
_FOREGROUNDS = {
    "strong": "bold",
    "muted": "#b2b2b2",
    "faint": "#6c6c6c",
    "accent": f"{_GOLD} bold",
    "success": "#87ff87",
    "error": "#ffafaf bold",
    "border": "#8a8a8a",
    "playable": "#008700 bold",
    "pattern": "#d75f5f",
    "marker": f"bg:#005fd7 {_WHITE} bold",
}
# The colours of a suit: on a card, on a dark background, and on a dimmed card.
_BLACK_SUIT, _RED_SUIT = (_BLACK, _WHITE, "#303030"), ("#d70000", "#ff8787", "#870000")
_GREEN_SUIT, _BLUE_SUIT = ("#008700", "#87ff87", "#005f00"), ("#005fd7", "#87d7ff", "#000087")

_ASCII_SYMBOLS = str.maketrans(
    "♣♦♥♠╭╮╰╯─│┏┓┗┛━┃█▀▄▮╳▲▼◀▶←→↑↓‹›·…★♚♛♞", "CDHS..''-|####=##\".#X^v<><>^v<>-.*KQJ"
)


class Theme(NamedTuple):
    has_colour: bool = True
    has_four_colours: bool = False
    is_ascii: bool = False

    @property
    def has_blocks(self) -> bool:
        """Whether shapes can be filled with block characters instead of being outlined."""
        return self.has_colour and not self.is_ascii


@cache
def build_style(theme: Theme) -> Style:
    if theme.has_colour:
        rules = dict(_FOREGROUNDS)
        for name, (background, foreground) in _BACKGROUNDS.items():
            rules |= {name: f"bg:{background} {foreground}", f"fg-{name}": background}
        suits = {"C": _BLACK_SUIT, "D": _RED_SUIT, "H": _RED_SUIT, "S": _BLACK_SUIT}
        if theme.has_four_colours:
            suits |= {"C": _GREEN_SUIT, "D": _BLUE_SUIT}
        for suit, (normal, light, dim) in suits.items():
            rules |= {suit: f"{normal} bold", f"light-{suit}": f"{light} bold", f"dim-{suit}": dim}
    else:
        rules = dict.fromkeys(("highlight", "alert", "card-highlight", "marker"), "reverse")
        rules |= dict.fromkeys(("strong", "accent", "error", "playable", *SUIT_SYMBOLS), "bold")
    return Style.from_dict({name.lower(): style for name, style in rules.items()})


def convert_to_ascii(char: str) -> str:
    base = unicodedata.normalize("NFD", char.translate(_ASCII_SYMBOLS))[0]
    return base if base.isascii() else "?"


def format_card(card: Card) -> str:
    """Return, for example, "10♥"."""
    return card[0].replace("T", "10") + SUIT_SYMBOLS[card[1]]
