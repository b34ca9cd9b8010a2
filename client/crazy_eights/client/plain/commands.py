"""Parses and executes the commands and moves that a player types in a session."""

import re
from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from crazy_eights.client.connect import TableSetup
from crazy_eights.client.forms import parse_table_name
from crazy_eights.client.help_text import LEVEL_DESCRIPTIONS
from crazy_eights.client.plain import forms, output
from crazy_eights.client.plain.console import QUIT_COMMANDS, parse_choice, parse_number
from crazy_eights.client.plain.context import PromptContext
from crazy_eights.client.plain.replay import run_replay_loop
from crazy_eights.client.rule_labels import format_table_rules
from crazy_eights.engine.cards import RANK_NAMES, RANKS, SUIT_NAMES
from crazy_eights.engine.moves import DRAW, PASS, Move
from crazy_eights.engine.rules import Rules
from crazy_eights.engine.validation import resolve_move
from crazy_eights.engine.view import Turn
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import IllegalMoveError, UserError
from crazy_eights.util.text import format_count, format_list

_MOVE_HELP_LINES = (
    "To move, type a number from the list, draw, pass, or a card: 7H or seven of hearts.",
    "An eight names a suit, as in 8C:H. A set is QC+QS, with the last card on top.",
    'An exclamation mark calls "last card", as in 7H!',
)
_MOVE_KEYWORDS = {"d": DRAW, "p": PASS, DRAW: DRAW, PASS: PASS}
_CARD_PATTERN = f"[{RANKS}][CDHS]"
# The notation for each word of a dictated move. Filler words have none.
_NOTATION = {name: rank for rank, name in RANK_NAMES.items()} | {"last": "!"}
_NOTATION |= {word: suit for suit, name in SUIT_NAMES.items() for word in (name, name[:-1])}
_NOTATION |= dict.fromkeys(("play", "the", "of", "and", "naming", "calling", "card"), "")

type _Handler = Callable[[CommandInterpreter, str], Awaitable[None]]


class Condition(NamedTuple):
    is_met: Callable[[PromptContext], object]
    error_message: str


class Command(NamedTuple):
    usage: str
    description: str
    precondition: Condition
    handler: _Handler  # Receives the rest of the line.


COMMANDS: dict[str, Command] = {}  # By name, in the order of `help`.
_ALIASES = {"?": "help", "h": "hint", "u": "undo", "n": "next", "l": "look", "hand": "look"}
_ALIASES |= {"chat": "say", "score": "scores", "rematch": "again"}
_ALIASES |= dict.fromkeys(QUIT_COMMANDS, "quit")

_ALWAYS = Condition(lambda _: True, "")
_IN_LOBBY = Condition(lambda ctx: ctx.state.phase == "lobby", "leave this table first")
_AT_TABLE = Condition(lambda ctx: ctx.state.table, "you are at no table")
_IN_GAME = Condition(lambda ctx: ctx.state.view or ctx.state.result, "no game has begun")
_HAS_TURN = Condition(lambda ctx: ctx.state.turn, "it is not your turn")
_CAN_CONTINUE = Condition(lambda ctx: ctx.can_continue, "nothing is waiting for you to go on")
_GAME_OVER = Condition(lambda ctx: ctx.state.game_end, "the game is not over")
_HAS_REPLAY = Condition(lambda ctx: ctx.controller.last_replay, "no game has ended yet")
_CAN_CHAT = Condition(lambda ctx: ctx.controller.can_chat, "nobody else is here")
_CAN_HINT = Condition(
    lambda ctx: ctx.state.can_hint, "hints come on your turn, at a table that allows them"
)
_CAN_UNDO = Condition(
    lambda ctx: ctx.state.can_undo,
    "you can take back a card only against house players, and before anyone has moved. "
    "Type pause, and they will wait after each of your turns",
)
_CAN_PAUSE = Condition(
    lambda ctx: ctx.state.is_solo and ctx.state.phase == "playing", "only house players can wait"
)
_CAN_REVIEW = Condition(
    lambda ctx: ctx.state.score_sheet and ctx.state.formatter.seat is not None,
    "a review comes after a hand that you have played",
)
_CAN_SIT = Condition(
    lambda ctx: ctx.state.table and ctx.state.seat is None and not ctx.state.is_playing,
    "a watcher can sit down between games",
)
_CAN_MANAGE = Condition(
    lambda ctx: ctx.state.can_manage, "only the table's owner can do that, between games"
)


