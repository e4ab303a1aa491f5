"""A launch as a PyTorch custom operator, which changes its outputs in place and returns nothing."""

import keyword
import re
from collections.abc import Callable, Sequence
from typing import Any

from tilesmith.operands import Operand


def _name(operand: Operand) -> str:
    name = re.sub(r"^(?=\d)|\W", "_", operand.name, flags=re.ASCII)
    return name + "_" if keyword.iskeyword(name) else name


def _is_written(operand: Operand) -> bool:
    return operand.is_buffer and operand.kind != "in"


def _type(operand: Operand, position: int) -> str:
    if _is_written(operand):
        return f"Tensor(a{position}!)"
    if operand.kind != "scalar":
        return "Tensor"
    if operand.element.dtype == "bool":
        return "bool"
    return "float" if operand.element.is_float else "SymInt"


def schema_of(operands: Sequence[Operand]) -> str:
    """What the library supplies is optional, and at the end it may be left out."""
    parts = []
    for position, operand in enumerate(operands):
        optional = "?" if operand.is_supplied else ""
        default = "=None" if all(later.is_supplied for later in operands[position:]) else ""
        parts.append(f"{_type(operand, position)}{optional} {_name(operand)}{default}")
    return f"({', '.join(parts)}) -> ()"


def register(name: str, operands: Sequence[Operand], launch: Callable[..., None]) -> Any:
    import torch

    written = [_name(operand) for operand in operands if _is_written(operand)]
    operator = torch.library.custom_op(
        name, launch, mutates_args=written, schema=schema_of(operands)
    )
    operator.register_fake(lambda *arguments: None)
    return operator
