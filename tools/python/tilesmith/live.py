"""The caller's own arguments and reference, served to a tuning run's runner."""

import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tilesmith.arrays import Streamed, as_array, check_array, library_named
from tilesmith.errors import ArgumentTypeError, Error, InputError, TuningWarning
from tilesmith.reference import Reference
from tilesmith.runner import Argument, Runner

# A runner asks again whenever it returns to a shape, so outputs are kept, up to this many bytes.
_MOST_KEPT = 1 << 30


def shape_text(shape: Mapping[str, Any]) -> str:
    """As the program's options take it."""
    words = {name: str(v).lower() if isinstance(v, bool) else v for name, v in shape.items()}
    return ",".join(f"{name}={value}" for name, value in sorted(words.items()))


def dimensions_at(
    dimensions: Sequence[int], count_text: str, own: Mapping[str, Any], other: Mapping[str, Any]
) -> tuple[int, ...]:
    """An array's dimensions at another shape. Each follows the first value of its own shape that it
    equals, among those that its count names and no earlier dimension has taken."""
    names = [name for name in re.findall(r"\w+", count_text) if name in own]
    result = []
    for size in dimensions:
        name = next((name for name in names if own[name] == size), None)
        if name:
            names.remove(name)
        result.append(other[name] if name else size)
    return tuple(result)


class LiveData:
    """The caller's arrays belong to one shape: `shape`, or else the first that is asked about. At
    any other, the spec's fills take their place."""

    def __init__(
        self,
        arguments: Mapping[str, Any],
        reference: Reference | None,
        shape: Mapping[str, Any] | None,
    ) -> None:
        import numpy

        self.numbers: dict[str, int | float] = {}
        self.arrays = {}
        for name, value in arguments.items():
            if isinstance(value, numpy.generic | int | float):
                self.numbers[name] = numpy.asarray(value).item()
            else:
                self.arrays[name] = as_array(name, value)
        self.reference = reference
        self._own_shape = shape
        self._outputs: dict[str, dict[str, bytes]] = {}
        self._refusals: dict[str, str] = {}

    def device(self) -> str | None:
        """The GPU that the caller's arrays are on, as --device names it."""
        for library, array in self.arrays.values():
            if isinstance(library, Streamed) and library.device(array) >= 0:
                return f"{library.backend}:{library.device(array)}"
        return None

    def serve(self, runner: Runner) -> None:
        """A failure at the caller's own shape is raised. Another shape only goes unverified."""
        if self._own_shape is None:
            self._own_shape = runner.shape
        where = shape_text(runner.shape)
        is_own = where == shape_text(self._own_shape)
        if is_own:
            self._replace_inputs(runner)
        if where not in self._refusals:
            try:
                self._expect_outputs(runner, where, is_own)
            except Error as error:
                if is_own:
                    raise
                self._refusals[where] = str(error)
                warnings.warn(f"nothing is verified at {where}: {error}", TuningWarning, 1)
        if where in self._refusals:
            runner.refuse(self._refusals[where])
        else:
            runner.finish()

    def _replace_inputs(self, runner: Runner) -> None:
        for name, number in self.numbers.items():
            value = runner.arguments[name].value
            if not math.isclose(number, value, rel_tol=1e-2 if isinstance(value, float) else 0):
                raise InputError(f"{name} is {number}, and at this shape the spec makes it {value}")
        for name, (library, array) in self.arrays.items():
            argument = runner.arguments[name]
            if argument.role == "scalar":
                raise ArgumentTypeError(f"{name} is a scalar, so it takes a number")
            if argument.role != "scratch":
                check_array(name, array, argument.element, argument.count)
            if argument.is_input:
                runner.set(argument, library.to_bytes(array, argument.element))

    def _expect_outputs(self, runner: Runner, where: str, is_own: bool) -> None:
        if not self.reference:
            return
        outputs = self._outputs.get(where)
        if outputs is None:
            wanted = [argument for argument in runner.arguments.values() if argument.is_output]
            outputs = self.reference.outputs(self._offer(runner), wanted)
            kept = [*self._outputs.values(), outputs]
            if is_own or sum(len(data) for each in kept for data in each.values()) <= _MOST_KEPT:
                self._outputs[where] = outputs
        for name, data in outputs.items():
            runner.expect(runner.arguments[name], data)

    def _offer(self, runner: Runner) -> dict[str, Callable[[], Any]]:
        """The arguments and the shape's values. An argument comes first where they share a name."""
        offered: dict[str, Callable[[], Any]] = {
            name: partial(self._value_of, runner, argument)
            for name, argument in runner.arguments.items()
            if argument.role != "scratch"
        }
        for name in runner.shape:
            offered.setdefault(name, partial(runner.shape.get, name))
        return offered

    def _value_of(self, runner: Runner, argument: Argument) -> Any:
        """An array is a copy, of the same library and on the same device as the caller's."""
        if argument.role == "scalar":
            return argument.value
        any_array = next(iter(self.arrays.values()), (library_named("numpy"), None))
        library, like = self.arrays.get(argument.name, any_array)
        size = argument.count * argument.element.size
        data = runner.get(argument) if argument.is_input else bytearray(size)
        flat = library.from_bytes(data, argument.element, like)
        if argument.name not in self.arrays:
            return flat
        assert self._own_shape is not None
        dimensions = dimensions_at(like.shape, argument.count_text, self._own_shape, runner.shape)
        return flat.reshape(dimensions) if math.prod(dimensions) == argument.count else flat
