"""Tuning and launching with PyTorch, CuPy and JAX, on a GPU."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import BUILD, SOURCE, Tilesmith

import tilesmith

EXAMPLES = SOURCE / "tools/examples"
N = 5000


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    program = Tilesmith(tmp_path_factory.mktemp("gpu"))
    program.need_gpu("cuda")
    program("tune", EXAMPLES / "swiglu.yaml", "--shape", f"n={N}", "--budget", 2)
    return tilesmith.Store(program.db)


def swiglu(gate, up):
    return gate / (1 + np.e**-gate) * up


def random_arrays(convert):
    return [convert(np.random.default_rng(seed).random(N, "float32")) for seed in range(3)]


def tune_on(gate, up):
    """Returns the types of the arrays that the reference got."""
    types = set()

    def reference(gate, up):
        types.add(type(gate))
        return swiglu(gate, up)

    options = {"arguments": {"gate": gate, "up": up}, "reference": reference, "budget": 2}
    tilesmith.tune(EXAMPLES / "swiglu.yaml", {"n": N}, **options)
    return types


def test_the_example(store, tmp_path):
    pytest.importorskip("torch")
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    env = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    subprocess.run([sys.executable, "swiglu.py"], check=True, env=env)


def test_pytorch(store):
    torch = pytest.importorskip("torch")
    gate, up, out = random_arrays(lambda array: torch.from_numpy(array).cuda())
    assert tune_on(gate, up) == {torch.Tensor}
    winner = store.lookup("swiglu", {"n": N})
    winner(out, gate, up)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        gate.fill_(1)
        winner(out, gate, up)
    torch.cuda.synchronize()
    torch.testing.assert_close(out, swiglu(gate, up))
    strided = torch.ones(2 * N, device="cuda")[::2]
    wrong = {"float16": up.half(), "4999": up[1:], "on cpu": up.cpu(), "contiguous": strided}
    for cause, array in wrong.items():
        with pytest.raises(tilesmith.InputError, match=cause):
            winner(out, gate, array)
    operator = winner.torch_op("test::swiglu", shape=lambda out, *_: {"n": out.numel()})
    torch.library.opcheck(operator, (out, gate, up), test_utils=("test_schema", "test_faketensor"))
    operator(out[:99].zero_(), gate[:99], up[:99])
    torch.testing.assert_close(out, swiglu(gate, up))


def test_cupy(store):
    cupy = pytest.importorskip("cupy")
    gate, up, out = random_arrays(cupy.asarray)
    assert tune_on(gate, up) == {cupy.ndarray}
    winner = store.lookup("swiglu", {"n": N})
    twice = swiglu(swiglu(gate.get(), up.get()), up.get())
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        winner(out, gate, up)
        winner(out, out, up)
        graph = stream.end_capture()
        assert not np.allclose(out.get(), twice)
        graph.launch()
        np.testing.assert_allclose(out.get(), twice, rtol=1e-5)
    with pytest.raises(tilesmith.InputError, match="contiguous"):
        winner(out, gate, up[::-1])


def test_jax(store, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    gate, up, out = random_arrays(jax.numpy.asarray)
    before = np.array(out)
    assert tune_on(gate, up) == {type(gate)}
    winner = store.lookup("swiglu", {"n": N})
    np.testing.assert_allclose(winner(out, gate, up), swiglu(gate, up), rtol=1e-5)
    compiled = jax.jit(lambda x: winner(jax.numpy.empty_like(x), 2 * x, up, N) + 1)
    np.testing.assert_allclose(compiled(gate), swiglu(2 * gate, up) + 1, rtol=1e-5)
    np.testing.assert_array_equal(out, before)
