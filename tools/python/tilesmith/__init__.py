"""Tunes GPU kernels on NVIDIA and AMD, and launches the winners on PyTorch, CuPy or JAX arrays."""

from tilesmith._native import version as __version__
from tilesmith.errors import ArgumentTypeError, Error, InputError, NoWinnerError, TuningWarning
from tilesmith.operands import Operand
from tilesmith.store import Store
from tilesmith.tuning import Result, tune
from tilesmith.winner import Winner

__all__ = [
    "ArgumentTypeError",
    "Error",
    "InputError",
    "NoWinnerError",
    "Operand",
    "Result",
    "Store",
    "TuningWarning",
    "Winner",
    "__version__",
    "tune",
]
