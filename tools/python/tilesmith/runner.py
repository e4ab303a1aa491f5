"""A connection from the program's runner, which has filled the buffers for one shape and waits for
commands. tuner/runner/caller.h has the format."""

import json
import socket
import struct
from dataclasses import dataclass
from typing import Any

from tilesmith.elements import Element, element_of

_GET, _SET, _EXPECT, _DONE, _REFUSE = range(5)
_COMMAND = struct.Struct("<IIQ")


class RunnerGoneError(Exception):
    """The program will start another, or say why it cannot."""


@dataclass(frozen=True)
class Argument:
    index: int
    name: str
    type: str
    role: str  # a buffer's or symbol's, or "scalar"
    count: int = 0
    count_text: str = ""  # as the spec writes it
    value: int | float = 0

    @property
    def element(self) -> Element:
        return element_of(self.type)

    @property
    def is_input(self) -> bool:
        return self.role in ("in", "inout")

    @property
    def is_output(self) -> bool:
        return self.role in ("out", "inout")


class Runner:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        (size,) = struct.unpack("<Q", self._receive(8))
        description = json.loads(self._receive(size))
        self.shape: dict[str, Any] = description["shape"]
        self.arguments = {item["name"]: Argument(**item) for item in description["arguments"]}

    def get(self, argument: Argument) -> bytearray:
        self._send(_GET, argument.index)
        return self._receive(argument.count * argument.element.size)

    def set(self, argument: Argument, data: bytes | memoryview) -> None:
        self._send(_SET, argument.index, data)

    def expect(self, argument: Argument, data: bytes | memoryview) -> None:
        self._send(_EXPECT, argument.index, data)

    def finish(self) -> None:
        self._send(_DONE)

    def refuse(self, cause: str) -> None:
        self._send(_REFUSE, data=cause.encode(errors="replace")[:1000])

    def _send(self, command: int, index: int = 0, data: bytes | memoryview = b"") -> None:
        try:
            self._connection.sendall(_COMMAND.pack(command, index, len(data)), socket.MSG_NOSIGNAL)
            if len(data):
                self._connection.sendall(data, socket.MSG_NOSIGNAL)
        except ConnectionError as error:
            raise RunnerGoneError from error

    def _receive(self, size: int) -> bytearray:
        data = bytearray(size)
        left = memoryview(data)
        while len(left):
            try:
                received = self._connection.recv_into(left)
            except ConnectionError as error:
                raise RunnerGoneError from error
            if not received:
                raise RunnerGoneError
            left = left[received:]
        return data
