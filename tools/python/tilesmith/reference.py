"""A Python function that gives a kernel's expected outputs."""

import hashlib
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import Any

from tilesmith.arrays import as_array
from tilesmith.errors import ArgumentTypeError, Error, InputError
from tilesmith.operands import python_name
from tilesmith.runner import Argument


def _code_parts(code: CodeType) -> list[Any]:
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant = _code_parts(constant)
        elif isinstance(constant, frozenset):  # whose order differs from run to run
            constant = sorted(map(repr, constant))
        constants.append(constant)
    return [code.co_code, code.co_names, constants]


class Reference:
    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self._parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError) as error:
            raise ArgumentTypeError(f"the reference must be a Python function: {error}") from None
        self._function = function

    def fingerprint(self) -> str:
        """Of its code, so that results found against another reference are not reused."""
        function = inspect.unwrap(getattr(self._function, "func", self._function))
        code = getattr(function, "__code__", None)
        parts = _code_parts(code) if code else type(function).__name__
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def _wanted(self, offered: Mapping[str, Any]) -> dict[str, str]:
        """From the function's parameters to the names of the values that they take."""
        spellings = {python_name(name): name for name in offered}
        wanted: dict[str, str] = {}
        for parameter in self._parameters:
            if parameter.kind == parameter.VAR_KEYWORD:
                wanted |= {name: name for name in offered if name not in wanted.values()}
            elif parameter.name in spellings:
                wanted[parameter.name] = spellings[parameter.name]
            elif (
                parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL
            ):
                raise ArgumentTypeError(
                    f"the reference takes {parameter.name}, which is none of {', '.join(spellings)}"
                )
        return wanted

    def outputs(
        self, offered: Mapping[str, Callable[[], Any]], outputs: Sequence[Argument]
    ) -> dict[str, bytes]:
        """Calls it with the values that it names, each of which is made only then."""
        values = {key: offered[name]() for key, name in self._wanted(offered).items()}
        try:
            returned = self._function(**values)
        except Exception as error:
            raise Error(f"the reference raised {type(error).__name__}: {error}") from error
        names = [output.name for output in outputs]
        if not isinstance(returned, Mapping):
            several = isinstance(returned, tuple) and len(names) > 1
            returned = dict(zip(names, returned if several else [returned], strict=False))
        spellings = {python_name(name): name for name in names}
        returned = {spellings.get(key, key): value for key, value in returned.items()}
        given = [name for name, value in returned.items() if value is not None]
        if set(given) != set(names):
            raise InputError(
                f"the reference must return the outputs {', '.join(names)}, and returned "
                f"{', '.join(map(str, given)) or 'none'}"
            )
        return {output.name: _bytes_of(output, returned[output.name]) for output in outputs}


def _bytes_of(output: Argument, value: Any) -> bytes:
    """A result in a wider type is rounded to the output's."""
    library, array = as_array(f"the reference's {output.name}", value)
    count = math.prod(array.shape)
    if count != output.count:
        raise InputError(
            f"the reference's {output.name} has {count} elements, and the spec says {output.count}"
        )
    return bytes(library.to_bytes(array, output.element))
