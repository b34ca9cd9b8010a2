"""Line framing, and the encoding and decoding of messages."""

from codecs import BOM_UTF8
from typing import Any, get_args

import msgspec

from crazy_eights.engine.view import Event
from crazy_eights.protocol.replies import ErrorCode, ErrorReply, Reply
from crazy_eights.protocol.requests import PROTOCOL_VERSION, Request
from crazy_eights.util.text import sanitize_text

MAX_REQUEST_BYTES = 4096
MAX_REPLY_BYTES = 1 << 20
_PADDING = b" \t\r\v\f" + BOM_UTF8  # PowerShell pipes start with a byte-order mark.

# msgspec does not wrap the errors for deep nesting and invalid UTF-8.
DECODE_ERRORS = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)


def _index_by_tag(union: Any) -> dict[str, type[msgspec.Struct]]:
    return {member.__struct_config__.tag: member for member in get_args(union)}


_REQUEST_TYPES, _REPLY_TYPES, _EVENT_TYPES = map(_index_by_tag, (Request, Reply, Event))
_encode_json = msgspec.json.Encoder().encode
_decode_request = msgspec.json.Decoder(Request).decode
_decode_reply = msgspec.json.Decoder(Reply).decode


class RequestError(Exception):
    """A request is invalid or not allowed. `reply` is the `error` to send to the client."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.reply = ErrorReply(code, sanitize_text(message))


class LineBuffer:
    """Splits a byte stream into lines of at most `max_line_bytes`, excluding the terminator."""

    __slots__ = ("_max_line_bytes", "overflowed", "partial_line")

    def __init__(self, max_line_bytes: int) -> None:
        self._max_line_bytes = max_line_bytes
        self.partial_line = b""
        self.overflowed = False  # A line exceeded the limit. It and all later input are discarded.

    def feed(self, data: bytes) -> list[bytes]:
        """Append `data`, and return the lines that it completes, stripped and without blanks."""
        if self.overflowed:
            return []
        data = self.partial_line + data
        lines = data.split(b"\n")
        if len(data) > self._max_line_bytes and max(map(len, lines)) > self._max_line_bytes:
            for index, line in enumerate(lines):
                if len(line) - line.endswith(b"\r") > self._max_line_bytes:
                    self.overflowed = True
                    lines[index:] = [b""]
                    break
        self.partial_line = lines.pop()
        if len(lines) == 1 and (line := lines[0].strip(_PADDING)):  # Fast path for a typical read.
            return [line]
        return [line for padded in lines if (line := padded.strip(_PADDING))]


def encode_message(message: Request | Reply) -> bytes:
    return _encode_json(message) + b"\n"


def decode_request(line: bytes) -> Request:
    """Decode a line from a client. Raises RequestError if it is not a valid request."""
    try:
        request: Request = _decode_request(line)
    except DECODE_ERRORS as error:
        raise _explain_decode_error(line, error) from None
    return request


def decode_reply(line: bytes) -> Reply | None:
    """Decode a line from a server, tolerating the types, events and codes of later releases.

    Returns None for an unknown type. Raises one of DECODE_ERRORS for a malformed line.
    """
    reply: Reply
    try:
        reply = _decode_reply(line)
    except msgspec.ValidationError:
        fields = msgspec.json.decode(line, type=dict[str, Any])
        if str(fields.get("type")) not in _REPLY_TYPES:
            return None
        if "events" in fields:
            events = msgspec.convert(fields["events"], list[dict[str, Any]])
            fields["events"] = [
                event for event in events if str(event.get("event")) in _EVENT_TYPES
            ]
        if fields["type"] == "error" and fields.get("code") not in get_args(ErrorCode):
            fields["code"] = "not_allowed"
        reply = msgspec.convert(fields, Reply)
    return reply


def build_protocol_error(version: object) -> RequestError:
    message = f"this server speaks protocol {PROTOCOL_VERSION}, not {version!s:.20}"
    return RequestError("bad_protocol", message)


def _explain_decode_error(line: bytes, error: Exception) -> RequestError:
    try:
        fields = msgspec.json.decode(line.decode())
    except UnicodeDecodeError:
        return RequestError("bad_message", "the line is not UTF-8 text")
    except RecursionError:
        return RequestError("bad_message", "the line is nested too deeply")
    except msgspec.DecodeError as syntax_error:
        return RequestError("bad_message", f"send one JSON object a line: {syntax_error}")
    if not isinstance(fields, dict) or not isinstance(tag := fields.get("type"), str):
        message = 'send a JSON object with a "type", such as {"type":"ping"}'
        return RequestError("bad_message", message)
    if tag in ("play", "draw", "pass", "turn"):
        example = '{"type":"move","turn":ID,"move":MOVE}'
        return RequestError("bad_message", f"unknown type {tag!r}: answer a turn with {example}")
    if tag not in _REQUEST_TYPES:
        tags = ", ".join(_REQUEST_TYPES)
        return RequestError("bad_message", f"unknown type {tag[:40]!r}: the types are {tags}")
    # The `hello` of another protocol version may have other fields.
    version = fields.get("protocol")
    if tag == "hello" and type(version) is int and version != PROTOCOL_VERSION:
        return build_protocol_error(version)
    if tag == "create" and str(error).endswith("`$.rules`"):
        return RequestError("bad_rules", 'rules must be an object, such as {"preset":"classic"}')
    field_names = ", ".join(_REQUEST_TYPES[tag].__struct_fields__) or "no fields"
    return RequestError("bad_message", f"{error!s:.200}. {tag} takes {field_names}")
