"""The panes before a game: a server's list of tables, and a table's waiting room."""

from collections.abc import Callable
from functools import partial

from crazy_eights.client.connect import TableSetup, is_joinable
from crazy_eights.client.controller import SessionController
from crazy_eights.client.formatting import format_player
from crazy_eights.client.forms import MAX_PASSWORD_LENGTH, parse_password
from crazy_eights.client.rule_labels import format_table_rules
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.page import AppContext, Binding, SessionWidget
from crazy_eights.client.tui.pages.forms import TableForm
from crazy_eights.client.tui.text import Line, truncate_name, truncate_text
from crazy_eights.client.tui.widgets.dialogs import InputDialog
from crazy_eights.client.tui.widgets.lists import ListItem, ListView, cycle_value
from crazy_eights.client.tui.widgets.table import render_table_panel
from crazy_eights.client.tui.widgets.text_panels import format_chat
from crazy_eights.engine.rules import MIN_SEATS
from crazy_eights.protocol import requests
from crazy_eights.protocol.replies import LEVELS, PlayerInfo, TableReply, TableSummary
from crazy_eights.util.text import format_count, format_list

_EntryHandler = Callable[[str, bool, str | None], None]  # A table's name, `watch` and a password.


def build_table_item(
    app: AppContext, table: TableSummary, on_enter: _EntryHandler, password: str | None = None
) -> ListItem:
    """Return an item that joins or watches `table`, after prompting for a missing `password`."""

    def enter_table(watch: bool) -> None:
        if table.password and not password:
            prompt = f"{table.table} has a password."
            prompt_password(app, prompt, partial(on_enter, table.table, watch))
        else:
            on_enter(table.table, watch, password)

    players, rules = [player for player in table.players if player], format_table_rules(table)
    can_join = is_joinable(table)
    status = "open" if can_join else "playing" if table.playing else "full"
    details = [truncate_name(player.name, 16) for player in players if not player.house][:1]
    details.append(f"{len(players)}/{len(table.players)} {status}")
    details += ["password", rules] if table.password else [rules]
    return ListItem(
        table.table,
        " · ".join(details),
        partial(enter_table, not can_join),
        "Join" if can_join else "Watch",
        description=f"{format_list(map(format_player, players))}. Rules: {rules}.",
        id=table.table,
        bindings=[Binding("w", partial(enter_table, True), "Watch", show=can_join)],
    )


def prompt_password(app: AppContext, prompt: str, on_submit: Callable[[str], object]) -> None:
    def submit_text(text: str) -> None:
        on_submit(parse_password(text))

    InputDialog(app, "Password", prompt, submit_text, "", MAX_PASSWORD_LENGTH, masked=True).open()


class LobbyPane(SessionWidget):
    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self._list_view, self._is_requested = ListView(self._get_items), False

    def update_state(self) -> None:
        if self.state.tables is not None:
            self._is_requested = False
        elif self.state.phase == "lobby" and self.session.is_connected and not self._is_requested:
            self._is_requested = True  # Set first, because sending calls this method again.
            self.session.send_nowait(requests.ListRequest(follow=True))

    def get_bindings(self) -> list[Binding]:
        return [*self._list_view.get_bindings(), Binding("n", self._create_table, "New table")]

    def _get_items(self) -> list[ListItem]:
        tables = self.state.tables or []
        items = [build_table_item(self.app, table, self._enter_table) for table in tables]
        description = "Open a table of your own." if items else "No table is open here yet."
        return [*items, ListItem("New table", "", self._create_table, description=description)]

    def _enter_table(self, name: str, watch: bool, password: str | None) -> None:
        request_type = requests.WatchRequest if watch else requests.JoinRequest
        self.session.send_nowait(request_type(name, password))

    def _create_table(self) -> None:
        setup, send = TableSetup.from_preferences(self.app.preferences), self.session.send_nowait
        TableForm(self.app, setup, lambda setup: send(setup.build_request())).open()

    def render(self, canvas: Canvas) -> None:
        self._list_view.render_form(canvas, self._list_view.wrap_description)


