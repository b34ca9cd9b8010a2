"""Help for players: the guide, descriptions of levels and presets, and the rule sheet."""

from crazy_eights.client.rule_labels import pluralize_rank
from crazy_eights.engine.rules import Settings
from crazy_eights.util.text import format_count

HOW_TO_PLAY = (
    ("The aim", "Be the first to play all your cards."),
    (
        "Your turn",
        "Play a card with the same suit or the same rank as the one on the pile. "
        "If nothing fits, draw from the stock.",
    ),
    (
        "Eights",
        "An eight fits on anything, and you name the suit that comes next. "
        "But it counts 50 if you are caught with it.",
    ),
    (
        "Scoring",
        "Who goes out scores the cards that the others still hold. "
        "House rules may differ: each table shows its own.",
    ),
    (
        "Keep eights, and count them",
        "Play an eight when nothing else fits, or as your last card. "
        "A deck has four: once all are gone, nobody can escape a suit that they lack.",
    ),
    ("Name your longest suit", "Then you are likely to have a card for it next time round."),
    (
        "Switch suit on a rank",
        "A seven on a seven changes the suit for free. Use it to move play to your long suit.",
    ),
    (
        "Watch who draws",
        "Who draws on hearts probably has none. When they are nearly out, keep playing hearts.",
    ),
    (
        "Shed high cards late",
        "When someone is down to one or two cards, get rid of eights and court cards "
        "before they count against you.",
    ),
)

LEVEL_DESCRIPTIONS = {
    "gentle": "for children and first games",
    "steady": "plays sensibly",
    "sharp": "remembers what you drew on",
    "master": "very hard to beat",
}

PRESET_DESCRIPTIONS = {
    "classic": "the plain game: draw as many as you like, first to the target wins",
    "family": "five hands, eights keep their suit, call your last card, low score wins",
    "strict": "play whenever you can, five cards each",
    "penalty": "sets of one rank, draw up to three, low score wins",
    "party": "draw one, queens skip, aces reverse, twos stack",
}

DISCOVERY_ADVICE = (
    "Has someone started a game, with: crazy-eights host",
    "Are you both on the same network? Guest Wi-Fi and VPNs often keep machines apart.",
    "Does the host's firewall let in TCP and UDP port 8808?",
    "The host's screen shows an address, which you can type instead.",
)


def build_rule_sheet(rules: Settings) -> list[tuple[str, str]]:
    """Return the heading and the paragraph of each section that applies."""
    sections = {
        "Deal": _describe_deal(rules),
        "Play": _describe_playing(rules),
        "Draw": _describe_drawing(rules),
        "Special": _describe_special_cards(rules),
        "Score": _describe_scoring(rules),
        "Win": [describe_goal(rules)],
    }
    return [(heading, " ".join(lines)) for heading, lines in sections.items() if lines]


def describe_goal(rules: Settings) -> str:
    best = "highest" if rules.scoring == "winner" else "lowest"
    if rules.hands == 1:
        return "The game is a single hand."
    if rules.hands:
        return f"The {best} score after {rules.hands} hands wins."
    target = format_count(rules.target, "point") if rules.target else "50 points for each player"
    return f"The game ends when someone reaches the target, {target}. The {best} score wins."


def _describe_deal(rules: Settings) -> list[str]:
    size = rules.hand_size
    cards = f"{size} cards each" if size else "5 cards each (7 for two players)"
    decks = {None: "one deck (two at a large table)", 1: "one deck", 2: "two decks"}[rules.decks]
    starter = {
        "bury": "an eight is buried, and another card is turned",
        "own_suit": "if it is an eight, its suit is followed",
        "any_card": "if it is an eight, any card fits",
    }[rules.starter_eight]
    dealer = "The deal moves on each hand." if rules.dealer == "rotate" else "The first seat deals."
    return [f"{cards}, from {decks}.", f"The next card starts the pile; {starter}.", dealer]


def _describe_playing(rules: Settings) -> list[str]:
    eight = "you name the next suit" if rules.eight_suit == "named" else "its own suit comes next"
    lines = [f"Match the top card's suit or rank. An eight always fits, and {eight}."]
    if rules.sets:
        lines.append("Cards of one rank may go down together, if one of them fits.")
    if rules.last_card_call:
        lines.append('Call "last card" as you go down to one, or draw a card on your next turn.')
    return lines


def _describe_drawing(rules: Settings) -> list[str]:
    if rules.must_play:
        condition, amount = "Draw only when nothing fits", ", as many cards as it takes."
        next_move = "play the last one if it fits, or else pass"
    else:
        condition, amount = "You may draw even if a card fits", ", as many as you like."
        next_move = "you may play the last one if it fits, or pass"
    if rules.draw_limit:
        amount = f": at most {format_count(rules.draw_limit, 'card')} a turn. Then {next_move}."
    empty_stock = {
        "play_on": "play goes on, and who cannot play passes",
        "reshuffle": "the pile is shuffled into it, all but the top card",
        "reshuffle_all": "the whole pile is shuffled into it, and a new card is turned",
    }[rules.empty_stock]
    return [condition + amount, f"When the stock runs out, {empty_stock}."]


def _describe_special_cards(rules: Settings) -> list[str]:
    lines = []
    if rules.skip:
        lines.append(f"{pluralize_rank(rules.skip).capitalize()} skip the next player.")
    if rules.reverse:
        lines.append(f"{pluralize_rank(rules.reverse).capitalize()} reverse the direction.")
    if rules.draw_two != "off":
        stacking = ", unless they add a two and pass it all on" if rules.draw_two == "stack" else ""
        lines.append(f"Twos make the next player draw two{stacking}.")
    if rules.queen_of_spades:
        lines.append("The queen of spades makes the next player draw five.")
    return lines


def _describe_scoring(rules: Settings) -> list[str]:
    values = {
        "standard": "Eights count 50, J, Q and K 10, aces 1 and the rest their number.",
        "simple": "Eights count 50, J, Q, K and aces 10 and the rest 5.",
    }[rules.values]
    scoring = {
        "winner": "Who goes out scores the cards left in the other hands.",
        "penalty": "When someone goes out, everyone adds the cards left in their own hand.",
    }[rules.scoring]
    tie = "all who tie win" if rules.blocked_tie == "each" else "a tie has no winner"
    return [scoring, values, f"If nobody can play or draw, the lowest hand wins; {tie}."]
