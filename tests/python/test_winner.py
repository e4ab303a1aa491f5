"""Calling a winner. The test double of HIP runs the kernel, and a stand-in for PyTorch holds the
arrays, which are the host's."""

import contextlib
import os
import sys
import types

import numpy as np
import pytest
from harness import BUILD, Tilesmith

import tilesmith
from tilesmith import arrays
from tilesmith.torch_op import schema_of

N = 100
SOURCE = """
struct Line { const float *x; float2 terms; int n; };
__global__ void saxpy(float *y, const float *in, float a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * in[i];
}
__global__ void evaluate(float *y, Line line) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < line.n) y[i] = line.terms.x * line.x[i] + line.terms.y;
}
"""
COMMON = """
source: kernels.cu
shapes: [{n: 100}]
parameters: {BLOCK: [64]}
default: {BLOCK: 64}
"""
SAXPY = """
kernel: saxpy
launch: {block: BLOCK, grid: ceil_div(n, BLOCK)}
arguments:
  - {name: y, type: f32, count: n, role: inout}
  - {name: in, type: f32, count: n}
  - {name: a, type: f32, value: 2}
  - {name: n, type: i32, value: n}
"""
EVALUATE = """
kernel: evaluate
launch: {block: BLOCK, grid: ceil_div(n, BLOCK)}
arguments:
  - {name: y, type: f32, count: n, role: out}
  - name: line
    type: struct
    fields:
      - {name: x, type: f32, count: n}
      - {name: terms, type: float2, value: [1, 2]}
      - {name: n, type: i32, value: n}
"""


class Tensor:
    def __init__(self, array, device=0):
        self.array, self.device = array, device
        self.shape, self.dtype = array.shape, array.dtype

    def data_ptr(self):
        return self.array.ctypes.data

    def numel(self):
        return self.array.size

    def is_contiguous(self):
        return self.array.flags.c_contiguous

    def get_device(self):
        return self.device


def tensor(value, count=N, dtype="float32", device=0):
    return Tensor(np.full(count, value, dtype), device)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    tool = Tilesmith(tmp_path_factory.mktemp("hip"))
    tool.need_compiler("hip")
    tool.env["HIP_DOUBLE_REAL_PATH"] = os.environ.get("TILESMITH_ROCM_PATH", "")
    tool.env["TILESMITH_ROCM_PATH"] = str(BUILD / "tests/hip6")
    tool.env["TILESMITH_LOCK_DIR"] = str(tool.folder)
    tool.write("kernels.cu", SOURCE)
    for spec in (SAXPY, EVALUATE):
        tool("tune", tool.write("spec.yaml", COMMON + spec), "--device", "hip:0", "--cache", "warm")
    return tool.db


@pytest.fixture
def torch(monkeypatch):
    """The double refuses the stream 0."""
    module = types.SimpleNamespace(Tensor=Tensor, stream=1, version=types.SimpleNamespace(hip="6"))
    module.cuda = types.SimpleNamespace(device=lambda index: contextlib.nullcontext())
    module._C = types.SimpleNamespace(
        _cuda_getCurrentRawStream=lambda index: module.stream, _cuda_getDevice=lambda: 0
    )
    monkeypatch.setitem(sys.modules, "torch", module)
    monkeypatch.setenv("TILESMITH_ROCM_PATH", str(BUILD / "tests/hip6"))
    arrays.library_named.cache_clear()
    yield module
    arrays.library_named.cache_clear()


@pytest.fixture
def saxpy(database, torch):
    return tilesmith.Store(database).require("saxpy", {"n": N}, arch="gfx942")


def test_a_repeated_call_skips_python_and_still_reads_its_arguments(saxpy, monkeypatch):
    y, other = tensor(1), tensor(0)
    saxpy(y, tensor(2), 0.5, N)
    monkeypatch.setattr(saxpy, "_check_and_launch", None)
    saxpy(y, tensor(3), 2, N)
    saxpy(other, y, np.float32(-1), N)
    assert (y.array == 8).all() and (other.array == -8).all()


