import json

import pytest

from crazy_eights.client.net.protocol import SEAT_EXPIRED_REASON, ClientProtocol
from crazy_eights.protocol import replies
from crazy_eights.protocol.codec import encode_message
from crazy_eights.protocol.requests import LeaveRequest
from crazy_eights.util.errors import ConnectionClosedError, ServerPasswordError
from tests.support.games import build_table_reply

WELCOME = encode_message(replies.WelcomeReply(1, "Zoë", "token"))


def pop_requests(protocol):
    return [json.loads(line) for line in protocol.pop_output().splitlines()]


def create_seated_protocol():
    protocol = ClientProtocol("Zoë")
    protocol.start_handshake(0)
    protocol.receive_data(WELCOME + encode_message(build_table_reply(None, None)), 0)
    protocol.pop_output()
    return protocol


def build_hand_end(hand):
    return replies.HandEndReply([0], False, [[], ["2C"]], [2, 0], [2 * hand, 0], [], 1, hand)


def test_receive_data_byte_by_byte_returns_whole_reply():
    protocol = ClientProtocol("Zoë")
    protocol.start_handshake(0)
    received = [reply for byte in WELCOME for reply in protocol.receive_data(bytes([byte]), 0)]
    assert received == [replies.WelcomeReply(1, "Zoë", "token")]


def test_check_deadline_with_silent_server_times_out_within_thirty_seconds():
    protocol = create_seated_protocol()
    protocol.check_deadline(protocol.deadline)
    assert pop_requests(protocol) == [{"type": "ping"}]
    assert protocol.deadline < 30
    with pytest.raises(TimeoutError):
        protocol.check_deadline(protocol.deadline)


def test_check_deadline_with_answered_pings_keeps_connection():
    protocol = create_seated_protocol()
    for _ in range(3):
        now = protocol.deadline
        protocol.check_deadline(now)
        assert protocol.receive_data(encode_message(replies.PongReply()), now + 1) == []
    assert pop_requests(protocol) == [{"type": "ping"}] * 3


def test_start_handshake_after_disconnect_sends_token_and_no_stale_request():
    protocol = create_seated_protocol()
    protocol.queue_request(LeaveRequest())
    protocol.handle_disconnect()
    assert not protocol.queue_request(LeaveRequest())
    protocol.start_handshake(5)
    assert pop_requests(protocol) == [
        {"type": "hello", "protocol": 1, "name": "Zoë", "resume": "token"}
    ]


def test_receive_data_after_resume_drops_duplicate_result():
    protocol = create_seated_protocol()
    protocol.receive_data(encode_message(build_hand_end(1)), 0)
    protocol.handle_disconnect()
    protocol.start_handshake(1)
    protocol.receive_data(WELCOME + encode_message(build_table_reply(None, None)), 1)
    assert protocol.receive_data(
        encode_message(build_hand_end(1)) + encode_message(build_hand_end(2)), 1
    ) == [build_hand_end(2)]


def test_receive_data_with_bad_token_reports_left_and_retries_without_token():
    protocol = create_seated_protocol()
    protocol.handle_disconnect()
    protocol.start_handshake(1)
    protocol.pop_output()
    [left] = protocol.receive_data(encode_message(replies.ErrorReply("bad_token", "no")), 1)
    assert left == replies.LeftReply("attic", SEAT_EXPIRED_REASON)
    assert "resume" not in pop_requests(protocol)[0]


def test_password_is_sent_only_on_demand_and_once():
    protocol = ClientProtocol("Zoë", password="sesame")
    rejection = encode_message(replies.ErrorReply("bad_password", "no"))
    protocol.start_handshake(0)
    assert protocol.receive_data(rejection, 0) == []
    assert [hello.get("password") for hello in pop_requests(protocol)] == [None, "sesame"]
    with pytest.raises(ServerPasswordError):
        protocol.receive_data(rejection, 0)


def test_handle_disconnect_doubles_backoff_up_to_limit():
    protocol = create_seated_protocol()
    backoffs = [protocol.handle_disconnect() for _ in range(12)]
    assert backoffs[0] <= 0.25 and 2 <= backoffs[-1] <= 4


def test_handle_disconnect_after_bye_without_retry_raises():
    protocol = create_seated_protocol()
    protocol.receive_data(encode_message(replies.ByeReply("you were \x1b[2Jremoved", False)), 0)
    with pytest.raises(ConnectionClosedError, match=r"^you were \[2Jremoved$"):
        protocol.handle_disconnect()


@pytest.mark.parametrize(
    ("data", "error_type"),
    [
        (b"SSH-2.0-OpenSSH\r\n", ConnectionClosedError),
        (encode_message(replies.ErrorReply("bad_password", "no")), ServerPasswordError),
    ],
)
def test_receive_data_with_failed_handshake_raises_matching_error(data, error_type):
    protocol = ClientProtocol("Zoë")
    protocol.start_handshake(0)
    with pytest.raises(error_type):
        protocol.receive_data(data, 0)
