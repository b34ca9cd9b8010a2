"""Infers constraints on the hidden cards from one seat's events.

Evidence is *certain* if the rules left a player no choice. It is *presumed* if they drew, passed
or played an eight as though nothing else were playable, which is true of most players.

Evidence applies to every card that a player holds at the time, so an older card is always at least
as constrained as a newer one. One number for each card of the deck therefore describes a hand: how
many of the player's newest cards it could be. These are the *candidate counts*. They are packed
into one int, a byte for each card in DECK order, so that one operation updates all 52.
"""

from collections.abc import Iterable
from functools import cache
from random import Random

from crazy_eights.engine.cards import CARD_INDEX, DECK, EIGHT, PLAYABLE_CARDS, SUITS, Card, Suit
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.moves import parts
from crazy_eights.engine.rules import TWOS, Rules, get_special_cards
from crazy_eights.engine.view import Deal, Draw, Event, Pass, Play, Reshuffle, Turn, Undo, View

BYTE_ONES = int.from_bytes(bytes([1] * len(DECK)), "little")  # A packed count of 1 for each card.
_EIGHTS = frozenset(EIGHT + suit for suit in SUITS)


class Inference:
    """Pass every turn of one seat to `see`. A Deal event resets the state."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._special_ranks, self._draw_penalties = get_special_cards(rules)
        self._reset_state(0)

    def see(self, turn: Turn) -> None:
        """Update the state with the view and the events of `turn`."""
        self.view: View = turn.view
        self._apply_events(turn.events)

    @property
    def unseen(self) -> list[Card]:
        """The cards in the stock and in other hands, in DECK order."""
        counts = zip(DECK, self.unseen_counts, strict=True)
        return [card for card, count in counts for _ in range(count)]

    def get_candidate_counts(self, seat: int, certain: bool = False) -> bytes:
        """Return, for each card of DECK, how many of the newest cards of `seat` it could be."""
        return (self._certain if certain else self._presumed)[seat].to_bytes(len(DECK), "little")

    def lacks(self, seat: int, certain: bool = False) -> list[Suit]:
        """Return the suits in which `seat` appears to hold no card other than an eight."""
        counts = self.get_candidate_counts(seat, certain)
        suits = {card[1] for card in self.unseen if counts[CARD_INDEX[card]] and card[0] != EIGHT}
        return [suit for suit in SUITS if suit not in suits]

    def deal(self, rng: Random) -> Hand:
        """Return a determinization: the unseen cards dealt at random, consistent with the evidence.

        Presumed evidence is ignored for players who have drawn voluntarily, and for all players if
        it is unsatisfiable.
        """
        view, cards = self.view, self.unseen
        opponents = [seat for seat in range(len(view.counts)) if seat != view.seat]
        rng.shuffle(cards)
        slots = [(seat, age) for seat in opponents for age in range(view.counts[seat], 0, -1)]
        rng.shuffle(slots)
        slots.sort(key=lambda slot: -slot[1])
        for certain in (False, True):
            counts = {
                seat: self.get_candidate_counts(
                    seat, certain or self.voluntary_draw_counts[seat] > 0
                )
                for seat in opponents
            }
            matching = _match_cards([(counts[seat], age) for seat, age in slots], cards)
            if matching is not None:
                break
        assert matching is not None, "the actual deal satisfies all certain evidence"
        hands = [view.hand[:] if seat == view.seat else [] for seat in range(len(view.counts))]
        for index in sorted(matching, key=matching.__getitem__):
            hands[slots[matching[index]][0]].append(cards[index])
        stock = [card for index, card in enumerate(cards) if index not in matching]
        rng.shuffle(stock)  # Otherwise the cards that the matching skipped would be on top.
        return Hand(
            self.rules,
            lambda _, pile: rng.sample(pile, len(pile)),
            hands,
            stock,
            self.pile[:],
            view.suit,
            view.to_move,
            direction=view.direction,
            pending_draws=view.debt - (view.to_move in self.missed_call_seats),
            drawn=view.drawn,
            missed_call_seats=self.missed_call_seats,
            dealer=view.dealer,
            scores=view.scores[:],
        )

    def _apply_events(self, events: list[Event]) -> None:
        for event in events:
            self.events.append(event)
            if type(event) is Draw:
                self._apply_draw(event)
            elif type(event) is Play:
                self._apply_play(event)
            elif type(event) is Pass:
                self._apply_pass(event.seat)
            elif type(event) is Reshuffle:
                self._apply_reshuffle(event.starter)
            elif type(event) is Deal:
                self._apply_deal(event)
            elif type(event) is Undo:
                self._apply_events(self.events[:-2])

    def _reset_state(self, seat_count: int) -> None:
        self.events: list[Event] = []  # Since the deal, excluding undone plays.
        self.unseen_counts = bytearray([self.rules.decks] * len(DECK))  # In DECK order.
        self.pile: list[Card] = []  # Top last.
        self.missed_call_seats: list[int] = []
        self.play_count = 0
        # The remaining lists are indexed by seat.
        self.drew_on: list[list[Suit]] = [[] for _ in range(seat_count)]  # Or passed; latest last.
        self.named_suits: list[Suit | None] = [None] * seat_count  # Until the seat draws on it.
        self.voluntary_draw_counts = [0] * seat_count  # Plays that disproved presumed evidence.
        self._hand_sizes = [self.rules.hand_size] * seat_count
        self._certain = [self.rules.hand_size * BYTE_ONES] * seat_count
        self._presumed = self._certain[:]
        self._penalty_pending = False
        self._drawn = 0
        self._suit: Suit | None = None
        self._playable: frozenset[Card] = frozenset()
        # A draw that turns a new starter is evidence about the previous playable cards and suit.
        self._before_reshuffle: tuple[frozenset[Card], Suit | None] | None = None
        self._draw_turned_starter = False

    def _apply_deal(self, deal: Deal) -> None:
        self._reset_state(len(self.view.counts))
        self.events.append(deal)
        self._mark_seen(deal.cards or ())
        self._start_pile(deal.starter)
        self._penalty_pending = self._draw_penalties[deal.starter] > 0

    def _apply_play(self, play: Play) -> None:
        seat = play.seat
        cards, named_suit, called = parts(play.move)
        rank = cards[0][0]
        if seat != self.view.seat:
            self._mark_seen(cards)
            certain, presumed = self._certain[seat], self._presumed[seat]
            for card in cards:
                shift = 8 * CARD_INDEX[card]
                certain = remove_card(certain, certain >> shift & 255)
                if age := presumed >> shift & 255:
                    presumed = remove_card(presumed, age)
                else:
                    presumed = certain
                    self.voluntary_draw_counts[seat] += 1
            if rank == EIGHT:
                presumed &= build_exclusion_mask(self._playable - _EIGHTS)
                self.named_suits[seat] = named_suit
            self._certain[seat], self._presumed[seat] = certain, presumed
        self._hand_sizes[seat] -= len(cards)
        if self._hand_sizes[seat] == 1 and self.rules.last_card_call and not called:
            self.missed_call_seats.append(seat)
        self.pile += cards
        self.play_count += 1
        self._suit = named_suit or cards[-1][1]
        self._playable = PLAYABLE_CARDS[rank][self._suit]
        self._penalty_pending = rank in self._special_ranks and any(
            self._draw_penalties[card] for card in cards
        )
        self._drawn = 0

    def _apply_draw(self, draw: Draw) -> None:
        seat, rules = draw.seat, self.rules
        playable, suit = self._before_reshuffle or (self._playable, self._suit)
        self._draw_turned_starter = self._before_reshuffle is not None
        self._before_reshuffle = None
        if seat in self.missed_call_seats:
            self.missed_call_seats.remove(seat)
        elif not self._penalty_pending:
            self._exclude_cards(seat, playable, suit, rules.must_play)
            self._drawn += 1
        elif rules.draw_two == "stack" and self.pile[-1] in TWOS and not self._draw_turned_starter:
            self._exclude_cards(seat, TWOS, None, rules.must_play)
        self._penalty_pending = False
        self._hand_sizes[seat] += draw.count
        if draw.cards is None:
            self._certain[seat] += draw.count * BYTE_ONES
            self._presumed[seat] += draw.count * BYTE_ONES
        else:
            self._mark_seen(draw.cards)

    def _apply_pass(self, seat: int) -> None:
        at_limit = 0 < self.rules.draw_limit <= self._drawn
        # At the limit only the last card drawn may be played, so others may match a new starter.
        if not (at_limit and self._draw_turned_starter):
            certain = self.rules.must_play or not at_limit
            self._exclude_cards(seat, self._playable, self._suit, certain)
        self._drawn = 0

    def _exclude_cards(
        self, seat: int, playable: frozenset[Card], suit: Suit | None, certain: bool
    ) -> None:
        """Record that `seat` drew or passed on `suit`, and so holds none of `playable`."""
        mask = build_exclusion_mask(playable)
        self._presumed[seat] &= mask
        if certain:
            self._certain[seat] &= mask
        suits = self.drew_on[seat]
        if suit and suits[-1:] != [suit]:
            if suit in suits:
                suits.remove(suit)
            suits.append(suit)
        if suit and suit == self.named_suits[seat]:
            self.named_suits[seat] = None

    def _apply_reshuffle(self, starter: Card | None) -> None:
        mask = int.from_bytes(bytes(255 if count else 0 for count in self.unseen_counts), "little")
        self._certain = [counts & mask for counts in self._certain]
        self._presumed = [counts & mask for counts in self._presumed]
        all_eights = _EIGHTS.issuperset(self.pile)
        for card in self.pile if starter else self.pile[:-1]:
            self.unseen_counts[CARD_INDEX[card]] += 1
        del self.pile[:-1]
        if starter:
            self._before_reshuffle = self._playable, self._suit
            self._start_pile(starter, all_eights)

    def _start_pile(self, starter: Card, all_eights: bool = False) -> None:
        self._mark_seen((starter,))
        self.pile = [starter]
        allows_any_card = starter[0] == EIGHT and self.rules.starter_eight == "any_card"
        self._suit = None if allows_any_card and not all_eights else starter[1]
        self._playable = PLAYABLE_CARDS[starter[0]][self._suit]

    def _mark_seen(self, cards: Iterable[Card]) -> None:
        for card in cards:
            self.unseen_counts[CARD_INDEX[card]] -= 1


@cache
def build_exclusion_mask(cards: frozenset[Card]) -> int:
    """Return the mask that zeroes the packed candidate counts of `cards`."""
    return int.from_bytes(bytes(0 if card in cards else 255 for card in DECK), "little")


def remove_card(packed_counts: int, age: int) -> int:
    """Remove the `age`-th newest card from a hand: decrement each count that is at least `age`."""
    return packed_counts - ((packed_counts + (128 - age) * BYTE_ONES) >> 7 & BYTE_ONES)


def _match_cards(slots: list[tuple[bytes, int]], cards: list[Card]) -> dict[int, int] | None:
    """Find a bipartite matching that gives a card to each (candidate counts, age) slot.

    Returns {index in `cards`: index in `slots`}, or None if no matching fills every slot.
    """
    deck_indexes = [CARD_INDEX[card] for card in cards]
    matching: dict[int, int] = {}

    def augment_matching(slot: int, visited: set[int]) -> bool:
        counts, age = slots[slot]
        candidates = [index for index, card in enumerate(deck_indexes) if counts[card] >= age]
        for index in sorted(candidates, key=matching.__contains__):
            if index not in visited:
                visited.add(index)
                if index not in matching or augment_matching(matching[index], visited):
                    matching[index] = slot
                    return True
        return False

    return matching if all(augment_matching(slot, set()) for slot in range(len(slots))) else None
