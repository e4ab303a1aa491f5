"""A kernel's arguments as the store describes them, and the checks of a call against them."""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tilesmith.arrays import Jax, NumPy, Streamed, dtype_name, library_of
from tilesmith.elements import Element, element_of, packer
from tilesmith.errors import ArgumentTypeError, InputError

KINDS = ("scalar", "in", "out", "inout", "scratch", "tensor_map", "symbol")


@dataclass(frozen=True)
class Operand:
    name: str
    type: str  # as a spec writes it
    kind: str  # one of KINDS
    is_supplied: bool  # it may be None, or left out
    bytes: int
    value: int  # of a scalar that is supplied

    @property
    def element(self) -> Element:
        return element_of(self.type)

    @property
    def count(self) -> int:
        return self.bytes // self.element.size

    @property
    def is_buffer(self) -> bool:
        return self.kind in ("in", "out", "inout", "scratch")

    @property
    def is_output(self) -> bool:
        return self.kind in ("out", "inout")


class Buffer(NamedTuple):
    """An array in a call, whose address belongs `offset` bytes into the value at `position`."""

    operand: Operand
    library: NumPy
    array: Any
    position: int
    offset: int


def in_order(
    operands: Sequence[Operand], arguments: Sequence[Any], named: Mapping[str, Any]
) -> list[Any]:
    """A value for each operand, with None for those that were left out."""
    names = [operand.name for operand in operands]
    if len(arguments) > len(names):
        raise ArgumentTypeError(f"the kernel takes {', '.join(names)}, not {len(arguments)} values")
    values = dict(zip(names, arguments, strict=False))
    for name, value in named.items():
        if name not in names:
            raise ArgumentTypeError(f"{name} is none of the arguments {', '.join(names)}")
        if name in values:
            raise ArgumentTypeError(f"{name} is given twice")
        values[name] = value
    return [values.get(name) for name in names]


def check_array(operand: Operand, array: Any) -> None:
    """Its type and its size. Scratch may be larger than it has to be."""
    if dtype_name(array) != operand.element.dtype:
        raise ArgumentTypeError(
            f"{operand.name} holds {dtype_name(array)}, and the kernel takes "
            f"{operand.element.dtype}"
        )
    count = math.prod(array.shape)
    if count < operand.count or (count > operand.count and operand.kind != "scratch"):
        raise InputError(
            f"{operand.name} has {count} elements, and at this shape the kernel takes "
            f"{operand.count}"
        )


def scalar_packer(operand: Operand, shape: Mapping[str, int | str]) -> Callable[[Any], bytes]:
    """A scalar that is a value of the shape can be nothing else, since sizes depend on it."""
    pack = packer(operand.element)
    if operand.is_supplied and shape.get(operand.name) == operand.value:
        return {operand.value: pack(operand.value)}.__getitem__
    return pack


@dataclass
class Call:
    """Checked arguments: the bytes of each, with zeros where the buffers' addresses go."""

    shape: Mapping[str, int | str]
    values: list[bytearray | None] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)

    def add(self, operand: Operand, value: Any) -> None:
        if value is None and operand.is_supplied:
            self.values.append(None)
        else:
            self.values.append(bytearray(self._pack(operand, value, 0)))

    def _pack(self, operand: Operand, value: Any, offset: int) -> bytes:
        if value is None:
            raise ArgumentTypeError(f"the argument {operand.name} is missing")
        if operand.is_buffer:
            self._add_buffer(operand, value, offset)
            return bytes(8)
        if operand.kind == "scalar":
            return self._pack_scalar(operand, value)
        raise ArgumentTypeError(f"{operand.name} is made from the spec: leave it out, or pass None")

    def _add_buffer(self, operand: Operand, array: Any, offset: int) -> None:
        library = library_of(array)
        if not isinstance(library, Streamed | Jax):
            kind = f"{type(array).__module__}.{type(array).__name__}"
            raise ArgumentTypeError(
                f"{operand.name} must be a PyTorch, CuPy or JAX array on a GPU, not {kind}"
            )
        check_array(operand, array)
        self.buffers.append(Buffer(operand, library, array, len(self.values), offset))

    def _pack_scalar(self, operand: Operand, value: Any) -> bytes:
        try:
            return scalar_packer(operand, self.shape)(value)
        except KeyError:
            raise InputError(
                f"{operand.name} is {value!r}, and this winner was looked up for "
                f"{operand.name}={operand.value}"
            ) from None
        except (struct.error, TypeError, OverflowError) as error:
            raise ArgumentTypeError(
                f"{operand.name} must be a number of the type {operand.type}: {error}"
            ) from None

    def device(self) -> int:
        """The one GPU that the buffers are on, each of them contiguous."""
        devices: dict[int, str] = {}
        for operand, library, array, _, _ in self.buffers:
            if not isinstance(library, Streamed):
                raise ArgumentTypeError(f"{operand.name} is a JAX array, and others are not")
            if library.device(array) < 0:
                raise InputError(f"{operand.name} is on {array.device}, and not on a GPU")
            if not library.is_contiguous(array):
                raise InputError(f"{operand.name} is not contiguous")
            devices.setdefault(library.device(array), operand.name)
        if len(devices) > 1:
            places = " and ".join(f"{name} is on GPU {index}" for index, name in devices.items())
            raise InputError(f"the arrays must be on one device, but {places}")
        return next(iter(devices))

    def with_addresses(self) -> tuple[bytes | None, ...]:
        for _, library, array, position, offset in self.buffers:
            value = self.values[position]
            assert value is not None and isinstance(library, Streamed)
            struct.pack_into("<Q", value, offset, library.address(array))
        return tuple(None if value is None else bytes(value) for value in self.values)