class WaitingRoomPane(SessionWidget):
    def __init__(self, app: AppContext, controller: SessionController) -> None:
        super().__init__(app, controller)
        self._list_view, self._level = ListView(self._get_items), app.preferences.level

    @property
    def _table(self) -> TableReply:
        assert self.state.table
        return self.state.table

    def _can_add_house(self) -> bool:
        return self.state.can_manage and None in self._table.players

    def get_bindings(self) -> list[Binding]:
        add = Binding("a", self._add_house, "Add house player", enabled=self._can_add_house())
        return [*self._list_view.get_bindings(), add]

    def _add_house(self) -> None:
        self.session.send_nowait(requests.AddHouseRequest(self._level))

    def _cycle_level(self, step: int) -> None:
        self._level = cycle_value(LEVELS, self._level, step)

    def _get_items(self) -> list[ListItem]:
        table, items = self._table, [self._build_status_item()]
        if self._can_add_house():
            item = ListItem("Add house player", self._level, self._add_house, "Add", id="add")
            items.append(item._replace(on_cycle=self._cycle_level))
        items += (self._build_item(i, player) for i, player in enumerate(table.players) if player)
        if table.watchers:
            note = "may still sit down" if None in table.players else ""
            items.append(ListItem(format_count(table.watchers, "watcher"), note))
        return items

    def _build_status_item(self) -> ListItem:
        table, send = self._table, self.session.send_nowait
        free_count, player_count = table.players.count(None), sum(map(bool, table.players))
        if table.playing:
            return ListItem("Dealing…")
        if self.state.can_manage:
            if player_count < MIN_SEATS:
                return ListItem("Waiting for a second player…")
            start = partial(send, requests.StartRequest())
            return ListItem("Start the game", format_count(player_count, "player"), start, "Start")
        if table.seat is None and free_count:
            return ListItem("Take a seat", "", partial(send, requests.SitRequest()), "Sit")
        if table.waiting_room and (owner := self.state.owner):
            return ListItem(f"Waiting for {owner.name} to start…")
        return ListItem(f"Waiting for {format_count(free_count, 'more player')}…")

    def _build_item(self, seat: int, player: PlayerInfo) -> ListItem:
        table = self._table
        tags = {"you": seat == table.seat, "owner": seat == table.owner}
        tags[f"house, {player.house}"] = bool(player.house)
        tags["offline"] = not player.house and not player.connected
        remove = partial(self.session.send_nowait, requests.RemoveRequest(seat))
        can_remove = self.state.can_manage and seat != table.seat
        number = sum(map(bool, table.players[: seat + 1]))  # `start` removes the empty seats.
        item = ListItem(f"{number}. {player.name}", ", ".join(filter(tags.get, tags)) or "ready")
        return item._replace(bindings=[Binding("x delete", remove, "Remove", enabled=can_remove)])

    def render(self, canvas: Canvas) -> None:
        rect = render_table_panel(canvas, 24)
        rect = rect.center_rect(70, rect.height).inset_by(0, int(rect.height > 16))
        heading = self._format_heading(rect.width)
        canvas.draw_lines(rect, heading, centered=True)
        rect = rect.slice_rows(len(heading) + int(rect.height > 14))
        padding = int(rect.height > 12)
        panel = rect.slice_rows(0, min(rect.height, len(self._get_items()) + 2 * padding))
        canvas.fill_rect(panel, "panel")
        self._list_view.render(canvas, panel.inset_by(1, padding))
        if (chat := rect.slice_rows(panel.height + 1)).height > 0:
            lines = format_chat([*self.state.chat][-chat.height :], chat.width)
            canvas.draw_lines(chat, lines[-chat.height :])

    def _format_heading(self, width: int) -> list[Line]:
        if not (commands := self.session.join_commands):
            free_seats = format_count(self._table.players.count(None), "free seat")
            return [[("Waiting room", "accent"), (f" · {free_seats}", "")]]
        return [
            [("Friends on your network type: ", ""), ("crazy-eights join", "accent")],
            [("or, if that finds nothing:", "muted")],
            *([(truncate_text(command, width), "strong")] for command in commands),
        ]
