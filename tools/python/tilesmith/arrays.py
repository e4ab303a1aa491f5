"""What the package needs of each array library. None is imported before the caller has done so."""

import importlib
import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from operator import attrgetter
from typing import Any

from tilesmith.elements import Element, numpy_dtype
from tilesmith.errors import ArgumentTypeError, InputError


def check_array(
    name: str, array: Any, element: Element, count: int, *, may_be_larger: bool = False
) -> None:
    dtype = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    if dtype != element.dtype and (dtype, element.dtype) != ("bool", "uint8"):
        raise ArgumentTypeError(f"{name} holds {dtype}, and the kernel takes {element.dtype}")
    size = math.prod(array.shape)
    if size < count or (size > count and not may_be_larger):
        raise InputError(f"{name} has {size} elements, and at this shape the kernel takes {count}")


class NumPy:
    """Arrays in the host's memory, and the base of the other libraries."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def to_bytes(self, array: Any, element: Element) -> memoryview:
        """The elements in C order, converted to this type. It may share the array's memory."""
        import numpy

        flat = numpy.ascontiguousarray(array, numpy_dtype(element)).reshape(-1)
        return flat.view(numpy.uint8).data

    def from_bytes(self, data: bytearray, element: Element, like: Any) -> Any:
        """A flat array on the device of `like`. It may take the bytes over."""
        import numpy

        return numpy.frombuffer(data, numpy_dtype(element))


class Jax(NumPy):
    def from_bytes(self, data: bytearray, element: Element, like: Any) -> Any:
        device = next(iter(like.devices()))
        return self.module.device_put(super().from_bytes(data, element, like), device)


class Streamed(NumPy):
    """A library whose arrays a kernel may write to, on a current stream. The functions that read an
    array's facts run on every launch, so they are the library's own, with no Python around them."""

    backend: str  # "cuda" or "hip"
    address: Callable[[Any], int]
    count: Callable[[Any], int]
    is_contiguous: Callable[[Any], bool]
    device: Callable[[Any], int]  # negative if it is no GPU

    def stream_reader(self, device: int) -> Callable[[], int | None]:
        """A function for the current stream, which gives None while another device is current."""
        raise NotImplementedError

    def using(self, device: int) -> AbstractContextManager[Any]:
        raise NotImplementedError


class Torch(Streamed):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.backend = "hip" if module.version.hip else "cuda"
        self.address = module.Tensor.data_ptr
        self.count = module.Tensor.numel
        self.is_contiguous = module.Tensor.is_contiguous
        self.device = module.Tensor.get_device

    def stream_reader(self, device: int) -> Callable[[], int | None]:
        # The public torch.cuda.current_stream() takes longer than a launch.
        stream_of = self.module._C._cuda_getCurrentRawStream
        current_device = self.module._C._cuda_getDevice
        return lambda: stream_of(device) if current_device() == device else None

    def using(self, device: int) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self.module.cuda.device(device)
        return context

    def to_bytes(self, array: Any, element: Element) -> memoryview:
        host = array.detach().to(getattr(self.module, element.dtype)).cpu()
        flat = host.contiguous().as_strided((host.numel(),), (1,))
        return memoryview(flat.view(self.module.uint8).numpy())

    def from_bytes(self, data: bytearray, element: Element, like: Any) -> Any:
        dtype = getattr(self.module, element.dtype)
        if not data:
            return self.module.empty(0, dtype=dtype, device=like.device)
        return self.module.frombuffer(data, dtype=dtype).to(like.device)


class CuPy(Streamed):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.backend = "hip" if module.cuda.runtime.is_hip else "cuda"
        self.address = attrgetter("data.ptr")
        self.count = attrgetter("size")
        self.is_contiguous = attrgetter("_c_contiguous")  # `flags` makes an object each time
        self.device = attrgetter("data.device_id")

    def stream_reader(self, device: int) -> Callable[[], int | None]:
        stream_of = self.module.cuda.get_current_stream
        current_device = self.module.cuda.runtime.getDevice
        return lambda: stream_of(device).ptr if current_device() == device else None

    def using(self, device: int) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = self.module.cuda.Device(device)
        return context

    def to_bytes(self, array: Any, element: Element) -> memoryview:
        return super().to_bytes(array.get(), element)

    def from_bytes(self, data: bytearray, element: Element, like: Any) -> Any:
        with like.device:
            return self.module.asarray(super().from_bytes(data, element, like))


_LIBRARIES = {
    "torch": ("Tensor", Torch),
    "cupy": ("ndarray", CuPy),
    "jax": ("Array", Jax),
    "numpy": ("ndarray", NumPy),
}


@cache
def library_named(name: str) -> NumPy:
    return _LIBRARIES[name][1](importlib.import_module(name))


def library_of(value: Any) -> NumPy | None:
    for name, (array_type, _) in _LIBRARIES.items():
        if isinstance(value, getattr(sys.modules.get(name), array_type, ())):
            return library_named(name)
    return None


def as_array(name: str, value: Any) -> tuple[NumPy, Any]:
    """An array of a known library as it is, and any other through DLPack or NumPy's conversions."""
    library = library_of(value)
    if library:
        return library, value
    host = library_named("numpy")
    try:
        if not hasattr(value, "__dlpack__"):
            array = host.module.asarray(value)
        elif value.__dlpack_device__()[0] == 1:  # kDLCPU
            array = host.module.from_dlpack(value)
        else:
            array = host.module.from_dlpack(value, device="cpu")
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentTypeError(f"{name} cannot be read as an array: {error}") from error
    if array.dtype.kind in "OSU":
        raise ArgumentTypeError(f"{name} must be an array, not {type(value).__name__}")
    return host, array
