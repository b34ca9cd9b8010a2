"""A Session without a socket, for tests of the code that uses one."""

from crazy_eights.client.net.endpoint import LOOPBACK, Address
from crazy_eights.client.net.protocol import ClientProtocol
from crazy_eights.client.session import Session, SessionMode
from crazy_eights.protocol.codec import decode_request, encode_message
from crazy_eights.protocol.replies import WelcomeReply


class OfflineSession(Session):
    """Starts with its handshake complete."""

    def __init__(self, mode=SessionMode.REMOTE):
        super().__init__(Address(LOOPBACK), ClientProtocol("Zoë"), mode=mode)
        self.receive_replies(WelcomeReply(1, "Zoë", "token"))

    def receive_replies(self, *replies):
        for reply in self.protocol.receive_data(b"".join(map(encode_message, replies)), 0):
            self.handle_reply(reply)

    def pop_requests(self):
        return [decode_request(line) for line in self.protocol.pop_output().splitlines()]

    def drop_connection(self):
        self.protocol.handle_disconnect()
        self._report_disconnect(self.protocol.disconnect_reason)
