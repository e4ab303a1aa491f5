"""A launch as a PyTorch custom operator, which changes its outputs in place and returns nothing."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from tilesmith.operands import Operand, python_name


def _type(operand: Operand, position: int) -> str:
    if operand.is_written:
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
        parts.append(f"{_type(operand, position)}{optional} {python_name(operand.name)}{default}")
    return f"({', '.join(parts)}) -> ()"


def register(name: str, operands: Sequence[Operand], launch: Callable[..., None]) -> Any:
    """An operator takes no struct, so each field is an argument of its own."""
    import torch

    flat = [part for operand in operands for part in operand.fields or [operand]]

    def launch_flat(*arguments: Any) -> None:
        values = iter(arguments)
        launch(
            *(
                tuple(islice(values, len(o.fields))) if o.fields else next(values, None)
                for o in operands
            )
        )

    operator = torch.library.custom_op(
        name,
        launch_flat if any(operand.fields for operand in operands) else launch,
        mutates_args=[python_name(operand.name) for operand in flat if operand.is_written],
        schema=schema_of(flat),
    )
    operator.register_fake(lambda *arguments: None)
    return operator
