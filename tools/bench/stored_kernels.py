"""Launches a database's winners and defaults from Python, through libtilesmith."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

Shape = Mapping[str, int | str]
SCALAR = 0  # a kind of operand
OPERATIONS = 4  # a flag of the store
CURRENT_GPU = -1


class Extent(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_int64), ("word", c_char_p))


class Choice(ctypes.Structure):
    _fields_ = (
        ("launch", c_uint32 * 9),
        ("argument_count", c_uint32),
        ("config", c_char_p),
        ("rest", c_uint64 * 33),
    )


class Operand(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_char_p),
        ("symbol", c_char_p),
        ("kind", c_uint32),
        ("is_supplied", c_uint32),
        ("bytes", c_uint64),
        ("rest", c_uint64 * 5),
    )


class Store:
    def __init__(self, build: Path, database: Path) -> None:
        self.library = ctypes.CDLL(str(build.resolve() / "libtilesmith.so"))
        self.message = ctypes.create_string_buffer(512)
        self.store, self.gpu = c_void_p(), c_void_p()
        self.call("tsm_store_open", bytes(database), OPERATIONS, byref(self.store))
        self.call("tsm_gpu_detect", self.store, CURRENT_GPU, byref(self.gpu))

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, function)(*arguments, self.message):
            raise RuntimeError(f"{function}: {self.message.value.decode()}")

    def look_up(self, kernel: str, shape: Shape, default: bool = False) -> Choice:
        extents = (Extent * len(shape))()
        for extent, (name, value) in zip(extents, shape.items(), strict=True):
            extent.name = name.encode()
            if isinstance(value, str):
                extent.word = value.encode()
            else:
                extent.value = value
        choice = Choice()
        find = self.library.tsm_lookup_default if default else self.library.tsm_lookup
        if find(
            self.store, kernel.encode(), self.gpu, extents, c_size_t(len(shape)), byref(choice)
        ):
            raise LookupError(f"nothing is stored for {kernel} at {dict(shape)}")
        self.call("tsm_choice_load", byref(choice), None)
        return choice

    def operands(self, choice: Choice) -> list[Operand]:
        operands = [Operand() for _ in range(choice.argument_count)]
        for index, operand in enumerate(operands):
            self.library.tsm_choice_operand(byref(choice), c_size_t(index), byref(operand))
        return operands

    def launcher(self, choice: Choice, given: Sequence[int | float]) -> Callable[[], None]:
        """`given` has, in order, an address for each buffer and a value for each float. The library
        works the other arguments out, and supplies scratch that is left off. Launches go to the
        default stream."""
        values = [ctypes.c_float(one) if isinstance(one, float) else c_void_p(one) for one in given]
        open_slots = [i for i, one in enumerate(self.operands(choice)) if not one.is_supplied]
        by_slot = dict(zip(open_slots, values, strict=False))

        def launch() -> None:
            arguments = (c_void_p * choice.argument_count)()
            for slot, value in by_slot.items():
                arguments[slot] = ctypes.addressof(value)
            count = c_size_t(len(arguments))
            self.call("tsm_choice_launch", byref(choice), None, arguments, count)

        return launch
