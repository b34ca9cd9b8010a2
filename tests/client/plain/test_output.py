import pytest

from crazy_eights.client.plain.output import ReplyFormatter, format_moves, format_position
from crazy_eights.engine.view import Deal, Draw, Play, Turn, View
from crazy_eights.protocol import replies
from tests.support.games import build_replay, build_table_reply
from tests.support.offline_session import OfflineSession

DEAL = Deal(0, "7H", ("2C", "3C"))


def build_update(*events, to_move=1, drawn=0, top="7H", suit="H", debt=0):
    view = View(0, ["2C", "3C"], top, suit, to_move, 1, debt, drawn, [2, 5], 20, [0, 0], 0)
    return replies.UpdateReply(view, [*events])


class FormattedSession(OfflineSession):
    def __init__(self):
        super().__init__()
        self._reply_formatter = ReplyFormatter(self)

    def format_replies(self, *messages):
        """Receive `messages`, and return the lines that they produce."""
        self.receive_replies(*messages)
        return self._reply_formatter.pop_lines()


@pytest.fixture
def session():
    """A session just after the deal of a game against one house player."""
    session, game_start = FormattedSession(), replies.GameStartReply(1, "0" * 64)
    session.format_replies(build_table_reply(None, "steady"), game_start, build_update(DEAL))
    return session


def test_reply_formatter_with_consecutive_draws_gives_one_line(session):
    draws = [build_update(Draw(1, 1), drawn=count) for count in range(1, 13)]
    assert session.format_replies(*draws) == []
    assert session.format_replies(build_update(Play(1, "8C:D"), to_move=0)) == [
        "Bo draws 12 cards.",
        "Bo plays the eight of clubs, naming diamonds.",
    ]


def test_reply_formatter_after_reconnection_reports_only_new_events(session):
    session.format_replies(build_update(Play(1, "2H"), to_move=0))
    resent = build_table_reply(None, "steady"), build_update(DEAL, Play(1, "2H"), Play(0, "3H"))
    assert session.format_replies(*resent) == ["You play the three of hearts."]


def test_reply_formatter_in_waiting_room_reports_watcher_once(session):
    table = build_table_reply(None, None, playing=False)
    table.players.append(None)
    table.watchers = 1
    assert session.format_replies(table)[-1] == "You have 1 watcher, who may still sit down."
    assert session.format_replies(table) == []


def test_reply_formatter_with_control_characters_gives_printable_lines(session):
    unsafe_text, table = "\x1b[2J\x9b\r\n\u202e", build_table_reply(None, None)
    table.players[1].name = table.table = f"Eve{unsafe_text}"
    replay = build_replay(hands=1)
    replay.players[0].name = f"Eve{unsafe_text}"
    session.format_replies(replies.ReplayReply(replay))
    assert session.state.replay.players[0].name == "Eve[2J"
    lines = session.format_replies(
        table,
        replies.ChatReply(f"Eve{unsafe_text}", 1, unsafe_text),
        replies.NoticeReply(unsafe_text),
        replies.ErrorReply("not_allowed", unsafe_text),
        replies.LeftReply("attic", unsafe_text),
    )
    assert "Eve[2J says: [2J" in lines
    assert all(line.isprintable() for line in lines)


def test_format_position_with_named_suit_and_debt_includes_both(session):
    view = build_update(top="8C", suit="H", debt=4, to_move=0).view
    assert format_position(view, session.state.formatter, by_rank=False) == [
        "Bo has 5 cards. The stock has 20.",
        "The top card is the eight of clubs, and the suit to follow is hearts.",
        "You hold 2 cards: the two and three of clubs.",
        "You owe 4 cards.",
    ]


def test_format_moves_over_limit_omits_plays_and_keeps_numbers(session):
    turn = Turn(["2C"] * 50 + ["draw"], session.state.view, [])
    assert format_moves(turn, session.state.formatter)[-3:] == [
        "20. 2C, the two of clubs",
        "51. draw",
        "Type moves to list 30 more plays.",
    ]
