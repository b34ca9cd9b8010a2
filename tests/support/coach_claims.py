"""An oracle for the coach: it checks each claim in a reason against the full position."""

import re
from types import SimpleNamespace

from crazy_eights.engine.cards import DECK, PLAYABLE_CARDS, SUIT_NAMES, format_card_name, value
from crazy_eights.engine.moves import parts
from crazy_eights.engine.view import Draw, Pass
from tests.support.self_play import has_forced_win

CARDS_BY_NAME = {format_card_name(card): card for card in DECK}
SUITS_BY_NAME = {name: suit for suit, name in SUIT_NAMES.items()}
NEXT_PLAYER = "(?:your opponent|the next player)"
LEADER = "(?:your opponent|a rival)"
DRAW_PREFIX = "you could play, but "


def compute_facts(hand, move):
    """Return the ground truth about `move`, from the position with its hidden cards."""
    seat, after = hand.to_move, hand.copy()
    after.play(move)
    playable_before = PLAYABLE_CARDS[hand.pile[-1][0]][hand.suit]
    playable_after = PLAYABLE_CARDS[after.pile[-1][0]][after.suit]
    opponent_hands = [cards for other_seat, cards in enumerate(hand.hands) if other_seat != seat]
    return SimpleNamespace(
        before=hand,
        after=after,
        seat=seat,
        cards=hand.hands[seat],
        remaining=after.hands[seat],
        playable=[card for card in hand.hands[seat] if card in playable_before],
        played=() if move in ("draw", "pass") else parts(move).cards,
        unseen=sum(opponent_hands, hand.stock),
        leader_count=min(map(len, opponent_hands)),
        adjacent_seat=(seat + hand.direction) % len(hand.hands),
        playable_after=playable_after,
        replies=[card for card in after.hands[after.to_move] if card in playable_after],
        count_points=lambda cards: value(cards, hand.rules.values),
        debt=hand.view(seat).debt,
    )


def count_suit(cards, suit_name):
    return sum(card[1] == SUITS_BY_NAME[suit_name] and card[0] != "8" for card in cards)


def get_ranks(cards):
    return [card[0] for card in cards]


def get_playable_after(name):
    """`name` is that of a card, or of the suit that an eight named."""
    rank, suit = CARDS_BY_NAME.get(name) or ("8", SUITS_BY_NAME[name])
    return PLAYABLE_CARDS[rank][suit]


