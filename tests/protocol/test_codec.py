import json

import pytest

from crazy_eights.engine.cards import DECK
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.rules import build_settings
from crazy_eights.engine.view import Pass
from crazy_eights.protocol.codec import (
    DECODE_ERRORS,
    MAX_REPLY_BYTES,
    MAX_REQUEST_BYTES,
    LineBuffer,
    RequestError,
    decode_reply,
    decode_request,
    encode_message,
)
from crazy_eights.protocol.replies import TurnReply
from crazy_eights.protocol.requests import CreateRequest, HelloRequest, JoinRequest
from tests.support.positions import build_position, keep_order

STREAM = '{"a":"zoë"}\r\n\n \r\n{"b":"\u2028\x85"}\n{"c":\r3}\n{"unended"'.encode()
EXPECTED_LINES = ['{"a":"zoë"}'.encode(), '{"b":"\u2028\x85"}'.encode(), b'{"c":\r3}']


def feed_chunks(chunks, limit=MAX_REQUEST_BYTES):
    buffer = LineBuffer(limit)
    return [line for chunk in chunks for line in buffer.feed(chunk)], buffer.overflowed


def iter_chunkings(data):
    yield [data[index : index + 1] for index in range(len(data))]
    for index in range(len(data) + 1):
        yield data[:index], data[index:]


def test_line_buffer_output_is_independent_of_chunking():
    for chunks in iter_chunkings(STREAM):
        assert feed_chunks(chunks) == (EXPECTED_LINES, False)


@pytest.mark.parametrize("start", ["\ufeff", "\ufeff\r\n", "\n\ufeff "])
def test_line_buffer_drops_byte_order_mark(start):
    for chunks in iter_chunkings(start.encode() + STREAM):
        assert feed_chunks(chunks) == (EXPECTED_LINES, False)


@pytest.mark.parametrize("terminator", [b"\n", b"\r\n"])
def test_line_buffer_limit_excludes_terminator(terminator):
    for chunks in iter_chunkings((b"x" * 8 + terminator) * 3):
        assert feed_chunks(chunks, 8) == ([b"x" * 8] * 3, False)
    for chunks in iter_chunkings(
        b"ok" + terminator + b"x" * 9 + terminator + b"later" + terminator
    ):
        assert feed_chunks(chunks, 8) == ([b"ok"], True)