def _add_command(
    usage: str, description: str, precondition: Condition = _ALWAYS
) -> Callable[[_Handler], _Handler]:
    """Return a decorator that adds a handler to COMMANDS, under the first word of `usage`."""

    def add_handler(handler: _Handler) -> _Handler:
        COMMANDS[usage.split()[0]] = Command(usage, description, precondition, handler)
        return handler

    return add_handler


class CommandInterpreter:
    def __init__(self, context: PromptContext) -> None:
        self._context, self._console, self._session = context, context.console, context.session
        self._state, self._controller = context.state, context.controller

    async def execute_command(self, line: str) -> None:
        """Execute a command or a move. Raises UserError if it is invalid or does not apply."""
        context, is_number = self._context, line.removesuffix(".").isdecimal()
        name, _, argument = (line or ("next" if context.can_continue else "look")).partition(" ")
        if is_number and self._state.phase == "game_over":
            name = context.game_over_menu[parse_number(line, len(context.game_over_menu)) - 1]
        elif is_number and self._state.phase == "lobby":
            name, argument = "join", line
        name = _ALIASES.get(name.lower(), name.lower())
        if command := COMMANDS.get(name):
            if not command.precondition.is_met(context):
                raise UserError(command.precondition.error_message)
            await command.handler(self, argument)
        elif is_number or _normalize_move(line):
            await self._handle_move(line)
        else:
            raise UserError(f"{line[:40]!r} is not {self._describe_expected_input(name)}")

    def _get_available_commands(self) -> dict[str, Command]:
        context = self._context
        return {name: item for name, item in COMMANDS.items() if item.precondition.is_met(context)}

    def _describe_expected_input(self, unknown_name: str) -> str:
        names, expected, advice = [*self._get_available_commands()], "a command", "Type help"
        if self._state.turn:
            names, expected = [*names, DRAW, PASS], "a move or a command"
            advice = "Type a number from the list, a card such as 7H, or help"
        matches = get_close_matches(unknown_name, names, n=1, cutoff=0.7)
        return f"{expected}. Did you mean {matches[0]}?" if matches else f"{expected}. {advice}"

    async def _handle_move(self, text: str) -> None:
        session, state, view = self._session, self._state, self._state.view
        if not (state.turn and state.table):
            message = "it is not your turn" if session.is_connected else "the connection is down"
            raise UserError(message)
        session.send_move(parse_move(text, state.turn, state.table.rules))
        # Wait for the move to be applied, because the next line may be `undo`.
        await session.wait_for_effect(lambda: state.view is not view or state.result)

    @_add_command("help", "list what you can type now")
    async def _handle_help(self, _: str) -> None:
        if self._state.phase == "playing" and self._state.seat is not None:
            self._console.print_lines(*_MOVE_HELP_LINES)
        for command in self._get_available_commands().values():
            self._console.print_lines(f"{command.usage}: {command.description}.")

    @_add_command("look", "hear the position, the seats or the lobby again")
    async def _handle_look(self, _: str) -> None:
        self._console.print_lines(*self._context.format_status())

    @_add_command("moves", "list all your moves", _HAS_TURN)
    async def _handle_moves(self, _: str) -> None:
        turn, formatter = self._state.turn, self._state.formatter
        assert turn
        self._console.print_lines(*output.format_moves(turn, formatter, len(turn.legal)))

    @_add_command("hint", "hear a good move, and why", _CAN_HINT)
    async def _handle_hint(self, _: str) -> None:
        turn = self._state.turn
        assert turn
        hint = await self._session.send_request(requests.HintRequest(turn.turn), replies.HintReply)
        text = self._state.formatter.format_hint(hint)
        if hint.move in turn.legal:
            text += f" That is number {turn.legal.index(hint.move) + 1}."
        self._console.print_lines(text)

    @_add_command("undo", "take back the card that you just played", _CAN_UNDO)
    async def _handle_undo(self, _: str) -> None:
        await self._session.send_request(requests.UndoRequest(), replies.TurnReply)

    @_add_command(
        "pause", "have the house players wait after each of your turns, or no longer", _CAN_PAUSE
    )
    async def _handle_pause(self, _: str) -> None:
        should_pause = self._context.should_pause = not self._context.should_pause
        self._controller.set_hold(should_pause)
        pause_text = "The house players wait after each of your turns, until you type pause again."
        self._console.print_lines(pause_text if should_pause else "The house players go on.")

    @_add_command("next", "go on to the next hand, or after a pause", _CAN_CONTINUE)
    async def _handle_next(self, _: str) -> None:
        self._controller.set_hold(False)
        if self._state.result:
            self._session.send_nowait(requests.ReadyRequest())

    @_add_command("review", "hear which of your moves in the last hand cost the most", _CAN_REVIEW)
    async def _handle_review(self, _: str) -> None:
        review = await self._session.send_request(requests.ReviewRequest(), replies.ReviewReply)
        self._console.print_lines(*self._state.formatter.format_review(review))

    @_add_command("log", "hear all of this hand's moves", _IN_GAME)
    async def _handle_log(self, _: str) -> None:
        self._console.print_lines(*self._state.formatter.format_log(self._state.log))

    @_add_command("scores", "hear the score sheet", _IN_GAME)
    async def _handle_scores(self, _: str) -> None:
        state = self._state
        self._console.print_lines(*output.format_score_sheet(state.score_sheet, state.formatter))

    @_add_command("players", "hear who is at the table", _AT_TABLE)
    async def _handle_players(self, _: str) -> None:
        assert self._state.table
        self._console.print_lines(*output.format_seats(self._state.table))

    @_add_command("rules", "hear this table's rules", _AT_TABLE)
    async def _handle_rules(self, _: str) -> None:
        table = self._state.table
        assert table
        self._console.print_lines(*output.format_rule_sheet(format_table_rules(table), table.rules))

    @_add_command("guide", "hear how to play, and how to play well")
    async def _handle_guide(self, _: str) -> None:
        self._console.print_lines(*output.format_guide())

    @_add_command("say WORDS", "chat; without words, hear the chat so far", _CAN_CHAT)
    async def _handle_say(self, text: str) -> None:
        if len(text) > (max_length := requests.MAX_CHAT_LENGTH):
            raise UserError(f"that is {len(text):,} characters, and a message holds {max_length}")
        if text:
            await self._session.send_request(requests.ChatRequest(text), replies.ChatReply)
        elif messages := [item for item in self._state.chat if isinstance(item, replies.ChatReply)]:
            self._console.print_lines(*map(output.format_chat, messages))
        else:
            self._console.print_lines("Nobody has said anything.")

    @_add_command("start [NUMBER]", "deal now, or as soon as that many players sit", _CAN_MANAGE)
    async def _handle_start(self, text: str) -> None:
        assert self._state.table
        count = parse_number(text, len(self._state.table.players)) if text else None
        self._context.auto_start_count = count
        if count:
            self._console.print_lines(f"The game starts with {format_count(count, 'player')}.")
        else:
            await self._session.send_request(requests.StartRequest(), replies.GameStartReply)

    @_add_command(
        "add [LEVEL]", f"seat a house player: {format_list(LEVEL_DESCRIPTIONS, 'or')}", _CAN_MANAGE
    )
    async def _handle_add(self, text: str) -> None:
        level = text.lower()[: requests.MAX_NAME_LENGTH] or self._controller.preferences.level
        await self._session.send_request(requests.AddHouseRequest(level), replies.TableReply)

    @_add_command("remove NAME", "free someone's seat, by their name or its number", _CAN_MANAGE)
    async def _handle_remove(self, text: str) -> None:
        assert self._state.table
        if not text:
            raise UserError("say whom to remove, by name or by seat number")
        players = self._state.table.players
        seat = parse_choice(text, [player.name if player else "" for player in players])
        if not players[seat]:
            raise UserError(f"seat {seat + 1} is empty")
        await self._session.send_request(requests.RemoveRequest(seat), replies.TableReply)

    @_add_command("sit", "take a free seat", _CAN_SIT)
    async def _handle_sit(self, _: str) -> None:
        await self._session.send_request(requests.SitRequest(), replies.TableReply)
        self._state.dismiss_game()

    @_add_command("again", "go on to another game", _GAME_OVER)
    async def _handle_again(self, _: str) -> None:
        self._controller.start_rematch()
        await self._session.wait_for_effect(lambda: not self._state.game_end)
        if self._state.table and not self._session.is_local:
            self._console.print_lines(*output.format_seats(self._state.table))

    @_add_command(
        "replay", "step through the game that has ended, with all hands open", _HAS_REPLAY
    )
    async def _handle_replay(self, _: str) -> None:
        await run_replay_loop(self._console, self._controller.open_replay())

    @_add_command("save [FILE]", "save the game that has ended", _HAS_REPLAY)
    async def _handle_save(self, text: str) -> None:
        shell_command = self._controller.save_replay(Path(text.strip("\"'")) if text else None)
        self._console.print_lines(f"Saved. To see it again: {shell_command}")

    @_add_command("join TABLE", "sit at a table, by its number or name", _IN_LOBBY)
    async def _handle_join(self, text: str) -> None:
        await self._enter_table(text, requests.JoinRequest)

    @_add_command("watch TABLE", "watch a table", _IN_LOBBY)
    async def _handle_watch(self, text: str) -> None:
        await self._enter_table(text, requests.WatchRequest)

    async def _enter_table(self, text: str, request_type: Callable[..., requests.Request]) -> None:
        if not text:
            raise UserError("say which table, by its number or its name")
        table_list = self._context.table_list
        name = table_list.parse_key(text) if text.isdecimal() else parse_table_name(text)
        tables = self._state.tables or []
        is_locked = name.casefold() in (item.table.casefold() for item in tables if item.password)
        password = await self._console.prompt_password() if is_locked else None
        await self._session.send_request(request_type(name, password), replies.TableReply)

    @_add_command("create", "open a new table", _IN_LOBBY)
    async def _handle_create(self, _: str) -> None:
        default_setup = TableSetup.from_preferences(self._controller.preferences)
        if setup := await forms.edit_table_setup(self._console, default_setup):
            await self._session.send_request(setup.build_request(), replies.TableReply)

    @_add_command("settings", "change the pace, the order of your hand and more")
    async def _handle_settings(self, _: str) -> None:
        controller = self._controller
        await forms.edit_settings(self._console, controller.preferences, controller.set_preference)

    @_add_command("leave", "give up your place at this table, for good", _AT_TABLE)
    async def _handle_leave(self, _: str) -> None:
        is_in_game = self._state.is_playing and self._state.seat is not None
        question = "Give up this game? You cannot come back."
        if not is_in_game or await self._console.prompt_yes_no(question):
            await self._session.send_request(requests.LeaveRequest(), replies.LeftReply)
            self._context.should_exit = self._session.is_local

    @_add_command("quit", "stop for now; a game under way can be taken up again")
    async def _handle_quit(self, _: str) -> None:
        console = self._console
        warning = self._controller.get_quit_warning() if console.is_interactive else None
        self._context.should_exit = not warning or await console.prompt_yes_no(f"{warning} Quit?")


def parse_move(text: str, turn: Turn, rules: Rules) -> Move:
    """Return the legal move for a number, `8C:H` or "eight of clubs naming hearts".

    Raises UserError if `text` denotes no legal move.
    """
    if text.removesuffix(".").isdecimal():
        return turn.legal[parse_number(text, len(turn.legal)) - 1]
    try:
        return resolve_move(_normalize_move(text) or text, turn.legal, turn.view, rules)
    except IllegalMoveError as error:
        raise UserError(str(error)) from None


def _normalize_move(text: str) -> str | None:
    """Return `text` in wire notation, or None if it does not have the form of a move."""
    if keyword := _MOVE_KEYWORDS.get(text.lower().removesuffix("!")):
        return keyword
    words = re.findall(r"10|\w+|!", text.lower())
    notation = "".join(_NOTATION.get(word, word) for word in words).upper().replace("10", "T")
    if not (match := re.fullmatch(f"((?:{_CARD_PATTERN})+)([A-Z])?(!?)", notation)):
        return None
    cards, named_suit, call = match.groups()
    play = "+".join(re.findall(_CARD_PATTERN, cards))
    return f"{play}:{named_suit}{call}" if named_suit else play + call
