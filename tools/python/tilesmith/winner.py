"""A stored winner, which launches when it is called."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter, index
from typing import Any, NamedTuple

from tilesmith import _native, torch_op
from tilesmith.arrays import Jax, Streamed, as_array, check_array, library_of
from tilesmith.errors import ArgumentTypeError, InputError, NoWinnerError
from tilesmith.jax_call import call_in_jax
from tilesmith.operands import Call, in_order, operand_of, scalar_packer

Shape = Mapping[str, int | str]

_MATCHES = ("none", "exact", "nearest", "default")
_NOTES = ("other_device", "older_source", "unverified", "extrapolated")


class Query(NamedTuple):
    """A question to a store. It is about `gpu`, or the current GPU, unless it has `arch`."""

    store: object
    kernel: str
    shape: Shape
    arch: str | None = None
    device_name: str | None = None
    gpu: int = -1

    def ask(self) -> "Winner | str":
        """The winner, or why there is none."""
        shape = [_extent(name, value) for name, value in self.shape.items()]
        answer = _native.lookup(
            self.store, self.kernel, shape, self.arch, self.device_name, self.gpu
        )
        return answer if isinstance(answer, str) else Winner(self, answer)

    def require(self) -> "Winner":
        answer = self.ask()
        if isinstance(answer, str):
            raise NoWinnerError(answer)
        return answer


def _extent(name: str, value: Any) -> tuple[str, int, str | None]:
    if isinstance(value, bool):
        return name, 0, str(value).lower()
    if isinstance(value, str):
        return name, 0, value
    try:
        return name, index(value), None
    except TypeError:
        raise ArgumentTypeError(f"the shape's {name} must be an integer or a word") from None


class _ArrayRule(NamedTuple):
    type: type
    readers: tuple[Callable[[Any], Any], ...]
    expected: tuple[Any, ...]  # what each reader must give
    address: Callable[[Any], int]


class _Plan(NamedTuple):
    """What native/launch.c needs to repeat a call."""

    choice: bytes
    argument_count: int
    stream: Callable[[], int | None]
    rules: tuple[_ArrayRule | Callable[[Any], bytes] | None, ...]  # one for each value given


def _stream_address(stream: Any) -> int:
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return index(getattr(stream, name))
    return index(stream)


class Winner(_native.Launcher):
    """The tuned configuration of a kernel at one shape.

    Calling it with the spec's arguments, in order or by name, queues the kernel on the current
    stream of the arrays' library, or on `stream`. An argument that `operands` marks as supplied
    may be None or left out. On JAX arrays it returns the outputs, and changes nothing.
    """

    def __init__(self, query: Query, answer: Mapping[str, Any]) -> None:
        self.kernel = query.kernel
        self.shape = dict(query.shape)
        self.config: dict[str, int | str] = {
            name: number if word is None else word for name, number, word in answer["parameters"]
        }
        self.match: str = _MATCHES[answer["match"]]
        self.notes = tuple(note for bit, note in enumerate(_NOTES) if answer["notes"] >> bit & 1)
        self.arch: str = answer["arch"]
        self.tuned_shape: str = answer["tuned_shape"]
        self.time_us: float = answer["time_us"]
        self.grid: tuple[int, int, int] = answer["grid"]
        self.block: tuple[int, int, int] = answer["block"]
        self.shared_bytes: int = answer["shared_bytes"]
        described = [operand_of(item) for item in answer["operands"]]
        self.operands = tuple(item for item in described if item.kind != "symbol")
        self.symbols = tuple(item for item in described if item.kind == "symbol")
        self._query = query._replace(shape=self.shape)
        self._choice: bytes = answer["choice"]
        self._choices_by_gpu: dict[int, bytes] = {}
        self._at_shapes: dict[tuple[Any, ...], Winner] = {}

    def __repr__(self) -> str:
        return f"<Winner of {self.kernel} at {self.shape} on {self.arch}: {self.config}>"

    def at(self, shape: Shape) -> "Winner":
        """The same kernel's winner with these values of the shape changed. It is remembered."""
        key = tuple(shape.items())
        if key not in self._at_shapes:
            self._at_shapes[key] = self._query._replace(shape={**self.shape, **shape}).require()
        return self._at_shapes[key]

    def torch_op(self, name: str, shape: Callable[..., Shape] | None = None) -> Any:
        """Registers the PyTorch operator `name`, such as "mylib::saxpy", with these arguments.

        `shape`, if given, gets each call's arguments and returns the shape to look up for it.
        """

        def launch(*arguments: Any) -> None:
            winner = self.at(shape(*arguments)) if shape else self
            winner(*arguments)

        return torch_op.register(name, self.operands, launch)

    def set_symbol(self, name: str, array: Any, stream: Any = 0) -> None:
        """Queues a copy of the array to one of the spec's symbols, on the current GPU."""
        symbol = next((item for item in self.symbols if item.name == name), None)
        if not symbol:
            raise InputError(f"{self.kernel} has no symbol {name}")
        library, array = as_array(name, array)
        check_array(name, array, symbol.element, symbol.count)
        data = bytes(library.to_bytes(array, symbol.element))
        _native.keep_open(self._query.store)
        _native.set_symbol(self._choice, _stream_address(stream), name, data)

    def _choice_on(self, gpu: int) -> bytes:
        """The library launches on the GPU that a choice was looked up for."""
        if gpu not in self._choices_by_gpu:
            other = self._query._replace(arch=None, device_name=None, gpu=gpu).ask()
            if isinstance(other, str) or other.arch != self.arch:
                raise InputError(f"this winner is for {self.arch}, which GPU {gpu} is not")
            is_same = other.config == self.config
            self._choices_by_gpu[gpu] = other._choice if is_same else self._choice
        return self._choices_by_gpu[gpu]

    def _check_and_launch(self, /, *arguments: Any, stream: Any = None, **named: Any) -> Any:
        call = Call(self.shape)
        for operand, value in zip(
            self.operands, in_order(self.operands, arguments, named), strict=True
        ):
            call.add(operand, value)
        # A queued kernel or a recorded graph may need its code after the last reference has gone.
        _native.keep_open(self._query.store)
        if not call.buffers:
            _native.launch(self._choice, _stream_address(stream or 0), call.with_addresses())
            return None
        if all(isinstance(buffer.library, Jax) for buffer in call.buffers):
            if stream is not None:
                raise InputError("JAX chooses the stream itself")
            return call_in_jax(self._choice, call)
        gpu = call.device()
        library = call.buffers[0].library
        assert isinstance(library, Streamed)
        choice, read_stream = self._choice_on(gpu), library.stream_reader(gpu)
        with library.using(gpu):
            address = _stream_address(read_stream() if stream is None else stream)
            _native.launch(choice, address, call.with_addresses())
        if not named and not any(operand.fields for operand in self.operands):
            self._set_plan(_Plan(choice, len(self.operands), read_stream, self._rules(arguments)))
        return None

    def _rules(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """Rules that pass only arguments like these, which have been checked."""
        rules: list[Any] = []
        for operand, value in zip(self.operands, arguments, strict=False):
            library = library_of(value)
            if operand.is_buffer and isinstance(library, Streamed):
                readers = attrgetter("dtype"), library.count, library.is_contiguous, library.device
                expected = tuple(read(value) for read in readers)
                rules.append(_ArrayRule(type(value), readers, expected, library.address))
            elif operand.kind == "scalar" and value is not None:
                rules.append(scalar_packer(operand, self.shape))
            else:
                rules.append(None)
        return tuple(rules)
