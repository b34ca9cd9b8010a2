"""Accepts and authenticates admin connections, and passes each request to its handler."""

import secrets
import socket
from contextlib import suppress
from hmac import compare_digest
from logging import WARNING
from pathlib import Path

import msgspec
import trio

from crazy_eights.protocol.codec import DECODE_ERRORS, LineBuffer
from crazy_eights.server.admin import messages
from crazy_eights.server.admin.handlers import AdminHandlers
from crazy_eights.server.log import log_event, log_internal_error
from crazy_eights.server.server import Server
from crazy_eights.server.storage.database import translate_errors
from crazy_eights.server.transport.listener import accept_connections, create_listener
from crazy_eights.util.errors import UserError

_MAX_REQUEST_BYTES = 16_384
_READ_TIMEOUT_SECONDS = 5.0
_REQUEST_TIMEOUT_SECONDS = 1800.0  # Allows a backup to a slow disk, and bounds the log's growth.


class AdminServer:
    def __init__(self, server: Server, data_directory: Path) -> None:
        self.handlers = AdminHandlers(server, data_directory)
        self._server = server
        self._listener = create_listener("127.0.0.1", 0)
        self._credentials = messages.AdminCredentials(
            self._listener.getsockname()[1], secrets.token_hex(32), secrets.token_hex(32)
        )
        self._credentials_path = path = data_directory / messages.CREDENTIALS_FILE_NAME
        with translate_errors(path):
            path.unlink(missing_ok=True)
            path.touch(mode=0o600, exist_ok=False)
            path.write_bytes(msgspec.json.encode(self._credentials))

    async def serve_forever(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                await accept_connections(
                    self._listener, lambda peer, _: nursery.start_soon(self._serve_client, peer)
                )
        finally:
            self._listener.close()
            with suppress(OSError):
                self._credentials_path.unlink()

    async def _serve_client(self, peer: socket.socket) -> None:
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(peer))
        timeout_scope = trio.move_on_after(_READ_TIMEOUT_SECONDS)
        with stream.socket, suppress(trio.BrokenResourceError), timeout_scope:
            if (encoded_request := await self._authenticate_client(stream)) is None:
                log_event("admin_auth_failed", WARNING)
                return
            timeout_scope.deadline += _REQUEST_TIMEOUT_SECONDS
            result, message = None, None
            try:
                result = await self._execute_request(encoded_request, stream)
            except UserError as error:
                message = str(error)
            except trio.BrokenResourceError:
                raise
            except Exception as error:
                log_internal_error(error)
                message = "internal server error; see the server log"
            await self._send_response(stream, result, message)

    async def _authenticate_client(self, stream: trio.SocketStream) -> msgspec.Raw | None:
        """Read one line, and return its request if it carries the client secret."""
        buffer, lines = LineBuffer(_MAX_REQUEST_BYTES), list[bytes]()
        while not lines:
            if buffer.overflowed or not (data := await stream.receive_some(_MAX_REQUEST_BYTES)):
                return None
            lines = buffer.feed(data)
        try:
            envelope = msgspec.json.decode(lines[0], type=messages.RequestEnvelope)
        except DECODE_ERRORS:
            return None
        actual, expected = envelope.client_secret, self._credentials.client_secret
        return envelope.request if compare_digest(actual.encode(), expected.encode()) else None

    async def _execute_request(self, data: msgspec.Raw, stream: trio.SocketStream) -> object:
        try:
            request: messages.AdminRequest = msgspec.json.decode(data, type=messages.AdminRequest)
        except DECODE_ERRORS:
            version = self.handlers.version
            raise UserError(f"the running server is release {version}: restart it") from None
        if self._server.core.admission.shutdown_reason:
            raise UserError("the server is stopping")
        match request:  # These two respond early and keep the connection open.
            case messages.BackupRequest():
                with self._server.core.store.suspend_checkpoints():
                    await self._send_response(stream)
                    if await stream.receive_some(1):
                        log_event("backup_completed")
                return None
            case messages.StopRequest():
                await self._send_response(stream)
                stream.socket.detach()  # It closes at process exit, which the client waits for.
                self._server.request_shutdown()
                await trio.sleep_forever()
        return await self.handlers.dispatch_request(request)

    async def _send_response(
        self, stream: trio.SocketStream, result: object = None, error: str | None = None
    ) -> None:
        encoded_result = msgspec.Raw(msgspec.json.encode(result))
        response = messages.ResponseEnvelope(self._credentials.server_secret, error, encoded_result)
        await stream.send_all(msgspec.json.encode(response) + b"\n")
