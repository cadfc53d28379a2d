"""Takes the weights out of a serialized model, without reading them.

Protobuf copies all that it parses. So this walks the wire format, and where a large tensor has its data,
it leaves a note of the byte range instead. Protobuf then parses what is left.
"""

from __future__ import annotations

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.storage import Storage

EMBEDDED = "embedded range"  # the external_data key of such a note
MAX_NESTING = 30  # bodies within bodies; protobuf's own parser stops just above this

_KEPT_WHOLE = 4096  # bytes of a message that is not worth looking into
_WINDOW = 1 << 14
_LONGEST_HEADER = 20
_VARINT, _FIXED64, _DELIMITED, _GROUP, _FIXED32 = 0, 1, 2, 3, 5

# For each message type, the fields that lead to tensors.
_CHILDREN: dict[str, dict[int, str]] = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {},
}
# Packed float_data and double_data have the same bytes as raw_data.
_DATA_FIELDS = {4: "float_data", 9: "raw_data", 10: "double_data"}
_EXTERNAL_DATA = 13
_LISTS = (7, 8, 9)  # an attribute's floats, ints and strings: a field for each element, and a forest has millions


def damaged(detail: str) -> InvalidModelError:
    return InvalidModelError(
        f"The file is truncated or corrupt, or is no ONNX model: {detail}", "Download or export it again"
    )


def too_deep() -> UnsupportedError:
    return UnsupportedError(f"The model's subgraphs are nested more than {MAX_NESTING} deep")


def without_weights(storage: Storage) -> bytes:
    return _Scanner(storage).message("model", 0, storage.size, 0)


class _Scanner:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._window = b""
        self._window_start = 0

    def message(self, kind: str, start: int, end: int, depth: int) -> bytes:
        if depth > 3 * MAX_NESTING + 5:
            raise too_deep()
        children = _CHILDREN[kind]
        pieces: list[bytes | memoryview] = []
        copied = position = start
        data_fields: list[tuple[int, int, int, int]] = []
        while position < end:
            head = self._past_short_fields(position, end) if kind == "graph" else position
            number, payload, position = self._field(head, end)
            if kind == "tensor":
                if number in _DATA_FIELDS:
                    data_fields.append((number, head, payload, position))
            elif kind == "attribute" and number in _LISTS:
                break
            elif position - payload > _KEPT_WHOLE and number in children:
                inner = self.message(children[number], payload, position, depth + 1)
                pieces += [self._bytes(copied, head), _delimited(number, inner)]
                copied = position
        match data_fields:
            case [(number, head, payload, stop)] if stop - payload > _KEPT_WHOLE:
                note = f"{_DATA_FIELDS[number]} {payload} {stop - payload}"
                entry = _delimited(1, EMBEDDED.encode()) + _delimited(2, note.encode())
                pieces += [self._bytes(copied, head), _delimited(_EXTERNAL_DATA, entry)]
                copied = stop
        return b"".join([*pieces, self._bytes(copied, end)])

    def _past_short_fields(self, position: int, end: int) -> int:
        """Skip, within the window, those that are kept whole. A large graph is mostly such nodes."""
        window, start = self._window, self._window_start
        at, stop = position - start, min(end - start, len(window)) - _LONGEST_HEADER
        while 0 <= at < stop and window[at] & 0x87 == _DELIMITED:
            low = window[at + 1]
            size = 2 + low if low < 128 else 3 + (low & 127) + (window[at + 2] << 7)
            if size > _KEPT_WHOLE or at + size >= stop:
                break
            at += size
        return start + at

    def _field(self, position: int, end: int) -> tuple[int, int, int]:
        """A field's number, and where its payload starts and ends."""
        window, at = self._window, position - self._window_start
        if at < 0 or at + _LONGEST_HEADER > len(window):
            window = self._window = bytes(self._storage.read(position, _WINDOW))
            self._window_start, at = position, 0
        tag, at = _read_varint(window, at)
        wire_type = tag & 7
        if wire_type == _DELIMITED:
            length, at = _read_varint(window, at)
        elif wire_type == _VARINT:
            length = _read_varint(window, at)[1] - at
        elif wire_type in (_FIXED32, _FIXED64):
            length = 4 if wire_type == _FIXED32 else 8
        else:
            what = "a group, which ONNX does not use" if wire_type == _GROUP else "no valid field"
            raise damaged(f"byte {position} starts {what}")
        payload = self._window_start + at
        if payload + length > end:
            raise damaged(f"the field at byte {position} lacks its last {payload + length - end} bytes")
        return tag >> 3, payload, payload + length

    def _bytes(self, start: int, end: int) -> bytes | memoryview:
        at = start - self._window_start
        if at >= 0 and end - self._window_start <= len(self._window):
            return self._window[at : at + end - start]
        return self._storage.read(start, end - start) if end > start else b""


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    if at < len(data) and data[at] < 128:
        return data[at], at + 1
    value = 0
    for place, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, at + place + 1
    raise damaged("a number does not end")


def _varint(value: int) -> bytes:
    digits = bytearray()
    while value > 127:
        digits.append(value & 127 | 128)
        value >>= 7
    return bytes([*digits, value])


def _delimited(number: int, payload: bytes) -> bytes:
    return _varint(number << 3 | _DELIMITED) + _varint(len(payload)) + payload
