"""Formats replies, positions and tables as sentences that suit a screen reader."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from time import monotonic

from crazy_eights.client.formatting import GameFormatter, format_player, sort_cards
from crazy_eights.client.help_text import HOW_TO_PLAY, build_rule_sheet, describe_goal
from crazy_eights.client.rule_labels import format_table_rules
from crazy_eights.client.session import Session
from crazy_eights.engine.cards import EIGHT, RANK_NAMES, SUIT_NAMES, Card, format_card_name
from crazy_eights.engine.moves import DRAW, PASS
from crazy_eights.engine.rules import Settings
from crazy_eights.engine.scoring import HandResult
from crazy_eights.engine.view import Draw, Event, Play, Turn, Undo, View
from crazy_eights.protocol import replies
from crazy_eights.util.text import format_count, format_list, format_sentence

MAX_LISTED_PLAYS = 20  # Sets from two decks can make hundreds.


class ReplyFormatter:
    """Listens to a session, and buffers the text of its replies until the console is free."""

    def __init__(self, session: Session) -> None:
        """Start with the text of the state that `session` already has."""
        self._session, self._state = session, session.state
        self._lines: list[str] = []
        self._previous_table: replies.TableReply | None = None
        self._previous_seat_to_move: int | None = None
        self._previous_connection_error: str | None = None
        self._reported_events: list[Event] = []  # A prefix of the current hand's log.
        for reply in (*self._state.chat, self._state.table):
            self._on_change(reply)
        if view := self._state.view:
            if any(view.scores):
                self._lines.append(format_totals(view.scores, self._state.formatter))
            self._report_update(view)
        self._on_change(self._state.result)
        self._on_change(self._state.game_end)
        session.listeners.append(self._on_change)

    def pop_lines(self) -> list[str]:
        lines, self._lines = self._lines, []
        return lines

    def _on_change(self, reply: replies.Reply | None) -> None:
        state = self._state
        self._report_connection_change()
        match reply:
            case replies.TurnReply() | replies.UpdateReply():
                for event in reply.events:
                    if isinstance(event, Undo):
                        self._lines.append(state.formatter.format_event(event))
                        del self._reported_events[-1:]
                self._report_update(reply.view)
            case replies.HandEndReply():
                self._report_events(len(state.log))
                self._reported_events, self._previous_seat_to_move = [], None
                self._lines += format_hand_result(reply, state.formatter)
            case replies.GameEndReply():
                self._lines.append(state.formatter.format_game_outcome(reply.winners))
                self._lines += [state.fairness.text] if state.fairness else []
            case replies.TableReply():
                self._report_table(reply)
            case replies.LeftReply():
                self._previous_table, self._reported_events = None, []
                self._lines.append(format_sentence(reply.reason))
            case replies.ChatReply():
                self._lines.append(format_chat(reply, state.seat))
            case replies.NoticeReply():
                self._lines.append(reply.text)
            case replies.ErrorReply(code="timeout"):
                self._lines.append("Your time ran out, and the turn was played for you.")
            case replies.ErrorReply():
                self._lines.append(format_sentence(reply.message))

    def _report_connection_change(self) -> None:
        error = self._session.connection_error
        if error and not self._previous_connection_error:
            self._lines.append(f"{format_sentence(error)} Trying to connect again.")
        elif self._previous_connection_error and self._session.is_connected and not error:
            self._lines.append("Connected again.")
        self._previous_connection_error = error

    def _report_update(self, view: View) -> None:
        log, table, formatter = self._state.log, self._state.table, self._state.formatter
        # An opponent's consecutive draws are deferred until the last, to make one sentence.
        end = len(log)
        while view.drawn and log[end - 1 : end] == [Draw(view.to_move, 1)]:
            end -= 1
        event = log[end - 1] if end > len(self._reported_events) else None
        self._report_events(end)
        if isinstance(event, Play) and view.counts[event.seat] == 1 and event.seat != view.seat:
            self._lines.append(f"{formatter.get_name(event.seat)} has one card left.")
        player = table.players[view.to_move] if table else None
        is_active_human = player and not player.house and not player.away
        if is_active_human and view.to_move not in (view.seat, self._previous_seat_to_move):
            time_left = format_time_left(", who has {}", self._state.deadline)
            self._lines.append(f"Waiting for {formatter.get_name(view.to_move)}{time_left}.")
        self._previous_seat_to_move = view.to_move

    def _report_events(self, end: int) -> None:
        """Report the log's unreported events before index `end`."""
        state, reported = self._state, self._reported_events
        if state.log[: len(reported)] != reported:  # A hand ended during a disconnection.
            reported.clear()
        events = state.log[len(reported) : end]
        if events and not reported:
            self._lines += ["", f"Hand {state.hand_number}."]
        self._lines += state.formatter.format_log(events)
        reported += events

    def _report_table(self, table: replies.TableReply) -> None:
        previous, self._previous_table = self._previous_table, table
        rules = f"The rules are {format_table_rules(table)}."
        if not previous or previous.table != table.table:
            self._reported_events = []
            if not self._session.is_local:
                role = "watching" if table.seat is None else "at"
                self._lines.append(f"You are {role} {table.table}.")
            if not table.playing:
                self._lines += [rules, *format_seats(table)]
        if table.playing and not (previous and previous.playing):
            players = format_list(
                "you" if seat == table.seat else format_player(player)
                for seat, player in enumerate(table.players)
                if player
            )
            self._lines += [f"The players are {players}.", f"{rules} {describe_goal(table.rules)}"]
        elif previous and previous.table == table.table:
            self._lines += _format_table_changes(previous, table)


