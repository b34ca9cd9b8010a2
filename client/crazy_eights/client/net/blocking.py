"""Drives a ClientProtocol over a blocking socket, so that a bot needs no event loop."""

import re
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

from crazy_eights.client.net import endpoint
from crazy_eights.client.net.endpoint import Address, TlsConfig
from crazy_eights.client.net.protocol import ClientProtocol
from crazy_eights.protocol.codec import MAX_REPLY_BYTES, LineBuffer
from crazy_eights.protocol.replies import Reply
from crazy_eights.protocol.requests import LeaveRequest
from crazy_eights.util.errors import ConnectionClosedError
from crazy_eights.util.text import sanitize_text

RECONNECT_TIMEOUT_SECONDS = 600
_LEAVE_TIMEOUT_SECONDS = 1.0
_SECRET_FIELDS = re.compile(r'("(?:token|resume|password)":)"(?:\\.|[^"\\])*"')

ReplyHandler = Callable[[Reply], bool]  # Returns False to close the connection.


class BlockingConnection:
    def __init__(
        self, address: Address, protocol: ClientProtocol, tls: TlsConfig | None, trace: bool
    ) -> None:
        self._address, self._protocol, self._tls, self._trace = address, protocol, tls, trace

    def run_once(self, handler: ReplyHandler) -> None:
        """Run as a `cmd:` bot: no reconnection, and no pings, as the peer may be in a debugger."""
        try:
            self._run_connection(handler, keepalive=False)
        except OSError as error:
            if not self._protocol.token:
                raise self._build_error(error) from None

    def run_with_reconnection(self, handler: ReplyHandler) -> None:
        """Run until `handler` returns False. Raises UserError if the server cannot be reached."""
        protocol, retry_deadline = self._protocol, 0.0  # A first attempt is not retried.
        while True:
            try:
                return self._run_connection(handler, keepalive=True)
            except OSError as error:
                was_connected = protocol.handshake_complete
                backoff = protocol.handle_disconnect()
                if was_connected:
                    retry_deadline = monotonic() + RECONNECT_TIMEOUT_SECONDS
                    print(f"Reconnecting: {protocol.disconnect_reason}", file=sys.stderr)
                elif monotonic() > retry_deadline:
                    raise self._build_error(error) from None
            sleep(backoff)

    def _run_connection(self, handler: ReplyHandler, keepalive: bool) -> None:
        protocol, trace_buffer = self._protocol, LineBuffer(MAX_REPLY_BYTES)
        with self._open_socket() as sock:
            protocol.start_handshake(monotonic())
            try:
                while True:
                    self._flush_output(sock)
                    # Read even after the deadline, which the bot's own move may have overrun.
                    timeout = max(protocol.deadline - monotonic(), 0.1) if keepalive else None
                    sock.settimeout(timeout)
                    try:
                        data = sock.recv(1 << 16)
                    except TimeoutError:
                        protocol.check_deadline(monotonic())
                        continue
                    if not data:
                        raise ConnectionResetError
                    if self._trace:
                        _print_trace("<", trace_buffer.feed(data))
                    if not all(map(handler, protocol.receive_data(data, monotonic()))):
                        return
            finally:
                # Without a `leave`, the other players would wait for this seat's timeouts.
                if protocol.table_name and keepalive and not isinstance(sys.exception(), OSError):
                    self._leave_table(sock)

    def _open_socket(self) -> socket.socket:
        sock = socket.create_connection(self._address, endpoint.CONNECT_TIMEOUT_SECONDS)
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                context = self._tls.create_context()
                sock = context.wrap_socket(sock, server_hostname=self._address.host)
                self._tls.verify_peer(sock)
        except BaseException as error:
            sock.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise endpoint.build_certificate_error(error) from None
            raise
        return sock

    def _flush_output(self, sock: socket.socket) -> None:
        if data := self._protocol.pop_output():
            if self._trace:
                _print_trace(">", data.splitlines())
            sock.sendall(data)

    def _leave_table(self, sock: socket.socket) -> None:
        with suppress(OSError, ConnectionClosedError):
            sock.settimeout(_LEAVE_TIMEOUT_SECONDS)
            self._protocol.queue_request(LeaveRequest())
            self._flush_output(sock)
            # Closing with unread data causes a TCP RST, which can discard the `leave`.
            while self._protocol.table_name and (data := sock.recv(1 << 16)):
                self._protocol.receive_data(data, monotonic())

    def _build_error(self, error: OSError) -> Exception:
        close_message = self._protocol.close_message
        return endpoint.build_connection_error(self._address, self._tls, error, close_message)


def _print_trace(direction: str, lines: list[bytes]) -> None:
    """Print `lines` with tokens and passwords redacted, because traces go into bug reports."""
    for line in lines:
        text = _SECRET_FIELDS.sub(r'\1"..."', line.decode(errors="replace"))
        print(direction, sanitize_text(text), file=sys.stderr)
