"""One hand, from the deal until a player goes out or play is blocked."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from operator import itemgetter

from crazy_eights.engine.cards import DECK, EIGHT, PLAYABLE_CARDS, Card, Suit
from crazy_eights.engine.moves import DRAW, PASS, Move, get_play_generator, parts
from crazy_eights.engine.rules import MAX_SEATS, TWOS, Rules, get_special_cards
from crazy_eights.engine.scoring import HandResult, score_hand
from crazy_eights.engine.validation import resolve_move
from crazy_eights.engine.view import Deal, Draw, Event, Pass, Play, Reshuffle, Turn, View

MAX_MOVES = 5000

# Takes the reshuffle number (0 for the deal) and the cards. Returns them shuffled, top first.
Shuffle = Callable[[int, Sequence[Card]], list[Card]]

# One event as each seat sees it, indexed by seat. The last item is the watchers' version.
EventsBySeat = tuple[Event, ...]
_EVENT_GETTERS = {
    seat: itemgetter(-1 if seat is None else seat) for seat in (*range(MAX_SEATS), None)
}


class Hand:
    """The full state, hidden cards included. Only `view` and `events` may be shown to a seat.

    `Hand.deal` starts a hand. The constructor builds an arbitrary position, for simulation.
    """

    __slots__ = (
        "_draw_penalties", "_history", "_play_generator", "_special_ranks", "dealer", "direction",
        "drawn", "hands", "legal", "missed_call_seats", "moves", "pending_draws", "pile",
        "reshuffle_count", "result", "rules", "scores", "shuffle", "stock", "suit", "to_move",
    )  # fmt: skip

    def __init__(
        self,
        rules: Rules,
        shuffle: Shuffle,
        hands: list[list[Card]],
        stock: list[Card],
        pile: list[Card],
        suit: Suit | None,
        to_move: int,
        *,
        direction: int = 1,
        pending_draws: int = 0,
        drawn: int = 0,
        missed_call_seats: Iterable[int] = (),
        dealer: int = 0,
        scores: list[int] | None = None,
    ) -> None:
        self.rules = rules
        self.shuffle = shuffle
        self.hands = hands
        self.stock = stock  # Top first.
        self.pile = pile  # Top last.
        self.suit = suit
        self.to_move = to_move
        self.direction = direction
        self.pending_draws = pending_draws  # Owed by `to_move` for twos or the queen of spades.
        self.drawn = drawn  # Cards drawn in the current turn.
        self.missed_call_seats = list(missed_call_seats)  # Each owes one card.
        self.dealer = dealer
        self.scores = scores or [0] * len(hands)  # Totals before this hand.
        self.reshuffle_count = 0
        self.moves: list[Move] = []
        self.result: HandResult | None = None
        self._history: list[EventsBySeat] = []
        self._play_generator = get_play_generator(
            rules.eight_suit == "named", rules.sets, rules.last_card_call, rules.decks
        )
        self._special_ranks, self._draw_penalties = get_special_cards(rules)
        # Empty once the hand is over.
        self.legal: list[Move] = self._generate_legal_moves() if pile else []

    @classmethod
    def deal(cls, rules: Rules, shuffle: Shuffle, dealer: int, scores: list[int]) -> Hand:
        """Shuffle, deal to one seat for each item of `scores`, and turn the starter."""
        seat_count = len(scores)
        deck = shuffle(0, DECK * rules.decks)
        dealt_count = seat_count * rules.hand_size
        hands = [
            deck[(seat - dealer - 1) % seat_count : dealt_count : seat_count]
            for seat in range(seat_count)
        ]
        hand = cls(rules, shuffle, hands, [], [], None, dealer, dealer=dealer, scores=scores)
        starter = hand._start_pile(deck[dealt_count:])
        private_events = [Deal(dealer, starter, tuple(cards)) for cards in hands]
        hand._history.append((*private_events, Deal(dealer, starter)))
        hand._apply_effect((starter,))
        hand.legal = hand._generate_legal_moves()
        return hand

    def copy(self) -> Hand:
        """Return an independent copy of the position, with an empty event history."""
        clone = Hand(
            self.rules,
            self.shuffle,
            [cards[:] for cards in self.hands],
            self.stock[:],
            self.pile[:],
            self.suit,
            self.to_move,
            direction=self.direction,
            pending_draws=self.pending_draws,
            drawn=self.drawn,
            missed_call_seats=self.missed_call_seats,
            dealer=self.dealer,
            scores=self.scores,
        )
        clone.reshuffle_count, clone.moves = self.reshuffle_count, self.moves[:]
        if self.result:
            clone._end_hand()
        return clone

    def view(self, seat: int | None) -> View:
        """Return the position as `seat` (None: a watcher) sees it."""
        return View(
            seat,
            [] if seat is None else self.hands[seat][:],
            self.pile[-1],
            self.suit,
            self.to_move,
            self.direction,
            self.pending_draws + (self.to_move in self.missed_call_seats),
            self.drawn,
            [*map(len, self.hands)],
            len(self.stock),
            self.scores[:],
            self.dealer,
        )

    @property
    def event_count(self) -> int:
        return len(self._history)

    def events(self, seat: int | None, start: int = 0) -> list[Event]:
        """Return the events from index `start` as `seat` sees them. The deal is index 0."""
        return [*map(_EVENT_GETTERS[seat], self._history[start:])]

    def get_turn(self, start: int = 0) -> Turn:
        """Return the turn of the seat to move, with the events from index `start`."""
        return Turn(self.legal[:], self.view(self.to_move), self.events(self.to_move, start))

    def play(self, move: Move) -> Move:
        """Apply `move`, and return it in canonical notation.

        Raises IllegalMoveError, and leaves the state unchanged, if it is not legal.
        """
        if move not in self.legal:
            move = resolve_move(move, self.legal, self.view(self.to_move), self.rules)
        seat = self.to_move
        cards = self.hands[seat]
        if move == PASS:
            self._history.append(_get_pass_events(seat))
            self._advance_turn(1)
        elif move != DRAW:
            self._play_cards(seat, cards, move)
        elif self.pending_draws or seat in self.missed_call_seats:
            self._draw_penalty(seat, cards)
        else:
            self._draw_card(seat, cards)
        self.moves.append(move)
        if cards and len(self.moves) < MAX_MOVES and (self.stock or not self._is_blocked()):
            self.legal = self._generate_legal_moves()
        else:
            self._end_hand()
        return move

    def _generate_legal_moves(self) -> list[Move]:
        rules, cards = self.rules, self.hands[self.to_move]
        if self.to_move in self.missed_call_seats:
            return [DRAW]
        playable = PLAYABLE_CARDS[self.pile[-1][0]][self.suit]
        if self.pending_draws:
            can_stack = rules.draw_two == "stack" and self.pile[-1] in TWOS
            playable, fallback = TWOS if can_stack else frozenset(), DRAW
        elif 0 < rules.draw_limit <= self.drawn:
            playable, fallback = playable.intersection(cards[-1:]), PASS
        elif self.stock or self._can_reshuffle():
            fallback = DRAW
        else:
            return self._play_generator.generate_plays(cards, playable) or [PASS]
        if playable.isdisjoint(cards):
            return [fallback]
        moves = self._play_generator.generate_plays(cards, playable)
        if not rules.must_play:
            moves.append(fallback)
        return moves

    def _play_cards(self, seat: int, cards: list[Card], move: Move) -> None:
        played_cards, suit, called, events = _prepare_play(seat, move)
        for card in played_cards:
            cards.remove(card)  # Of two equal cards, this removes the one received first.
        self.pile += played_cards
        self.suit = suit
        self._history.append(events)
        if self.rules.last_card_call and len(cards) == 1 and not called:
            self.missed_call_seats.append(seat)
        if self._special_ranks and cards and played_cards[0][0] in self._special_ranks:
            self._apply_effect(played_cards)
        else:
            self._advance_turn(1)

    def _apply_effect(self, played_cards: tuple[Card, ...]) -> None:
        rules, rank, step_count, penalty = self.rules, played_cards[0][0], 1, 0
        for card in played_cards:
            penalty += self._draw_penalties[card]
        if penalty:  # A play with a draw penalty has no other effect.
            self.pending_draws += penalty
        elif rank == rules.skip:
            step_count = 0 if len(self.hands) == 2 else 1 + len(played_cards)
        elif rank == rules.reverse:
            self.direction *= (-1) ** len(played_cards)
        self._advance_turn(step_count)

    def _draw_card(self, seat: int, cards: list[Card]) -> None:
        if not self.stock:
            self._reshuffle_pile()
        cards.append(card := self.stock.pop(0))
        self._history.append(_get_single_draw_events(seat, card))
        self.drawn += 1

    def _draw_penalty(self, seat: int, cards: list[Card]) -> None:
        debt = self.pending_draws + (seat in self.missed_call_seats)
        if len(self.stock) < debt and self._can_reshuffle():
            self._reshuffle_pile()
        drawn_cards = tuple(self.stock[:debt])
        del self.stock[:debt]
        cards += drawn_cards
        self._history.append(_build_draw_events(seat, drawn_cards))
        self.pending_draws = 0
        if seat in self.missed_call_seats:
            self.missed_call_seats.remove(seat)
        self._advance_turn(1)

    def _advance_turn(self, step_count: int) -> None:
        self.to_move = (self.to_move + step_count * self.direction) % len(self.hands)
        self.drawn = 0

    def _can_reshuffle(self) -> bool:
        return len(self.pile) > 1 and self.rules.empty_stock != "play_on"

    def _reshuffle_pile(self) -> None:
        self.reshuffle_count += 1
        starter = None
        if self.rules.empty_stock == "reshuffle":
            self.stock += self.shuffle(self.reshuffle_count, self.pile[:-1])
            del self.pile[:-1]
        else:
            starter = self._start_pile(self.shuffle(self.reshuffle_count, self.pile))
        self._history.append(_build_public_events(Reshuffle(starter)))

    def _start_pile(self, cards: list[Card]) -> Card:
        """Turn a starter from `cards`, put the rest under the stock, and return the starter."""
        policy, starter_index = self.rules.starter_eight, 0
        if cards[0][0] == EIGHT:
            candidates = [index for index, card in enumerate(cards) if card[0] != EIGHT]
            policy = policy if candidates else "own_suit"
            starter_index = candidates[0] if policy == "bury" else 0
        starter = cards[starter_index]
        self.stock += cards[starter_index + 1 :]
        middle = len(self.stock) // 2
        self.stock[middle:middle] = cards[:starter_index]
        self.pile = [starter]
        self.suit = None if starter[0] == EIGHT and policy == "any_card" else starter[1]
        return starter

    def _is_blocked(self) -> bool:
        playable = PLAYABLE_CARDS[self.pile[-1][0]][self.suit]
        return not self._can_reshuffle() and all(map(playable.isdisjoint, self.hands))

    def _end_hand(self) -> None:
        self.legal = []
        self.result = score_hand(self.rules, self.hands, self.scores)


class EventCursor:
    """One observer's read position in the events of a hand. Reset it at each deal."""

    __slots__ = ("index",)

    def __init__(self) -> None:
        self.index = 0  # Of the first unread event.

    def reset(self) -> None:
        self.index = 0

    def has_unread_events(self, hand: Hand) -> bool:
        return self.index < hand.event_count

    def read_events(self, hand: Hand, seat: int | None) -> list[Event]:
        """Return the unread events as `seat` (None: a watcher) sees them, and advance."""
        events = hand.events(seat, self.index)
        self.index += len(events)
        return events

    def read_turn(self, hand: Hand) -> Turn:
        """Return the turn of the seat to move, with the unread events, and advance."""
        turn = hand.get_turn(self.index)
        self.index += len(turn.events)
        return turn


# Events are immutable, so the common ones are cached and a move allocates almost nothing.


def _build_public_events(event: Event) -> EventsBySeat:
    return (event,) * (MAX_SEATS + 1)


@cache
def _get_pass_events(seat: int) -> EventsBySeat:
    return _build_public_events(Pass(seat))


@lru_cache(maxsize=8192)  # Bounded, because sets allow too many distinct plays.
def _prepare_play(seat: int, move: Move) -> tuple[tuple[Card, ...], Suit, bool, EventsBySeat]:
    """Return the cards, the next suit to follow, the last-card call and the events of `move`."""
    cards, named_suit, called = parts(move)
    return cards, named_suit or cards[-1][1], called, _build_public_events(Play(seat, move))


def _build_draw_events(seat: int, cards: tuple[Card, ...]) -> EventsBySeat:
    events = [*_build_public_events(Draw(seat, len(cards)))]
    events[seat] = Draw(seat, len(cards), cards)
    return tuple(events)


@cache
def _get_single_draw_events(seat: int, card: Card) -> EventsBySeat:
    return _build_draw_events(seat, (card,))