def _format_table_changes(previous: replies.TableReply, table: replies.TableReply) -> Iterator[str]:
    old_players = {player.name: player for player in previous.players if player}
    new_players = {player.name: player for player in table.players if player}
    yield from (f"{name} leaves." for name in old_players if name not in new_players)
    for name, player in new_players.items():
        old_player = old_players.get(name)
        if table.seat is not None and player is table.players[table.seat]:
            if not old_player:
                yield "You sit down."
            elif player.away and not old_player.away:
                yield "You are marked as away, and played for. Press Enter to come back."
        elif not old_player:
            yield f"{format_player(player)} {'takes over' if table.playing else 'sits down'}."
        elif player.house != old_player.house:
            yield f"{name} leaves, and a house player takes over."
        elif player.connected != old_player.connected:
            yield f"{name} {'is back' if player.connected else 'has lost the connection'}."
        elif player.away != old_player.away:
            yield f"{name} is {'away' if player.away else 'back'}."
    if table.watchers > previous.watchers:
        yield _format_watchers(table)


def format_chat(chat: replies.ChatReply, own_seat: int | None = None) -> str:
    if chat.seat is None:
        return f"{chat.name}, watching, says: {chat.text}"
    return f"You say: {chat.text}" if chat.seat == own_seat else f"{chat.name} says: {chat.text}"


def format_hand(cards: Sequence[Card], by_rank: bool = False) -> str:
    """Return, for example, "the two and king of clubs; the eight of hearts"."""
    cards = sort_cards(cards, by_rank)
    if by_rank:
        return format_list(f"the {format_card_name(card)}" for card in cards)
    groups = [
        f"the {format_list(RANK_NAMES[card[0]] for card in group)} of {SUIT_NAMES[suit]}"
        for (_, suit), group in groupby(cards, lambda card: (card[0] == EIGHT, card[1]))
    ]
    return "; ".join(groups) or "nothing"


def format_pile(view: View) -> str:
    suit = f"the suit to follow is {SUIT_NAMES[view.suit]}" if view.suit else "any card fits"
    return f"The top card is the {format_card_name(view.top)}, and {suit}."


def format_position(view: View, formatter: GameFormatter, by_rank: bool) -> list[str]:
    """Return the opponents' card counts in playing order, the stock, the pile and the hand."""
    seat_count, first_seat = len(view.counts), view.to_move if view.seat is None else view.seat
    seats = [(first_seat + i * view.direction) % seat_count for i in range(seat_count)]
    counts = [
        f"{formatter.format_clause([seat], 'have')} {format_count(view.counts[seat], 'card')}"
        for seat in seats
        if seat != view.seat
    ]
    prefix = "In playing order, " if len(counts) > 1 else ""
    stock = f"The stock has {view.stock}." if view.stock else "The stock is empty."
    lines = [f"{prefix}{format_list(counts)}. {stock}", format_pile(view)]
    if view.seat is not None:
        card_count = format_count(len(view.hand), "card")
        lines.append(f"You hold {card_count}: {format_hand(view.hand, by_rank)}.")
    return lines + format_debt(view, formatter)


