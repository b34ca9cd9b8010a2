"""A TCP proxy that records lines, and can terminate TLS and drop connections."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    def __init__(self, port, tls, disconnects):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.port, self.tls, self.disconnects = port, tls, list(disconnects)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.requests, self.replies = [], []

    def count_line(self, line):
        """Count `line` toward the next of `disconnects`, and return whether that is now due."""
        if self.disconnects and self.disconnects[0][1] in line:
            count, substring = self.disconnects.pop(0)
            if count == 1:
                return True
            self.disconnects.insert(0, (count - 1, substring))
        return False


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with (
            suppress(OSError),
            relay.tls.wrap_socket(client, server_side=True) if relay.tls else client as client,
            socket.create_connection(("127.0.0.1", relay.port)) as server,
        ):
            self._forward_lines({client: (server, relay.requests), server: (client, relay.replies)})

    def _forward_lines(self, routes):
        partial_lines = dict.fromkeys(routes, b"")
        for sock in routes:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            for source in select.select(routes, [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                *lines, partial_lines[source] = (partial_lines[source] + data).split(b"\n")
                target, recorded_lines = routes[source]
                for line in lines:
                    if self.server.count_line(line):
                        return
                    recorded_lines.append(line)
                    target.sendall(line + b"\n")


@contextmanager
def start_relay(port, tls=None, disconnects=()):
    """Yield a running Relay to loopback `port`.

    Each of `disconnects` is a `(count, substring)` pair. They apply in order: the connection is
    dropped, and the line is lost, at the `count`th line that contains `substring`.
    """
    with Relay(port, tls, disconnects) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield relay
        finally:
            relay.shutdown()
