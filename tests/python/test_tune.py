"""tilesmith.tune, with NumPy on the cpu device."""

import math
import os
import random
import signal
from pathlib import Path

import numpy as np
import pytest

import tilesmith
from tilesmith.live import dimensions_at

# STEP=2 skips every other element.
SOURCE = """
__global__ void saxpy(float *y, const float *x, float a, int n) {
    const int i = (blockIdx.x * blockDim.x + threadIdx.x) * STEP;
    if (i < n) y[i] += a * x[i];
}
"""
YAML = """\
kernel: saxpy
source: saxpy.cu
shapes: [{n: 96}]
parameters: {STEP: [1, 2]}
default: {STEP: 1}
launch: {block: 32, grid: ceil_div(n, 32)}
arguments:
  - {name: y, type: f32, count: n, role: inout}
  - {name: x, type: f32, count: n, fill: [2, 3]}
  - {name: a, type: f32, value: 2.5}
  - {name: n, type: i32, value: n}
"""
SPEC = {
    "kernel": "saxpy",
    "source": SOURCE,
    "parameters": {"STEP": range(1, 3)},
    "launch": {"block": 32, "grid": "ceil_div(n, 32)"},
    "arguments": [
        {"name": "y", "type": "f32", "count": "n", "role": "inout"},
        {"name": "x", "type": "f32", "count": "n"},
        {"name": "a", "type": "f32", "value": 2.5},
        {"name": "n", "type": "i32", "value": "n"},
    ],
}
ONES = np.ones(96, np.float32)


def saxpy(y, x, a):
    return {"y": a * x + y}


def tune(spec=SPEC, n=96, **options):
    usual = {"device": "cpu", "reference": saxpy, "jobs": 1}
    return tilesmith.tune(spec, {"n": n}, **usual | options)


@pytest.fixture
def spec_file():
    Path("specs").mkdir()
    Path("specs/saxpy.cu").write_text(SOURCE)
    Path("specs/saxpy.yaml").write_text(YAML)
    return Path("specs/saxpy.yaml")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_the_reference_gets_copies_of_live_arguments_and_fills_at_other_shapes(spec_file):
    x = np.arange(192, dtype=np.float32)[::2]
    y, calls = -ONES, []

    def reference(y, x, a, n):
        calls.append((n, a, x.copy(), y.copy()))
        x *= a
        y += x
        return {"y": y}

    live = {"x": x, "y": OnlyDLPack(y), "a": np.float32(3), "n": 96}
    result = tune(spec_file, arguments=live, reference=reference, db="t.db")
    assert (result.best, result.shape, result.arch) == ({"STEP": 1}, {"n": 96}, "cpu32")
    assert result.time_us > 0 and result.summary["verified"]
    assert (x == np.arange(0, 192, 2)).all() and (y == -1).all()
    (n, a, given_x, given_y), *others = calls
    assert (n, a) == (96, 3) and (given_x == x).all() and (given_y == y).all()
    assert len({n for n, *_ in calls}) == len(calls) > 2
    for n, a, filled, _ in others:
        assert a == 3 and filled.shape == (n,) and ((filled >= 2) & (filled < 3)).all()
    assert {row["STEP"]: row["status"] for row in result.trials} == {1: "ok", 2: "wrong_result"}
    store = tilesmith.Store("t.db", strict=True)
    assert store.lookup("saxpy", {"n": 96}, arch="cpu32").config == result.best
    assert result.winner.config == result.best
    assert store.lookup("saxpy", {"n": 50}, arch="cpu32").match == "nearest"
    assert store.lookup("saxpy", {"n": 96}, arch="sm_90") is None


@pytest.mark.filterwarnings("ignore:the winner will serve only")
def test_live_arguments_reach_the_kernel_without_a_reference(spec_file):
    """Where every other x is zero, skipping those does no harm."""
    x = np.tile(np.float32([1, 0]), 48)
    result = tilesmith.tune(spec_file, arguments={"x": x}, device="cpu", jobs=1)
    assert [row["status"] for row in result.trials] == ["ok", "ok"]


def test_shapes_tuned_on_different_arrays_stand_together():
    first, second = (tune(n=n, arguments={"x": np.full(n, n, np.float32)}) for n in (96, 64))
    winners = [tilesmith.Store().require("saxpy", each.shape, "cpu32") for each in (first, second)]
    assert [(winner.match, winner.notes) for winner in winners] == [("exact", ())] * 2


def test_another_reference_does_not_reuse_the_trials():
    tune()
    with pytest.raises(tilesmith.NoWinnerError, match=r"2 wrong_result, such as: .*y") as raised:
        tune(reference=lambda y, x, a: y - a * x)
    assert [row["status"] for row in raised.value.trials] == ["wrong_result"] * 2