def test_line_buffer_discards_overlong_partial_line():
    buffer = LineBuffer(MAX_REQUEST_BYTES)
    assert buffer.feed(b"x" * 4097) == []
    assert (buffer.overflowed, buffer.partial_line) == (True, b"")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b'{"name":"ada","protocol":1,"type":"hello"}', HelloRequest(1, "ada")),
        (
            b'{"type":"hello","protocol":1,"name":"a","updates":null,"resume":null}',
            HelloRequest(1, "a"),
        ),
        (b'{"type":"join","table":null}', JoinRequest()),
        (b'{"type":"create","seats":2,"rules":null,"house":null,"games":null}', CreateRequest(2)),
        (b'{"type":"create","seats":2,"time_ms":0.5}', CreateRequest(2, time_ms=0.5)),
        (
            b'{"type":"create","seats":2,"rules":{"skip":null}}',
            CreateRequest(2, rules={"skip": None}),
        ),
    ],
)
def test_decode_request_round_trips(line, expected):
    assert decode_request(line) == expected == decode_request(encode_message(expected))


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        (b"hello", "bad_message", "one JSON object a line"),
        (b'{"type":"leave"}{"type":"leave"}', "bad_message", "one JSON object a line"),
        (b'{"type":"join","table":"\xff"}', "bad_message", "not UTF-8"),
        (b'{"type":"join","\xff":1}', "bad_message", "not UTF-8"),
        (b'{"type":"join","table":"\\ud800"}', "bad_message", "JSON"),
        (b'{"type":"create","rules":{"a":' + b"[" * 10**6, "bad_message", "nested too deeply"),
        (b"[]", "bad_message", 'with a "type"'),
        (b'{"type":7}', "bad_message", 'with a "type"'),
        (b'{"type":"mvoe"}', "bad_message", "unknown type 'mvoe'"),
        (b'{"type":"draw"}', "bad_message", 'answer a turn with {"type":"move"'),
        (b'{"type":"join","tabel":"a"}', "bad_message", "`tabel`. join takes table"),
        (b'{"type":"join","\\u001b[2J":1}', "bad_message", "`[2J`"),
        (b'{"type":"move","move":"7H"}', "bad_message", "`turn`"),
        (b'{"type":"move","turn":true,"move":"7H"}', "bad_message", "$.turn"),
        (b'{"type":"create","seats":11}', "bad_message", "$.seats"),
        (b'{"type":"create","seats":2,"time_ms":-1}', "bad_message", "$.time_ms"),
        (b'{"type":"create","seats":2,"time_ms":1e999}', "bad_message", "out of range"),
        (b'{"type":"create","seats":2,"rules":"party"}', "bad_rules", "must be an object"),
        (b'{"type":"hello","protocol":2,"nick":"a"}', "bad_protocol", "protocol 1, not 2"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_decode_request_with_invalid_line_names_cause(line, code, message):
    with pytest.raises(RequestError) as error:
        decode_request(line)
    assert error.value.reply.code == code
    assert message in error.value.reply.message


def test_decode_reply_ignores_unknown_types_and_fields():
    view = build_position("7H / 4D").view(0)
    turn = TurnReply(["7H"], view, [Pass(1)], 3, None)
    extended = json.loads(encode_message(turn))
    extended["mood"] = extended["view"]["mood"] = extended["events"][0]["mood"] = "calm"
    extended["events"].insert(0, {"event": "sneeze"})
    assert decode_reply(json.dumps(extended).encode()) == turn
    assert decode_reply(b'{"type":"weather"}') is None
    assert decode_reply(b'{"type":"error","code":"new","message":"why"}').message == "why"


@pytest.mark.parametrize("line", [b"HTTP/1.1 400", b"[]", b'{"type":"turn"}', b'"\xff"'])
def test_decode_reply_with_malformed_line_raises(line):
    with pytest.raises(DECODE_ERRORS):
        decode_reply(line)


def test_largest_turn_is_within_reply_limit():
    """Worst case: two decks in one hand, all playable, and the events of a maximal hand."""
    cards = list(DECK * 2)
    cards.remove("KS")
    cards.remove("KS")
    hand = build_position(" ".join(cards) + " / KS", "KS", "", preset="party", decks=2)
    hand.suit = None
    hand = hand.copy()
    assert len(hand.legal) == len(set(hand.legal)) == 3294
    legal_bytes = len(encode_message(TurnReply(hand.legal, hand.view(0), [], 1, None)))
    max_move_bytes = len(
        '{"event":"reshuffle","starter":"8C"},{"event":"draw","seat":9,"count":8,"cards":[]},'
    ) + 8 * len('"8C",')
    assert legal_bytes < 70_000
    assert legal_bytes + 5000 * max_move_bytes < MAX_REPLY_BYTES


def test_turn_reply_with_longest_legal_list_is_far_below_line_limit():
    rules = build_settings({"decks": 2, "sets": True, "starter_eight": "any_card"}).resolve_rules(2)
    cards = list(DECK * 2)
    cards.remove("8C")
    cards.remove("KS")
    hand = Hand(rules, keep_order, [cards, ["KS"]], [], ["8C"], None, 0)
    # Eight cards of a rank make 216 plays and seven make 135. An eight names any of four suits.
    assert len(set(hand.legal)) == len(hand.legal) == 11 * 216 + 135 + 4 * 135
    assert len(encode_message(TurnReply(hand.legal, hand.view(0), [], 1, None))) < 50_000
