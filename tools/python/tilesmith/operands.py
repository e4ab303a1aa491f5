"""A kernel's arguments as the store describes them, and the checks of a call against them."""

import keyword
import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tilesmith.arrays import Jax, NumPy, Streamed, check_array, library_of
from tilesmith.elements import Element, element_of, packer
from tilesmith.errors import ArgumentTypeError, InputError

_KINDS = ("scalar", "in", "out", "inout", "scratch", "tensor_map", "symbol", "struct", "view")


@dataclass(frozen=True)
class Operand:
    name: str
    type: str  # as a spec writes it
    kind: str  # "scalar", a buffer's role, "struct", "view", "tensor_map" or "symbol"
    is_supplied: bool  # it may be None, or left out
    bytes: int
    value: int  # of a scalar that is supplied
    offset: int = 0  # of a field
    fields: tuple["Operand", ...] = ()  # a struct's, with those of inner structs in their places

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
    def is_written(self) -> bool:
        return self.kind in ("out", "inout", "scratch")

    @property
    def is_output(self) -> bool:
        return self.kind in ("out", "inout")


def operand_of(described: Sequence[Any]) -> Operand:
    """From native/store.c. For an array of pointers the caller passes the addresses, as int64."""
    name, type_name, kind, is_supplied, size, value, pointers, offset, fields = described
    if pointers:
        return Operand(name, "i64", "in", bool(is_supplied), 8 * pointers, 0, offset)
    members = tuple(operand_of(member) for member in fields)
    return Operand(name, type_name, _KINDS[kind], bool(is_supplied), size, value, offset, members)


class Buffer(NamedTuple):
    """An array in a call, whose address belongs in the value at `position`."""

    operand: Operand
    library: NumPy
    array: Any
    position: int


def python_name(name: str) -> str:
    """A name as a parameter can spell it: `in_` for in, and `matrix_rows` for matrix.rows."""
    name = re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
    return name + "_" if keyword.iskeyword(name) else name


def in_order(
    operands: Sequence[Operand], arguments: Sequence[Any], named: Mapping[str, Any]
) -> list[Any]:
    """A value for each operand, with None for those that were left out."""
    names = [operand.name for operand in operands]
    if len(arguments) > len(names):
        raise ArgumentTypeError(f"the kernel takes {', '.join(names)}, not {len(arguments)} values")
    values = dict(zip(names, arguments, strict=False))
    spellings = {python_name(name): name for name in names}
    for key, value in named.items():
        name = spellings.get(key, key)
        if name not in names:
            raise ArgumentTypeError(f"{name} is none of the arguments {', '.join(names)}")
        if name in values:
            raise ArgumentTypeError(f"{name} is given twice")
        values[name] = value
    return [values.get(name) for name in names]


def _flattened(values: Any) -> Iterator[Any]:
    if isinstance(values, tuple | list):
        for value in values:
            yield from _flattened(value)
    else:
        yield values


def _named_fields(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, member in value.items():
            yield from _named_fields(f"{prefix}.{name}", member)
    elif isinstance(value, tuple | list):
        yield from _named_fields(prefix, dict(enumerate(value)))
    else:
        yield prefix, value


def _field_values(whole: Operand, value: Any) -> list[Any]:
    """A struct is a dict by its fields' names, or a tuple in their order."""
    if isinstance(value, Mapping):
        return in_order(whole.fields, (), dict(_named_fields(whole.name, value)))
    if isinstance(value, tuple | list):
        return in_order(whole.fields, list(_flattened(value)), {})
    raise ArgumentTypeError(f"{whole.name} is a struct, so it takes a dict or a tuple")


def scalar_packer(operand: Operand, shape: Mapping[str, int | str]) -> Callable[[Any], bytes]:
    """A scalar that is a value of the shape can be nothing else, since sizes depend on it."""
    pack = packer(operand.element)
    if operand.is_supplied and shape.get(operand.name.rpartition(".")[2]) == operand.value:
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
            self.values.append(bytearray(self._pack(operand, value)))

    def _pack(self, operand: Operand, value: Any) -> bytes:
        if value is None and operand.kind == "scalar" and operand.is_supplied:
            value = operand.value
        if value is None:
            raise ArgumentTypeError(f"the argument {operand.name} is missing")
        if operand.kind == "struct":
            whole = bytearray(operand.bytes)
            for member, given in zip(operand.fields, _field_values(operand, value), strict=True):
                data = self._pack(member, given)
                whole[member.offset : member.offset + len(data)] = data
            return bytes(whole)
        if operand.is_buffer or operand.kind == "view":
            self._add_buffer(operand, value)
            return bytes(8)
        if operand.kind == "scalar":
            return self._pack_scalar(operand, value)
        raise ArgumentTypeError(f"{operand.name} is made from the spec: leave it out, or pass None")

    def _add_buffer(self, operand: Operand, array: Any) -> None:
        library = library_of(array)
        if not isinstance(library, Streamed | Jax):
            kind = f"{type(array).__module__}.{type(array).__name__}"
            raise ArgumentTypeError(
                f"{operand.name} must be a PyTorch, CuPy or JAX array on a GPU, not {kind}"
            )
        count = 0 if operand.kind == "view" else operand.count
        may_be_larger = operand.kind in ("scratch", "view")
        check_array(operand.name, array, operand.element, count, may_be_larger=may_be_larger)
        self.buffers.append(Buffer(operand, library, array, len(self.values)))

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
        for operand, library, array, _ in self.buffers:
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
        for operand, library, array, position in self.buffers:
            value = self.values[position]
            assert value is not None and isinstance(library, Streamed)
            struct.pack_into("<Q", value, operand.offset, library.address(array))
        return tuple(None if value is None else bytes(value) for value in self.values)