def format_debt(view: View, formatter: GameFormatter) -> list[str]:
    line = f"{formatter.format_clause([view.to_move], 'owe')} {format_count(view.debt, 'card')}."
    return [line] if view.debt else []


def format_moves(turn: Turn, formatter: GameFormatter, limit: int = MAX_LISTED_PLAYS) -> list[str]:
    """List `draw`, `pass` and the first `limit` plays, numbered by position in `turn.legal`."""
    lines = []
    for number, move in enumerate(turn.legal, 1):
        if move == DRAW and turn.view.debt:
            lines.append(f"{number}. {move} {format_count(turn.view.debt, 'card')}")
        elif move in (DRAW, PASS):
            lines.append(f"{number}. {move}")
        elif number <= limit:
            lines.append(f"{number}. {move}, {formatter.format_play(move)}")
    if omitted_count := len(turn.legal) - len(lines):
        lines.append(f"Type moves to list {format_count(omitted_count, 'more play')}.")
    return lines


def format_hand_result(result: HandResult, formatter: GameFormatter) -> list[str]:
    lines = [formatter.format_hand_outcome(result)]
    for seat, cards in enumerate(result.hands):
        if cards:
            subject = formatter.format_clause([seat], "hold")
            hand_value = formatter.format_hand_value(sort_cards(cards))
            lines.append(f"{subject} {format_hand(cards)}, worth {hand_value}.")
    return [*lines, *formatter.format_points(result), format_totals(result.scores, formatter)]


def format_totals(scores: Sequence[int], formatter: GameFormatter) -> str:
    return f"The scores are: {formatter.format_scores(scores)}."


def format_score_sheet(sheet: Sequence[Sequence[int]], formatter: GameFormatter) -> list[str]:
    lines = [f"After hand {i}: {formatter.format_scores(row)}." for i, row in enumerate(sheet, 1)]
    return [*(lines or ["No hand has been scored yet."]), describe_goal(formatter.rules)]


def format_rule_sheet(label: str, settings: Settings) -> list[str]:
    paragraphs = [f"{heading}: {paragraph}" for heading, paragraph in build_rule_sheet(settings)]
    return [f"The rules are {label}.", *paragraphs]


def format_guide() -> list[str]:
    return [f"{heading}. {paragraph}" for heading, paragraph in HOW_TO_PLAY]


def format_seats(table: replies.TableReply) -> Iterator[str]:
    for seat, player in enumerate(table.players):
        if player:
            marker = ", which is you" if seat == table.seat else ""
            role = ", who starts the game" if seat == table.owner and not table.playing else ""
            yield f"Seat {seat + 1}: {format_player(player)}{marker}{role}."
    if not table.playing:
        yield f"The table has {_format_free_seats(table)}."
    if table.watchers > 0:
        yield _format_watchers(table)


def format_table_summary(table: replies.TableSummary) -> str:
    players = format_list(format_player(player) for player in table.players if player) or "nobody"
    status = "Playing now" if table.playing else f"Waiting, with {_format_free_seats(table)}"
    summary = f"{table.table}: {players}. The rules are {format_table_rules(table)}. {status}."
    return f"{summary} It has a password." if table.password else summary


def format_time_left(template: str, deadline: float | None) -> str:
    """Return `template` with the time until `deadline` filled in, or "" if there is no clock."""
    if deadline is None:
        return ""
    return template.format(format_count(max(0, round(deadline - monotonic())), "second"))


def _format_watchers(table: replies.TableReply) -> str:
    note = ", who may still sit down" if None in table.players else ""
    return f"You have {format_count(table.watchers, 'watcher')}{note}."


def _format_free_seats(table: replies.TableReply | replies.TableSummary) -> str:
    free_count = table.players.count(None)
    return format_count(free_count, "free seat") if free_count else "no free seat"
