"""Tuning: the program does it, and this hands it the caller's data and reads its results."""

import json
import os
import re
import socket
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tilesmith import program
from tilesmith.errors import ArgumentTypeError, Error, InputError, NoWinnerError, TuningWarning
from tilesmith.live import LiveData, shape_text
from tilesmith.program import Ending, Row
from tilesmith.progress import ProgressLine, is_watched
from tilesmith.reference import Reference
from tilesmith.runner import Runner, RunnerGoneError
from tilesmith.store import Store, database_path
from tilesmith.winner import Shape, Winner

PathName = str | os.PathLike[str]

_EXIT_USAGE = 2


@dataclass(frozen=True)
class Result:
    """What a run found at one shape."""

    kernel: str
    shape: dict[str, int | str]
    arch: str
    device: str
    best: dict[str, int | str]
    time_us: float
    default_time_us: float | None
    db: str
    summary: Row = field(repr=False)  # every key of `tilesmith tune --json`
    trials: list[Row] = field(repr=False)  # pandas.DataFrame takes them
    others: tuple["Result", ...] = field(default=(), repr=False)  # at a run's later shapes

    @cached_property
    def winner(self) -> Winner:
        return Store(self.db).require(self.kernel, self.shape, self.arch, self.device)


def _plain(value: Any) -> Any:
    """What JSON lacks: paths, ranges, and NumPy's numbers and arrays."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ArgumentTypeError(f"a spec cannot hold a {type(value).__name__}")


def _write_json(path: Path, value: Any) -> str:
    text = json.dumps(value, default=_plain, ensure_ascii=False, indent=1)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return str(path)


def _source_path(source: PathName, folder: Path) -> str:
    if isinstance(source, str) and ("\n" in source or "__global__" in source):
        (folder / "source.cu").write_text(source, encoding="utf-8")
        return str(folder / "source.cu")
    if not os.path.isfile(source):
        raise InputError(f"the source {source} is no file, and has no __global__ function")
    return os.path.abspath(source)


def _write_request(
    folder: Path,
    spec: PathName | Mapping[str, Any],
    source: PathName | None,
    shapes: Sequence[Shape],
    live: LiveData,
    tolerances: Mapping[str, float | None],
) -> list[str]:
    """Writes what tuner/spec/load.h describes, and returns the arguments that name it."""
    request: dict[str, Any] = {
        "socket": str(folder / "socket"),
        "arrays": sorted(live.arrays),
        "values": {name: str(number).lower() for name, number in live.numbers.items()},
        "reference": live.reference.fingerprint() if live.reference else None,
        **tolerances,
    }
    if isinstance(spec, Mapping):
        source = source or spec.get("source")
        request["spec"] = _write_json(folder / "spec.json", {"shapes": shapes or None, **spec})
    if source:
        request["source"] = _source_path(source, folder)
    name = "<spec>" if isinstance(spec, Mapping) else os.fspath(spec)
    return ["--caller", _write_json(folder / "request.json", request), "--", name]


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, list | tuple):
            flags += [f"{flag}={each}" for each in value]
        elif value is not None and value is not False:
            flags.append(f"{flag}={value}")
    return flags


def _trials(db: str, summary: Row) -> list[Row]:
    """A column for each parameter, and then the keys of `tilesmith trials --json`."""
    filters = {"db": db, "arch": summary["arch"], "device_name": summary["device"], "json": True}
    filters["shape"] = shape_text(summary["shape"]) or None
    rows = program.run("trials", *_flags(filters), "--", summary["kernel"]).rows
    return [{**row["config"], **row} for row in rows if row["hash"] == summary["hash"]]


def _no_winner(summary: Row, trials: list[Row]) -> NoWinnerError:
    lines = [f"no configuration of {summary['kernel']} passed at {shape_text(summary['shape'])}"]
    for status, count in summary["statuses"].items():
        example = next((row["message"] for row in trials if row["status"] == status), None)
        if count and example:
            lines.append(f"{count} {status}, such as: {example}")
    return NoWinnerError("\n".join(lines), trials)


def _result(db: str, ending: Ending) -> Result:
    for warning in ending.warnings:
        warnings.warn(warning, TuningWarning, 3)
    if ending.status and ending.cause:
        cause = re.sub(r"<spec>:\d+", "<spec>", ending.cause)  # a dict has no lines
        raise (InputError if ending.status == _EXIT_USAGE else Error)(cause)
    found = []
    for row in ending.rows:
        trials = _trials(db, row)
        if row["best"] is None:
            raise _no_winner(row, trials)
        keys = ("kernel", "shape", "arch", "device", "best", "time_us", "default_time_us")
        found.append(
            {**{key: row[key] for key in keys}, "db": db, "summary": row, "trials": trials}
        )
    if ending.status or not found:
        raise Error(f"the tilesmith program ended with status {ending.status}: {ending.messages}")
    return Result(**found[0], others=tuple(Result(**later) for later in found[1:]))


def _run(
    folder: Path, arguments: list[str], live: LiveData, on_trial: Callable[[Row], None] | None
) -> Ending:
    def on_runner(connection: socket.socket) -> None:
        with suppress(RunnerGoneError):
            live.serve(Runner(connection))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        try:
            return program.run_tuning(arguments, listener, on_trial or (lambda _: None), on_runner)
        finally:
            if isinstance(on_trial, ProgressLine):
                on_trial.finish()


def tune(
    spec: PathName | Mapping[str, Any],
    shape: Shape | Sequence[Shape] | None = None,
    *,
    source: PathName | None = None,
    arguments: Mapping[str, Any] | None = None,
    reference: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    device: str | None = None,
    db: PathName | None = None,
    budget: int | None = None,
    progress: bool | Callable[[Row], None] | None = None,
    **options: Any,
) -> Result:
    """Searches a kernel's configurations, and stores the winner in `db`.

    spec       A path, the name of a shipped template, or a dict with a spec's keys.
    shape      One shape or a list of them; by default the spec's.
    source     A path or the source's text, in place of the spec's.
    arguments  Arrays and numbers by name, in place of their fills and values. They are only read.
    reference  Takes copies of the arguments that it names, and returns the outputs by name.
    progress   Whether to show a line of progress, or a function that gets each new trial.
    options    Any other option of `tilesmith tune`, such as time="2m" or no_prior=True.
    """
    shapes = [shape] if isinstance(shape, Mapping) else list(shape or [])
    checker = None if reference is None else Reference(reference)
    live = LiveData(arguments or {}, checker, shapes[0] if shapes else None)
    if live.arrays and len(shapes) > 1:
        raise InputError("arrays belong to one shape, so tune each shape in a call of its own")
    if progress is True or (progress is None and is_watched()):
        progress = ProgressLine(budget)
    if isinstance(spec, Mapping) and options.get("cover"):
        spec = {"cover": options["cover"], **spec}  # so that it needs no shapes
    path = database_path(db)
    # A failure that was stored may have been the fault of other data.
    options.setdefault("retry", bool(live.arrays or checker))
    options |= {"db": path, "device": device or live.device(), "budget": budget, "json": True}
    flags = [*_flags(options), *(f"--shape={shape_text(each)}" for each in shapes if each)]
    # A socket's path has room for 107 bytes.
    parent = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="tilesmith-", dir=parent) as name:
        folder = Path(name)
        flags += _write_request(folder, spec, source, shapes, live, {"rtol": rtol, "atol": atol})
        ending = _run(folder, flags, live, progress or None)
    return _result(path, ending)
