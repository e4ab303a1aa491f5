"""Element types, by the names that specs and array libraries give them."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from tilesmith.errors import Error


class Element(NamedTuple):
    dtype: str  # in NumPy, PyTorch, CuPy and JAX alike
    size: int
    code: str = ""  # for the struct module, where it has one

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype


_ELEMENTS = {
    "bool": Element("bool", 1, "?"),
    "i8": Element("int8", 1, "b"),
    "i16": Element("int16", 2, "h"),
    "i32": Element("int32", 4, "i"),
    "i64": Element("int64", 8, "q"),
    "u8": Element("uint8", 1, "B"),
    "u16": Element("uint16", 2, "H"),
    "u32": Element("uint32", 4, "I"),
    "u64": Element("uint64", 8, "Q"),
    "f16": Element("float16", 2, "e"),
    "f32": Element("float32", 4, "f"),
    "f64": Element("float64", 8, "d"),
    "bf16": Element("bfloat16", 2),
    "f8e4m3": Element("float8_e4m3fn", 1),
    "f8e5m2": Element("float8_e5m2", 1),
    "f8e4m3fnuz": Element("float8_e4m3fnuz", 1),
    "f8e5m2fnuz": Element("float8_e5m2fnuz", 1),
}


def element_of(type_name: str) -> Element:
    if type_name not in _ELEMENTS:
        raise Error(f"Python has no arrays of the type {type_name}")
    return _ELEMENTS[type_name]


def numpy_dtype(element: Element) -> Any:
    import numpy

    if element.code:
        return numpy.dtype(element.dtype)
    try:
        import ml_dtypes
    except ImportError as error:
        raise Error(f"NumPy has no {element.dtype} until ml_dtypes is installed") from error
    return numpy.dtype(getattr(ml_dtypes, element.dtype))


def _pack_bfloat16(value: float) -> bytes:
    (bits,) = struct.unpack("<I", struct.pack("<f", value))
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return struct.pack("<H", nearest_even)


@cache
def packer(element: Element) -> Callable[[Any], bytes]:
    """Turns a number into a scalar's bytes, and raises if it does not fit."""
    if element.code:
        return struct.Struct("<" + element.code).pack
    if element.dtype == "bfloat16":
        return _pack_bfloat16
    return lambda value: bytes(numpy_dtype(element).type(value).tobytes())
