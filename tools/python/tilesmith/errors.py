"""What the package raises and warns of."""

from typing import Any


class Error(RuntimeError):
    """Anything that Tilesmith could not do. The message names the cause."""


class InputError(Error, ValueError):
    """A spec, an option or an argument that the caller must mend."""


class ArgumentTypeError(InputError, TypeError):
    """An argument that is missing, unknown, or of the wrong type."""


class NoWinnerError(Error):
    """No configuration passed. `trials` holds the rows that say why."""

    def __init__(self, message: str, trials: list[dict[str, Any]] | None = None) -> None:
        super().__init__(message)
        self.trials = trials or []


class TuningWarning(UserWarning):
    """A warning from a tuning run."""
