"""The winners of a database."""

import os

from tilesmith import _native
from tilesmith.winner import Query, Shape, Winner


def database_path(given: str | os.PathLike[str] | None) -> str:
    return os.path.abspath(given or os.environ.get("TILESMITH_DB") or "tilesmith.db")


class Store:
    """A database's winners, held in memory: those of `path`, $TILESMITH_DB or tilesmith.db."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        strict: bool = False,
        count_misses: bool = False,
    ) -> None:
        """A strict store gives no winner outside the shapes at which it was verified."""
        self.path = database_path(path)
        self._store = _native.open(os.fsencode(self.path), strict, count_misses)

    def lookup(
        self,
        kernel: str,
        shape: Shape | None = None,
        arch: str | None = None,
        device_name: str | None = None,
    ) -> Winner | None:
        """The winner for the current GPU, or for an architecture such as "sm_90"."""
        answer = Query(self._store, kernel, shape or {}, arch, device_name).ask()
        return None if isinstance(answer, str) else answer

    def require(
        self,
        kernel: str,
        shape: Shape | None = None,
        arch: str | None = None,
        device_name: str | None = None,
    ) -> Winner:
        """As lookup, but where there is no winner it raises NoWinnerError, which says why."""
        return Query(self._store, kernel, shape or {}, arch, device_name).require()

    def reload(self) -> None:
        """Reads the file again. Winners that were looked up before stay valid."""
        _native.reload(self._store)

    def save_misses(self, path: str | os.PathLike[str]) -> None:
        """Writes the shapes that had no exact winner, for `tilesmith tune --misses`."""
        _native.save_misses(self._store, os.fsencode(path))
