"""Formats cards, moves, events and results as sentences, and sorts hands for display."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from crazy_eights.engine.cards import EIGHT, RANKS, SUIT_NAMES, VALUES, Card, format_card_name
from crazy_eights.engine.moves import DRAW, PASS, Move, parts
from crazy_eights.engine.rules import Rules, get_special_cards
from crazy_eights.engine.scoring import HandResult
from crazy_eights.engine.view import Deal, Draw, Event, Pass, Play, Reshuffle, Undo
from crazy_eights.protocol.replies import HintReply, PlayerInfo, ReviewReply
from crazy_eights.util.text import format_count, format_list, format_sentence, pluralize_noun

SUIT_ORDER = "CDSH"  # Alternates black and red.
_IRREGULAR_VERBS = {"are": "is", "have": "has", "go": "goes", "pass": "passes"}

CardFormatter = Callable[[Card], str]


def sort_cards(cards: Iterable[Card], by_rank: bool = False) -> list[Card]:
    """Return `cards` in display order, with the eights last."""

    def get_sort_key(card: Card) -> tuple[bool, int, int]:
        suit, rank = SUIT_ORDER.index(card[1]), RANKS.index(card[0])
        return (card[0] == EIGHT, rank, suit) if by_rank else (card[0] == EIGHT, suit, rank)

    return sorted(cards, key=get_sort_key)


def format_spoken_card(card: Card) -> str:
    return f"the {format_card_name(card)}"


def format_player(player: PlayerInfo) -> str:
    """Return the player's name, with the house level or the connection status."""
    status = "disconnected" if not player.connected else "away" if player.away else None
    return f"{player.name} ({note})" if (note := player.house or status) else player.name


class GameFormatter(NamedTuple):
    names: Sequence[str]
    seat: int | None  # The seat that is addressed as "you".
    rules: Rules
    format_card: CardFormatter = format_spoken_card

    def get_name(self, seat: int) -> str:
        if seat == self.seat:
            return "You"
        return (self.names[seat] if seat < len(self.names) else "") or f"Seat {seat + 1}"

    def format_clause(self, seats: Sequence[int], verb: str) -> str:
        """Return a subject and a verb that agree: "You win", "Ada wins" or "Ada and you win"."""
        names = [self.get_name(seat) for seat in seats if seat != self.seat]
        if len(names) == len(seats) == 1:
            return f"{names[0]} {_IRREGULAR_VERBS.get(verb, verb + 's')}"
        if self.seat in seats:
            names.append("you" if names else "You")
        return f"{format_list(names)} {verb}"

    def format_cards(self, cards: Iterable[Card]) -> str:
        return format_list(map(self.format_card, cards))

    def format_play(self, move: Move) -> str:
        """Return, for example, "the eight of clubs, naming hearts"."""
        cards, named_suit, called = parts(move)
        text = self.format_cards(cards)
        if named_suit:
            text += f", naming {SUIT_NAMES[named_suit]}"
        return f'{text}, calling "last card"' if called else text

    def format_log(self, events: Iterable[Event]) -> list[str]:
        """Return one sentence for each event, merging a seat's consecutive draws."""
        merged: list[Event] = []
        for event in events:
            last = merged[-1] if merged else None
            if isinstance(event, Draw) and isinstance(last, Draw) and last.seat == event.seat:
                cards = (last.cards or ()) + (event.cards or ())
                merged[-1] = Draw(event.seat, last.count + event.count, cards or None)
            else:
                merged.append(event)
        return [*map(self.format_event, merged)]

    def format_event(self, event: Event) -> str:
        match event:
            case Deal(dealer, starter):
                text = f"{self.format_card(starter)} starts the pile.{self._format_effect(starter)}"
                return f"{self.format_clause([dealer], 'deal')}, and {text}"
            case Play(seat, move):
                text = f"{self.format_play(move)}.{self._format_effect(move)}"
                return f"{self.format_clause([seat], 'play')} {text}"
            case Draw(seat, 0):
                return f"{self.format_clause([seat], 'draw')} nothing, as no card is left."
            case Draw(seat, count, cards):
                text = self.format_cards(cards) if cards else format_count(count, "card")
                return f"{self.format_clause([seat], 'draw')} {text}."
            case Pass(seat):
                return f"{self.format_clause([seat], 'pass')}."
            case Reshuffle(starter):
                text = f", and {self.format_card(starter)} starts it again" if starter else ""
                return f"The pile is shuffled into the stock{text}."
            case Undo(seat, move):
                text = self.format_cards(parts(move).cards)
                return f"{self.format_clause([seat], 'take')} back {text}."

    def format_hint(self, hint: HintReply) -> str:
        return f"Hint: {self._format_action(hint.move)}. {format_sentence(hint.reason)}"

    def format_review(self, review: ReviewReply) -> list[str]:
        return [
            f"Move {item.number}: the choice was to {self._format_action(item.played)}. "
            f"It was better to {self._format_action(item.better)}, by about "
            f"{format_count(max(1, round(item.cost)), 'point')}. {format_sentence(item.reason)}"
            for item in review.remarks
        ] or ["No move in that hand stands out as a mistake."]

    def format_hand_outcome(self, result: HandResult) -> str:
        if not result.blocked:
            return f"{self.format_clause(result.winners, 'go')} out."
        if not result.winners:
            return "The hand is blocked, and a tie for the least means that nobody wins it."
        return f"The hand is blocked. {self.format_clause(result.winners, 'hold')} the least."

    def format_hand_value(self, cards: Iterable[Card]) -> str:
        """Return, for example, "50 + 3 = 53", with the terms in the order of `cards`."""
        return _format_sum(self._get_values(cards))

    def format_points(self, result: HandResult) -> list[str]:
        """Return sentences that show how the points of `result` are computed."""
        if self.rules.scoring == "penalty":
            return ["Everyone adds the value of their own cards, and the lowest score is best."]
        values = [sum(self._get_values(cards)) for cards in result.hands]
        lines = []
        for seat in result.winners:
            terms = [value - values[seat] for value in values if value > values[seat]]
            points = f"{_format_sum(terms)} {pluralize_noun('point', sum(terms))}"
            deduction = f", the other hands less {values[seat]} each" if values[seat] else ""
            lines.append(f"{self.format_clause([seat], 'score')} {points}{deduction}.")
        return lines

    def format_scores(self, scores: Sequence[int]) -> str:
        return ", ".join(f"{self.get_name(seat)} {score}" for seat, score in enumerate(scores))

    def format_game_outcome(self, winners: Sequence[int]) -> str:
        if not winners:
            return "Nobody wins the game."
        if len(winners) > 1:
            return f"{self.format_clause(winners, 'share')} the win!"
        return f"{self.format_clause(winners, 'win')} the game!"

    def _get_values(self, cards: Iterable[Card]) -> list[int]:
        return [VALUES[self.rules.values][card] for card in cards]

    def _format_action(self, move: Move) -> str:
        return move if move in (DRAW, PASS) else f"play {self.format_play(move)}"

    def _format_effect(self, move: Move) -> str:
        """Announce a special card, so that a skipped turn or a forced draw has a visible cause."""
        cards, rules = parts(move).cards, self.rules
        if penalty := sum(get_special_cards(rules).draw_penalties[card] for card in cards):
            return f" Draw {penalty}!"
        rank = cards[0][0]
        return " Skip!" if rank == rules.skip else " Reverse!" if rank == rules.reverse else ""


def _format_sum(terms: Sequence[int]) -> str:
    total = str(sum(terms))
    return f"{' + '.join(map(str, terms))} = {total}" if len(terms) > 1 else total
