"""The reasons that players are shown for a move. Each uses only the seat's own information."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from random import Random

from crazy_eights.ai.heuristics import LOW_CARD_COUNT, count_suits, get_plays
from crazy_eights.ai.master.endgame import find_winning_moves
from crazy_eights.engine.cards import (
    CARD_INDEX,
    EIGHT,
    PLAYABLE_CARDS,
    SUIT_NAMES,
    format_card_name,
    value,
)
from crazy_eights.engine.inference import Inference
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.view import View
from crazy_eights.util.text import format_count

_MAX_ALTERNATIVES = 8  # A hand with sets may have hundreds of moves.
_GOES_OUT = "it empties your hand, so you go out"
_WINS = "with the stock gone you can tell their cards, and this wins the hand whatever they do"


def explain_hint(move: Move, others: list[Move], legal: list[Move], inference: Inference) -> str:
    """Contrast `move` with the first of the ranked `others` from which a reason sets it apart."""
    if move in (DRAW, PASS):
        return _explain_draw_or_pass(move, legal, inference)
    play = _Afterstate(move, inference)
    if not play.hand:
        return _GOES_OUT
    other_plays = [other for other in others[:_MAX_ALTERNATIVES] if other not in (DRAW, PASS)]
    alternatives = [_Afterstate(other, inference) for other in other_plays]
    # Explain the choice of cards in preference to the choice of top card or named suit.
    alternatives.sort(key=lambda other: sorted(other.cards) == sorted(play.cards))
    comparisons = (_compare_plays(play, other, inference) for other in [*alternatives, None])
    reasons = next(filter(None, comparisons), [])
    if len(get_plays(legal)) == 1:
        reasons.insert(0, "it is the only card that you can play")
    elif _has_only_eights(legal):
        reasons.insert(0, "only an eight fits")
    cards, points = format_count(len(play.hand), "card"), value(play.hand, inference.rules.values)
    return _join_reasons(reasons) or f"it leaves you {cards} worth {points}"


def explain_mistake(better: Move, played: Move, legal: list[Move], inference: Inference) -> str:
    """Contrast `better` with `played`. Returns an empty string if no reason applies."""
    if better == f"{played}!":
        return "leaving out the call costs you a card, and your next turn"
    if better in (DRAW, PASS):
        return _explain_draw_or_pass(better, legal, inference)
    play = _Afterstate(better, inference)
    if not play.hand:
        return _GOES_OUT
    if played not in (DRAW, PASS):
        return _join_reasons(_compare_plays(play, _Afterstate(played, inference), inference))
    cards = format_count(len(play.hand), "card")
    reason = f"you had no need to {played}, and could be down to {cards}"
    return _join_reasons([reason, *_compare_plays(play, None, inference)])


def _explain_draw_or_pass(move: Move, legal: list[Move], inference: Inference) -> str:
    view = inference.view
    if len(legal) == 1:
        if view.debt:
            return f"you owe {format_count(view.debt, 'card')}, and cannot hand that on"
        if move == DRAW:
            return "nothing in your hand fits"
        if 0 < inference.rules.draw_limit <= view.drawn:
            return "you may draw no more, and the card that you drew last does not fit"
        return "nothing in your hand fits, and no card is left to draw"
    if move == PASS:
        return f"the {format_card_name(view.hand[-1])} fits, but will be of more use later"
    if view.debt:
        return f"taking the {view.debt} cards keeps your two for later"
    fallback = f"a hand of {len(view.hand) + 1} gives you more say over the suit"
    return f"you could play, but {_join_reasons(_iter_draw_reasons(legal, inference)) or fallback}"


def _iter_draw_reasons(legal: list[Move], inference: Inference) -> Iterator[str]:
    view, rules, unseen = inference.view, inference.rules, inference.unseen
    can_exhaust_stock = rules.empty_stock == "play_on" and not rules.draw_limit
    if len(view.counts) == 2 and len(view.hand) > view.stock and can_exhaust_stock:
        yield (
            f"the stock is down to {format_count(view.stock, 'card')}: once it is gone you know "
            "all that your opponent holds, and they cannot draw a way out"
        )
    if _has_only_eights(legal):
        yield "only an eight fits, and an eight is worth saving"
    leader, leader_count = _describe_leader(view)
    if leader_count <= LOW_CARD_COUNT and leader_count < len(view.hand):
        yield (
            f"{leader} holds {format_count(leader_count, 'card')} to your {len(view.hand)}, "
            "so look for a way to block before you race"
        )
    own_counts, unseen_counts = count_suits(view.hand), count_suits(unseen)
    suit = max(own_counts, key=lambda suit: own_counts[suit] - unseen_counts[suit])
    if own_counts[suit] > unseen_counts[suit] > 0:
        yield (
            f"you hold {own_counts[suit]} {SUIT_NAMES[suit]} with only {unseen_counts[suit]} more "
            "unseen, and a suit that only you hold makes others draw"
        )
    if view.stock and (eight_count := len(unseen) - sum(unseen_counts.values())):
        cards, eights = format_count(len(unseen), "card"), format_count(eight_count, "eight")
        yield f"the {cards} that you cannot see include {eights}, which you may draw"


class _Afterstate:
    """The effects of a play that are the same in every determinization."""

    def __init__(self, move: Move, inference: Inference) -> None:
        state = inference.deal(Random(0))
        state.play(move)
        self._move, self._inference = move, inference
        self.next_seat, self.debt = state.to_move, state.view(None).debt
        self.cards, named_suit, _ = parts(move)
        self.points = value(self.cards, inference.rules.values)
        self.hand = state.hands[inference.view.to_move]
        self.suit, top = state.suit or "", self.cards[-1]
        self.suit_counts = count_suits(self.hand)
        self.distinct_suit_count = sum(map(bool, self.suit_counts.values()))
        suit_name = SUIT_NAMES[self.suit]
        self.label = f"naming {suit_name}" if named_suit else f"the {format_card_name(top)}"
        playable = PLAYABLE_CARDS[top[0]][self.suit]
        self.unseen_replies = [card for card in inference.unseen if card in playable]
        counts = inference.get_candidate_counts(self.next_seat, certain=True)
        self.possible_replies = [card for card in self.unseen_replies if counts[CARD_INDEX[card]]]

    @cached_property
    def is_proven_win(self) -> bool:
        return any(find_winning_moves([self._move], self._inference))


def _compare_plays(play: _Afterstate, other: _Afterstate | None, inference: Inference) -> list[str]:
    """Return the reasons to prefer `play` to `other` (None: to any move), strongest first."""
    reasons = [_WINS] if play.is_proven_win else []
    reasons += _iter_opponent_reasons(play, other, inference)
    reasons += _iter_hand_reasons(play, other, inference.view)
    return reasons


def _iter_opponent_reasons(
    play: _Afterstate, other: _Afterstate | None, inference: Inference
) -> Iterator[str]:
    view = inference.view
    opponent = "your opponent" if len(view.counts) == 2 else "the next player"
    adjacent_seat = (view.to_move + view.direction) % len(view.counts)
    if play.next_seat == view.to_move:
        yield "you move again at once"
    elif play.debt:
        yield f"{opponent} will owe {format_count(play.debt, 'card')}"
    elif play.next_seat != adjacent_seat:
        cards = format_count(view.counts[adjacent_seat], "card")
        yield f"it keeps the turn from a player who holds {cards}"
    elif not play.possible_replies:
        yield f"from what you have seen, {opponent} holds nothing to play on it"
    elif all(card[0] == EIGHT for card in play.possible_replies):
        yield f"from what you have seen, {opponent} could answer only with an eight"
    elif (
        play.suit in inference.drew_on[play.next_seat]
        and play.suit in inference.lacks(play.next_seat)
        and not (other and other.suit == play.suit)
    ):
        yield f"{opponent} drew or passed on {SUIT_NAMES[play.suit]}, and seems to hold none"
    elif other and len(play.unseen_replies) + 1 < len(other.unseen_replies):
        yield (
            f"only {len(play.unseen_replies)} of the {len(inference.unseen)} unseen cards can "
            f"follow it, against {len(other.unseen_replies)} for {other.label}"
        )


def _iter_hand_reasons(play: _Afterstate, other: _Afterstate | None, view: View) -> Iterator[str]:
    rank, suit_length = play.cards[0][0], play.suit_counts[play.suit]
    leader, leader_count = _describe_leader(view)
    if len(play.cards) > (len(other.cards) if other else 1):
        yield f"it sheds {len(play.cards)} cards at once"
    if other and other.cards[0][0] == EIGHT and rank != EIGHT:
        yield "it saves an eight, which will fit when nothing else does"
    if other and play.points > other.points and leader_count <= LOW_CARD_COUNT:
        yield (
            f"{leader} is down to {format_count(leader_count, 'card')}, "
            f"and this sheds {play.points} points instead of {other.points}"
        )
    if suit_length > (other.suit_counts[other.suit] if other else 0):
        is_longest = suit_length == max(play.suit_counts.values())
        suffix = ", and no suit of yours is longer" if is_longest else ""
        yield f"you keep {suit_length} more in {SUIT_NAMES[play.suit]} to follow with{suffix}"
    if not other:
        return
    if play.distinct_suit_count > other.distinct_suit_count:
        suits = format_count(play.distinct_suit_count, "suit")
        yield f"you keep {suits} in hand, so you are less likely to be stuck"
    other_rank, other_name = other.cards[0][0], format_card_name(other.cards[0])
    if other_rank not in (EIGHT, rank) and sum(card[0] == other_rank for card in play.hand) > 1:
        yield f"it keeps the {other_name} with another of its rank, to change suit"
    if play.points > other.points and leader_count > LOW_CARD_COUNT and len(other.cards) == 1:
        yield f"it sheds {play.points} points, more than the {other_name} would"


def _describe_leader(view: View) -> tuple[str, int]:
    """Return a noun phrase for the opponent with the fewest cards, and that number of cards."""
    card_count = min(count for seat, count in enumerate(view.counts) if seat != view.to_move)
    return "your opponent" if len(view.counts) == 2 else "a rival", card_count


def _has_only_eights(legal: list[Move]) -> bool:
    return all(move[0] == EIGHT for move in get_plays(legal))


def _join_reasons(reasons: Iterable[str]) -> str:
    return "; ".join(islice(reasons, 2))