def test_arguments_may_be_named_or_left_to_the_spec(saxpy):
    y = tensor(0)
    for _ in range(2):
        saxpy(y, tensor(1), 1.0)
        saxpy(y, tensor(1), 1.0, None)
        saxpy(y, a=1.0, in_=tensor(1))
    assert (y.array == 6).all()
    assert schema_of(saxpy.operands) == "(Tensor(a0!) y, Tensor in_, float a, SymInt? n=None) -> ()"


def test_it_launches_on_the_current_stream_or_on_the_one_given(saxpy, torch):
    y = tensor(0)
    saxpy(y, tensor(1), 1.0)
    torch.stream = 0
    with pytest.raises(tilesmith.Error, match="launch"):
        saxpy(y, tensor(1), 1.0)
    saxpy(y, tensor(1), 1.0, stream=types.SimpleNamespace(cuda_stream=7))
    assert (y.array == 2).all()


def test_another_shape_has_a_launch_of_its_own(saxpy):
    longer = saxpy.at({"n": 130})
    y = tensor(0, 130)
    longer(y, tensor(1, 130), 1.0)
    assert (y.array == 1).all() and longer is saxpy.at({"n": 130})
    assert (longer.match, longer.grid, saxpy.grid) == ("nearest", (3, 1, 1), (2, 1, 1))


@pytest.mark.parametrize("is_repeated", [False, True])
@pytest.mark.parametrize(
    ("rest", "error", "cause"),
    [
        ((tensor(1, dtype="float64"), 1.0, N), TypeError, "in holds float64, and .* float32"),
        ((tensor(1, N - 1), 1.0, N), ValueError, "in has 99 elements, and .* takes 100"),
        ((tensor(1, N + 1), 1.0, N), ValueError, "in has 101 elements"),
        ((Tensor(np.ones(2 * N, "float32")[::2]), 1.0, N), ValueError, "in is not contiguous"),
        ((tensor(1, device=-1), 1.0, N), ValueError, "in is on -1, and not on a GPU"),
        ((tensor(1, device=1), 1.0, N), ValueError, "y is on GPU 0 and in is on GPU 1"),
        ((np.ones(N, "float32"), 1.0, N), TypeError, "not numpy.ndarray"),
        ((tensor(1), "one", N), TypeError, "a must be a number of the type f32"),
        ((tensor(1), None, N), TypeError, "the argument a is missing"),
        ((tensor(1), 1.0, 2 * N), ValueError, "n is 200, and this winner was looked up for n=100"),
        ((tensor(1), 1.0, N, 0), TypeError, "takes y, in, a, n, not 5 values"),
    ],
)
def test_a_wrong_argument_launches_nothing(saxpy, is_repeated, rest, error, cause):
    y = tensor(0)
    if is_repeated:
        saxpy(y, tensor(0), 1.0, N)
    with pytest.raises(error, match=cause):
        saxpy(y, *rest)
    assert not y.array.any()


def test_a_struct_is_a_dict_or_a_tuple(database, torch):
    evaluate = tilesmith.Store(database).require("evaluate", {"n": N}, arch="gfx942")
    y = tensor(0)
    evaluate(y, {"terms": (3, 0.5), "x": tensor(2)})
    assert (y.array == 6.5).all()
    evaluate(y, (tensor(1), (2, 1), N))
    assert (y.array == 3).all()
    with pytest.raises(ValueError, match="line.x has 1 elements"):
        evaluate(y, {"terms": (3, 0.5), "x": tensor(2, 1)})


def test_a_store_says_why_it_has_no_answer(database, tmp_path):
    store = tilesmith.Store(database, count_misses=True)
    assert store.lookup("saxpy", {"n": N}, arch="sm_90") is None
    with pytest.raises(tilesmith.NoWinnerError, match="saxpi"):
        store.require("saxpi", {"n": N}, arch="gfx942")
    with pytest.raises(TypeError, match="n must be an integer or a word"):
        store.lookup("saxpy", {"n": 1.5}, arch="gfx942")
    with pytest.raises(tilesmith.Error, match="missing.db"):
        tilesmith.Store("missing.db")
    store.lookup("saxpy", {"n": 77}, arch="gfx942")
    store.save_misses("misses.csv")
    assert "n=77" in (tmp_path / "misses.csv").read_text()
