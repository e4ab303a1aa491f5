"""One line that follows a tuning run, in a terminal or a notebook."""

import math
import sys
import time
from collections.abc import Mapping
from typing import Any

from tilesmith.live import shape_text

_REDRAW_SECONDS = 0.1


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressLine:
    def __init__(self, budget: int | None) -> None:
        self._planned = f"/{budget}" if budget else ""
        self._shape: str | None = None
        self._line = self._drawn = ""
        self._trials = self._failed = 0
        self._best_us = math.inf
        self._drawn_at = -math.inf

    def __call__(self, trial: Mapping[str, Any]) -> None:
        shape = shape_text(trial["shape"])
        if shape != self._shape:
            self.finish()
            self._shape, self._trials, self._failed, self._best_us = shape, 0, 0, math.inf
        self._trials += 1
        if trial["status"] == "ok":
            self._best_us = min(self._best_us, trial["time_us"])
        else:
            self._failed += 1
        parts = [f"tuning {shape}".strip() + f": {self._trials}{self._planned} trials"]
        if self._failed:
            parts.append(f"{self._failed} failed")
        if self._best_us < math.inf:
            parts.append(f"best {self._best_us:.2f} us")
        self._line = ", ".join([*parts, f"{trial['seconds']:.0f} s"])
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self._draw("")

    def finish(self) -> None:
        if self._line:
            self._draw("\n")
        self._line = self._drawn = ""

    def _draw(self, end: str) -> None:
        """A notebook obeys a carriage return, but no code that erases a line."""
        print("\r" + self._line.ljust(len(self._drawn)), end=end, file=sys.stderr, flush=True)
        self._drawn, self._drawn_at = self._line, time.monotonic()