# Maps the pattern of every claim to a predicate of the facts and the pattern's groups.
CLAIMS = {
    r"you owe (\d+) cards?, and cannot hand that on": lambda facts, count: (
        facts.debt == count and facts.before.legal == ["draw"]
    ),
    r"taking the (\d+) cards keeps your two for later": lambda facts, count: (
        facts.debt == count and "2" in get_ranks(facts.cards)
    ),
    r"nothing in your hand fits": lambda facts: not facts.playable,
    r"nothing in your hand fits, and no card is left to draw": lambda facts: (
        not facts.playable and not facts.before.stock
    ),
    r"you may draw no more, and the card that you drew last does not fit": lambda facts: (
        facts.before.drawn == facts.before.rules.draw_limit
        and facts.cards[-1] not in facts.playable
    ),
    r"the (.+) fits, but will be of more use later": lambda facts, name: (
        CARDS_BY_NAME[name] in facts.playable
    ),
    r"only an eight fits, and an eight is worth saving": lambda facts: (
        set(get_ranks(facts.playable)) == {"8"}
    ),
    r"only an eight fits": lambda facts: (
        {move[0] for move in facts.before.legal} - {"d", "p"} == {"8"}
    ),
    r"the stock is down to (\d+) cards?: once it is gone you know .*": lambda facts, count: (
        (len(facts.before.stock), len(facts.before.hands)) == (count, 2)
        and facts.before.rules.empty_stock == "play_on"
    ),
    r"you had no need to (\w+), and could be down to (\d+) cards?": lambda facts, move, count: (
        move in facts.before.legal and len(facts.remaining) == count
    ),
    LEADER + r" holds (\d+) cards? to your (\d+), so .*": lambda facts, leader_count, count: (
        (facts.leader_count, len(facts.cards)) == (leader_count, count)
    ),
    r"you hold (\d+) (\w+) with only (\d+) more unseen, .*": lambda facts, count, suit, unseen: (
        (count_suit(facts.cards, suit), count_suit(facts.unseen, suit)) == (count, unseen)
    ),
    r"the (\d+) cards? that you cannot see include (\d+) eights?, .*": (
        lambda facts, unseen_count, eight_count: (
            (len(facts.unseen), get_ranks(facts.unseen).count("8")) == (unseen_count, eight_count)
            and facts.before.stock
        )
    ),
    r"a hand of (\d+) gives you more say over the suit": lambda facts, count: (
        len(facts.remaining) == count
    ),
    r"it empties your hand, so you go out": lambda facts: not facts.remaining,
    r"with the stock gone you can tell their cards, and this wins .*": lambda facts: (
        not facts.before.stock
        and len(facts.before.hands) == 2
        and has_forced_win(facts.after, facts.seat)
    ),
    r"leaving out the call costs you .*": lambda facts: len(facts.remaining) == 1,
    r"it is the only card that you can play": lambda facts: (
        {move[:2] for move in facts.before.legal} - {"dr", "pa"} == set(facts.played)
    ),
    r"it leaves you (\d+) cards? worth (\d+)": lambda facts, count, points: (
        (len(facts.remaining), facts.count_points(facts.remaining)) == (count, points)
    ),
    r"you move again at once": lambda facts: facts.after.to_move == facts.seat,
    NEXT_PLAYER + r" will owe (\d+) cards?": lambda facts, count: (
        facts.after.view(None).debt == count
    ),
    r"it keeps the turn from a player who holds (\d+) cards?": lambda facts, count: (
        facts.after.to_move != facts.adjacent_seat
        and len(facts.before.hands[facts.adjacent_seat]) == count
    ),
    f"from what you have seen, {NEXT_PLAYER} holds nothing to play on it": lambda facts: (
        not facts.replies
    ),
    f"from what you have seen, {NEXT_PLAYER} could answer only with an eight": lambda facts: (
        set(get_ranks(facts.replies)) <= {"8"}
    ),
    NEXT_PLAYER + r" drew or passed on (\w+), and seems to hold none": lambda facts, suit: (
        facts.after.suit == SUITS_BY_NAME[suit]
        and any(
            type(event) in (Draw, Pass) and event.seat == facts.adjacent_seat
            for event in facts.before.events(None)
        )
    ),
    r"only (\d+) of the (\d+) unseen cards can follow it, against (\d+) for (?:the|naming) (.+)": (
        lambda facts, count, unseen_count, other_count, name: (
            sum(card in facts.playable_after for card in facts.unseen) == count
            and len(facts.unseen) == unseen_count
            and sum(card in get_playable_after(name) for card in facts.unseen) == other_count
            and other_count > count
        )
    ),
    r"it sheds (\d+) cards at once": lambda facts, count: len(facts.played) == count > 1,
    r"it saves an eight, .*": lambda facts: (
        "8" in get_ranks(facts.remaining) and "8" not in get_ranks(facts.played)
    ),
    LEADER + r" is down to (\d+) cards?, and this sheds (\d+) .* of (\d+)": (
        lambda facts, leader_count, points, other_points: (
            facts.leader_count == leader_count
            and facts.count_points(facts.played) == points > other_points
        )
    ),
    r"it sheds (\d+) points, more than the (.+) would": lambda facts, points, name: (
        facts.count_points(facts.played) == points > facts.count_points([CARDS_BY_NAME[name]])
        and CARDS_BY_NAME[name] in facts.playable
    ),
    r"you keep (\d+) more in (\w+) to follow with(.*)": lambda facts, count, suit, suffix: (
        (count_suit(facts.remaining, suit), facts.after.suit) == (count, SUITS_BY_NAME[suit])
        and (not suffix or all(count_suit(facts.remaining, x) <= count for x in SUITS_BY_NAME))
    ),
    r"you keep (\d+) suits? in hand, .*": lambda facts, count: (
        sum(count_suit(facts.remaining, suit) > 0 for suit in SUITS_BY_NAME) == count
    ),
    r"it keeps the (.+) with another of its rank, .*": lambda facts, name: (
        CARDS_BY_NAME[name] in facts.remaining
        and get_ranks(facts.remaining).count(CARDS_BY_NAME[name][0]) > 1
    ),
}


def verify_claims(reason, hand, move):
    """Assert that every claim in `reason` is true of `move`, and return the claims' patterns."""
    facts, patterns = compute_facts(hand, move), []
    if reason.startswith(DRAW_PREFIX):
        assert facts.playable and move == "draw"
    for claim in reason.removeprefix(DRAW_PREFIX).split("; "):
        [match] = filter(None, (re.fullmatch(pattern, claim) for pattern in CLAIMS))
        groups = [int(group) if group.isdigit() else group for group in match.groups()]
        assert CLAIMS[match.re.pattern](facts, *groups), (claim, move, hand.view(hand.to_move))
        patterns.append(match.re.pattern)
    return patterns
