"""A launch as a JAX operation. JAX's arrays never change, so it returns new ones."""

from functools import cache
from typing import Any

from tilesmith import _native
from tilesmith.operands import Call

_TARGET = "tilesmith_launch"


@cache
def _register() -> None:
    import jax

    for platform in ("CUDA", "ROCM"):
        jax.ffi.register_ffi_target(_TARGET, _native.xla_handler, platform=platform)


def _attribute(choice: bytes, call: Call) -> Any:
    """The bytes of native/xla.c's xla_launch, as 64-bit words."""
    import numpy

    start = len(choice) + 8 * (1 + len(call.values) + len(call.buffers))
    data, places = bytearray(), []
    for value in call.values:
        places.append(0 if value is None else start + len(data))
        data += value or b""
        data += bytes(-len(data) % 8)
    places += [places[buffer.position] + buffer.operand.offset for buffer in call.buffers]
    header = numpy.array([len(call.values), *places], numpy.int64).tobytes()
    return numpy.frombuffer(choice + header + data, numpy.int64)


def call_in_jax(choice: bytes, call: Call) -> Any:
    """The one output, or a tuple of them in the order of the arguments."""
    import jax

    _register()
    written = [i for i, buffer in enumerate(call.buffers) if buffer.operand.is_written]
    arrays = [buffer.array for buffer in call.buffers]
    operation = jax.ffi.ffi_call(
        _TARGET,
        [jax.ShapeDtypeStruct(arrays[i].shape, arrays[i].dtype) for i in written],
        input_output_aliases={i: place for place, i in enumerate(written)},
    )
    results = zip(written, operation(*arrays, launch=_attribute(choice, call)), strict=True)
    outputs = tuple(array for i, array in results if call.buffers[i].operand.is_output)
    return outputs[0] if len(outputs) == 1 else outputs