def test_a_shape_that_the_reference_cannot_do_goes_unverified():
    with pytest.warns(tilesmith.TuningWarning, match="nothing is verified at n=.*96 elements"):
        result = tune(arguments={"x": ONES, "y": ONES}, reference=lambda: 3.5 * ONES)
    assert result.best == {"STEP": 1}
    assert tilesmith.Store(strict=True).lookup("saxpy", {"n": 1}, "cpu32") is None


def test_a_shipped_template_with_arrays_of_two_dimensions():
    seen = []

    def transpose(in_, rows, cols):
        seen.append(in_.shape == (rows, cols))
        return in_.T

    matrix = np.arange(64, dtype=np.float32).reshape(8, 8)
    options = {"device": "cpu", "budget": 1, "arguments": {"in": matrix}, "reference": transpose}
    assert tilesmith.tune("transpose", {"rows": 8, "cols": 8}, **options).time_us > 0
    assert len(seen) > 1 and all(seen)


def test_dimensions_follow_the_shape():
    draw = random.Random(1)
    for _ in range(200):
        own, other = ({name: draw.choice([4, 8, 16]) for name in "mnk"} for _ in range(2))
        factors = draw.sample(["m", "n", "k", "3"], draw.randrange(1, 5))
        before, after = ([at.get(name, 3) for name in factors] for at in (own, other))
        assert dimensions_at(before, " * ".join(factors), own, other) == tuple(after)
        draw.shuffle(before)
        assert math.prod(dimensions_at(before, "*".join(factors), own, other)) == math.prod(after)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"arguments": {"x": np.ones(96)}}, TypeError, "x holds float64, and .* takes float32"),
        ({"arguments": {"x": ONES[1:]}}, ValueError, "x has 95 elements, and .* takes 96"),
        ({"arguments": {"xx": ONES}}, ValueError, "no buffer or scalar named 'xx'"),
        ({"arguments": {"x": 1}}, ValueError, "x is a buffer"),
        ({"arguments": {"a": ONES}}, TypeError, "a is a scalar"),
        ({"arguments": {"n": 95}}, ValueError, "n is 95, and at this shape the spec makes it 96"),
        ({"arguments": {"x": "text"}}, TypeError, "x must be an array"),
        ({"reference": lambda z: 0}, TypeError, "takes z, which is none of y, x, a, n"),
        ({"reference": lambda: 1 / 0}, tilesmith.Error, "the reference raised ZeroDivisionError"),
        ({"reference": lambda: None}, ValueError, "must return the outputs y, and returned none"),
        ({"reference": lambda y: y * np.nan}, ValueError, "the reference.*NaN"),
        ({"source": "missing.cu"}, ValueError, "missing.cu"),
        ({"budgte": 3}, ValueError, "--budgte"),
        ({"rtol": -1}, ValueError, "rtol must be a number from 0"),
    ],
)
def test_an_error_names_its_cause(options, error, cause):
    with pytest.raises(error, match=cause) as raised:
        tune(**options)
    assert isinstance(raised.value, tilesmith.Error)


def test_a_fault_in_a_spec_file_is_given_with_its_line(spec_file):
    spec_file.write_text(YAML.replace("role: inout", "role: both"))
    with pytest.raises(tilesmith.InputError, match="specs/saxpy.yaml:8: .*both"):
        tune(spec_file)


def test_progress_is_one_line_that_is_redrawn(capsys):
    tune(progress=True)
    shown = capsys.readouterr().err
    assert shown.count("\n") == 1
    assert shown.split("\r")[-1].startswith("tuning n=96: 2 trials, 1 failed, best ")
    tune()
    assert capsys.readouterr().err == ""


def test_ctrl_c_stops_the_program_and_keeps_its_trials():
    trials = []

    def interrupt(trial):
        trials.append(trial)
        os.kill(os.getpid(), signal.SIGINT)

    spec = {**SPEC, "parameters": {"STEP": [1], "BLOCK": range(1, 33)}}
    spec["launch"] = {"block": "BLOCK", "grid": "ceil_div(n, BLOCK)"}
    with pytest.raises(KeyboardInterrupt):
        tune(spec, progress=interrupt, strategy="grid")
    assert len(trials) == 1
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    assert tune(spec, budget=1).summary["measured"] == 0


def test_a_dict_may_leave_its_shapes_to_the_ranges_that_are_covered():
    options = {"device": "cpu", "reference": saxpy, "jobs": 1}
    result = tilesmith.tune(SPEC, cover=["n=2..5", "n=40..43"], **options)
    ranges = [each.summary["cover"]["range"] for each in (result, *result.others)]
    assert ranges == ["n=2..5", "n=40..43"]
    assert tilesmith.Store(result.db).lookup("saxpy", {"n": 42}, arch="cpu32").config == {"STEP": 1}
