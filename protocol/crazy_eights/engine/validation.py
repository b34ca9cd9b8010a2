"""Resolves input to a legal move, or explains why it is illegal.

These functions take only the seat's view, so an error message cannot leak a hidden card.
"""

import re
from collections.abc import Sequence

from crazy_eights.engine.cards import EIGHT, PLAYABLE_CARDS, RANK_NAMES, SUIT_NAMES, Card
from crazy_eights.engine.moves import DRAW, PASS, Move, format_move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import View
from crazy_eights.util.errors import IllegalMoveError
from crazy_eights.util.text import format_count

_CARD_PATTERN = "[A2-9TJQK][CDHS]"
_PLAY_PATTERN = re.compile(rf"({_CARD_PATTERN}(?:\+{_CARD_PATTERN})*)(?::([^!]*))?(!?)")


def resolve_move(raw_move: str, legal: Sequence[Move], view: View, rules: Rules) -> Move:
    """Return the item of `legal` that `raw_move` denotes. Raises IllegalMoveError if none does."""
    if not legal:
        raise IllegalMoveError("the hand is over")
    text = raw_move.strip().upper().replace("10", "T")
    if (keyword := text.removesuffix("!").lower()) in (DRAW, PASS):
        if keyword not in legal:
            raise IllegalMoveError(_explain_illegal_draw_or_pass(keyword, legal, view, rules))
        return keyword
    if not (match := _PLAY_PATTERN.fullmatch(text)):
        raise IllegalMoveError(
            f"{raw_move[:40]!r} is not a move: write a card such as 7H, "
            "an eight with a suit such as 8C:H, draw or pass"
        )
    cards, named_suit, called = match[1].split("+"), match[2], bool(match[3])
    if named_suit is not None and cards[-1][0] != EIGHT:
        raise IllegalMoveError(f"only an eight names a suit: write {match[1][:40]} by itself")
    if not named_suit or named_suit in SUIT_NAMES:
        # A redundant suit or call is ignored.
        for suit in (named_suit, None):
            for call in (called, False):
                if (move := format_move(cards, suit, call)) in legal:
                    return move
    raise IllegalMoveError(_explain_illegal_play(cards, legal, view, rules))


def _explain_illegal_draw_or_pass(
    move: Move, legal: Sequence[Move], view: View, rules: Rules
) -> str:
    if view.debt:
        return _describe_debt(legal, view)
    if move == PASS and DRAW in legal:
        return "you can't pass: play a card or draw" if legal[1:] else "you can't pass: draw a card"
    if move == DRAW and 0 < rules.draw_limit <= view.drawn:
        options = [] if legal[0] == PASS else [f"play {view.hand[-1]}"]
        if PASS in legal:
            options.append("pass")
        drawn = format_count(view.drawn, "card")
        return f"you have drawn {drawn}, the most in one turn: {' or '.join(options)}"
    if legal[0] == PASS:
        return "there is no card left to draw: pass"
    if move == DRAW and not rules.must_play:
        return "there is no card left to draw: play a card that fits"
    return f"you can't {move} while you hold a card that fits"


def _explain_illegal_play(
    cards: list[Card], legal: Sequence[Move], view: View, rules: Rules
) -> str:
    for card in cards:
        if card not in view.hand:
            return f"you don't hold {card}"
        if cards.count(card) > view.hand.count(card):
            return f"you don't hold {card} that many times"
    if len(cards) > 1 and not rules.sets:
        return "these rules take one card at a time"
    if len({card[0] for card in cards}) > 1:
        return "the cards of a set must have one rank"
    play = format_move(cards)
    if play in legal:
        return f"no suit is to be named here: write {play} by itself"
    if any(move.startswith(f"{play}:") for move in legal):
        return f"name a suit for your eight: {play}:C, {play}:D, {play}:H or {play}:S"
    if view.debt:
        return _describe_debt(legal, view)
    if PLAYABLE_CARDS[view.top[0]][view.suit].isdisjoint(cards):
        return f"{play} doesn't fit: {_describe_playable_cards(view, rules)}"
    drawn = format_count(view.drawn, "card")
    if legal[0] == PASS:
        return f"you have drawn {drawn} and the last doesn't fit: pass"
    return f"after drawing {drawn} you may only play the last one, {view.hand[-1]}"


def _describe_playable_cards(view: View, rules: Rules) -> str:
    suit = SUIT_NAMES[view.suit or view.top[1]]
    if view.top[0] != EIGHT:
        rank = RANK_NAMES[view.top[0]]
        return f"play a {suit[:-1]}, {'an' if rank == 'ace' else 'a'} {rank} or an eight"
    may_be_unnamed = rules.eight_suit == "own" or rules.starter_eight == "own_suit"
    if view.suit == view.top[1] and may_be_unnamed:
        return f"play a {suit[:-1]} or an eight"
    return f"{suit} was named"


def _describe_debt(legal: Sequence[Move], view: View) -> str:
    options = [] if legal[0] == DRAW else ["answer with a two"]
    if DRAW in legal:
        options.append("draw")
    return f"you owe {format_count(view.debt, 'card')}: {' or '.join(options)}"
