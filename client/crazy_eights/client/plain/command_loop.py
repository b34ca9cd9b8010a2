"""The main loop of a session: print updates, wait for a line or a change, and execute the line."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from types import FrameType

from crazy_eights.client.connect import SessionContext
from crazy_eights.client.plain.commands import CommandInterpreter
from crazy_eights.client.plain.console import Console, use_interrupt_handler
from crazy_eights.client.plain.context import PromptContext
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import RequestRejectedError, UserError
from crazy_eights.util.text import format_sentence

_RECONNECT_TIMEOUT_SECONDS = 600  # Only for a script: a human can quit.


async def run_command_loop(
    console: Console, session_context: SessionContext, preferences: Preferences
) -> None:
    """Open a session, and run until the player quits or the server sends a final `bye`."""
    async with session_context as session:
        console.print_lines("Crazy Eights. Type help at any time.")
        context = PromptContext(console, session, preferences)
        with use_interrupt_handler(_create_interrupt_handler(context)):
            try:
                await _process_input(context)
            finally:
                advice = context.controller.get_resume_advice()
                console.print_lines(*context.reply_formatter.pop_lines(), *advice)


async def _process_input(context: PromptContext) -> None:
    console, session, changed = context.console, context.session, asyncio.Event()
    deadline: float | None = None  # For reconnecting.
    session.listeners.append(lambda _: changed.set())
    while not context.should_exit:
        with suppress(UserError):  # The ReplyFormatter reports rejections and disconnections.
            await _send_automatic_requests(context)
        changed.clear()
        context.print_updates()
        if session.close_error:
            if not session.protocol.close_message:
                raise session.close_error
            console.print_lines(format_sentence(session.protocol.close_message.reason))
            return
        if session.is_connected or console.is_interactive:
            deadline = None
        elif monotonic() > (deadline := deadline or monotonic() + _RECONNECT_TIMEOUT_SECONDS):
            raise UserError(f"gave up on {session.address}: {session.connection_error}")
        if not (console.is_interactive or context.is_input_expected):
            await changed.wait()
        elif (line := await console.read_line_until(changed)) is not None:
            await _handle_line(context, line)


async def _send_automatic_requests(context: PromptContext) -> None:
    """Send the requests that need no input from the player."""
    session, state, is_script = context.session, context.state, not context.console.is_interactive
    player_count = sum(map(bool, state.table.players)) if state.table else 0
    if state.turn or state.result:
        context.controller.set_hold(context.should_pause and bool(state.turn))
    if state.phase == "lobby" and state.tables is None:
        await session.send_request(requests.ListRequest(follow=True), replies.TablesReply)
    elif is_script and state.seat in state.unready_seats:
        session.send_nowait(requests.ReadyRequest())
    elif is_script and state.is_away:
        context.controller.record_input()
        await session.wait_for_effect(lambda: not state.is_away)
    elif context.auto_start_count and player_count >= context.auto_start_count:
        context.auto_start_count = None
        await session.send_request(requests.StartRequest(), replies.GameStartReply)


async def _handle_line(context: PromptContext, line: str) -> None:
    """Execute `line`, and repeat the prompt if it still applies."""
    context.controller.record_input()
    previous_prompt_key = context.prompt_key
    # The ReplyFormatter reports a rejected request.
    with context.console.report_errors(), suppress(RequestRejectedError):
        await CommandInterpreter(context).execute_command(line)
    context.console.print_lines(*context.reply_formatter.pop_lines())
    if context.prompt_key == previous_prompt_key and not context.should_exit:
        context.console.print_lines(*context.format_prompt())


def _create_interrupt_handler(context: PromptContext) -> Callable[[int, FrameType | None], None]:
    """Return a SIGINT handler that quits, except that a host who has guests is warned once."""
    previous_handler, loop = signal.getsignal(signal.SIGINT), asyncio.get_running_loop()
    should_warn = context.console.is_interactive

    def handle_interrupt(signal_number: int, frame: FrameType | None) -> None:
        nonlocal should_warn
        if should_warn and (warning := context.controller.get_quit_warning()):
            should_warn = False
            line = f"{warning} Press Ctrl-C again to quit."
            loop.call_soon_threadsafe(context.console.print_lines, "", line)
        elif callable(previous_handler):
            previous_handler(signal_number, frame)

    return handle_interrupt
