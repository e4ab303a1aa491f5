"""Every path of every template is right on a GPU, at awkward and at huge shapes."""

import shutil
import subprocess

import pytest
from harness import PROGRAM
from template_paths import (
    CONFIGS,
    HOPPER,
    PORTABLE,
    attention,
    decoding,
    each,
    failures,
    whole_config,
)

GRIDS = ["rows=1031,cols=2052", "rows=1028,cols=1031", "rows=1,cols=1"]
ROWS = [
    "rows=5,cols=20001,dtype=bf16",
    "rows=37,cols=768,dtype=bf16",
    "rows=301,cols=333,dtype=f16",
    "rows=1,cols=1,dtype=f32",
]
PRODUCTS = ["m=2100,n=2568,k=1040", "m=300,n=267,k=333", "m=300,n=267,k=560", "m=1,n=8,k=16"]
AWKWARD = {
    "transpose": [*GRIDS, "rows=3,cols=70004", "rows=70004,cols=3"],
    "sum": ["n=3000001", "n=1"],
    "softmax": ROWS,
    "layer_norm": ROWS,
    "rms_norm": ROWS,
    "stencil": GRIDS,
    "convolution": [f"{s},filter_size={size}" for s, size in zip(GRIDS, (15, 4, 1), strict=True)],
    "gemm": ["m=1100,n=1368,k=392", *PRODUCTS[1:]],
    "half_gemm": [
        f"{s},dtype={t}" for s, t in zip(PRODUCTS, ("bf16", "f16", "bf16", "bf16"), strict=True)
    ],
    "fp8_gemm": [f"{shape},dtype=f8e4m3" for shape in PRODUCTS],
    "attention": [
        attention(1000, 1111, 1, 128, "bf16"),
        attention(9001, 333, 1, 128, "bf16"),
        attention(5000, 333, 0, 64, "f16"),
        attention(1, 1, 0, 64, "f16"),
    ],
    "paged_attention": [decoding(5000, 16, 128, "bf16"), decoding(77, 5, 64, "f16", heads=40)],
}

HUGE_GRID = "rows=65540,cols=32772"
HUGE_ROWS = [f"{HUGE_GRID},dtype=bf16", "rows=2800001,cols=768,dtype=bf16"]
HUGE_PRODUCTS = ["m=65540,n=32776,k=32", "m=524300,n=8,k=4112", "m=1,n=524304,k=4112"]
HUGE = {
    "transpose": [HUGE_GRID],
    "sum": [f"n={2**31 + 12345}"],
    "softmax": HUGE_ROWS,
    "layer_norm": HUGE_ROWS,
    "rms_norm": HUGE_ROWS,
    "stencil": [HUGE_GRID],
    "convolution": [f"{HUGE_GRID},filter_size=3"],
    "gemm": HUGE_PRODUCTS,
    "half_gemm": [f"{shape},dtype=bf16" for shape in HUGE_PRODUCTS],
    "fp8_gemm": [f"{shape},dtype=f8e4m3" for shape in HUGE_PRODUCTS],
    "attention": [attention(130, 130, 1, 128, "bf16", batch=4100, heads=32, kv_heads=32)],
    "paged_attention": [decoding(4200, 16, 128, "bf16", batch=512, heads=8, kv_heads=8)],
}


def paths_on(tilesmith, backend, name):
    tilesmith.need_gpu(backend)
    device = next(row for row in tilesmith.rows("devices") if row["device"] == f"{backend}:0")
    hoppers = HOPPER.get(name, []) if device["arch"] == "sm_90" else []
    return ["", *PORTABLE[name], *hoppers]


def race(backend, name, paths, shape):
    options = [f"--device={backend}:0", "--cache=warm", "--time=1ms", "--timeout=60s"]
    options += each("config", [whole_config(name, changes) for changes in paths])
    return ["race", CONFIGS / f"{name}.yaml", f"--shape={shape}", *options]


def verify(tilesmith, backend, name, paths, shapes):
    for shape in shapes:
        rows = tilesmith.rows(*race(backend, name, paths, shape))
        assert len(rows) == len(paths) and not failures(rows), shape


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_at_awkward_shapes(tilesmith, backend, name):
    verify(tilesmith, backend, name, paths_on(tilesmith, backend, name), AWKWARD[name])


@pytest.mark.parametrize("name", HUGE)
@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_past_2_to_the_31_elements(tilesmith, backend, name):
    """Needs about 40 GB of the GPU's memory. Constraints forbid scratch of such a size."""
    paths = paths_on(tilesmith, backend, name)
    paths = [path for path in paths if "LAUNCHES=2" not in path and "REPACK=1" not in path]
    verify(tilesmith, backend, name, paths, HUGE[name])


SANITIZED = {
    **{name: shapes[-1:] for name, shapes in AWKWARD.items()},
    **dict.fromkeys(["softmax", "layer_norm", "rms_norm"], ROWS[:2]),
    "transpose": ["rows=3,cols=300", "rows=260,cols=136"],
    "gemm": ["m=130,n=136,k=144"],
    "half_gemm": ["m=130,n=264,k=528,dtype=bf16", "m=20,n=67,k=333,dtype=bf16"],
    "fp8_gemm": ["m=130,n=136,k=656,dtype=f8e4m3"],
    "attention": [attention(200, 420, 1, 128, "bf16", batch=1, heads=2, kv_heads=1)],
}


@pytest.mark.parametrize("name", SANITIZED)
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_clean_under_compute_sanitizer(tilesmith, tool, name):
    paths = paths_on(tilesmith, "cuda", name)
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on the PATH")
    for shape in SANITIZED[name]:
        command = ["compute-sanitizer", f"--tool={tool}", "--target-processes=all"]
        command += ["--print-limit=4", PROGRAM, *race("cuda", name, paths, shape), "--json"]
        output = subprocess.run(
            command, env=tilesmith.env, stdout=subprocess.PIPE, text=True
        ).stdout
        assert output.count('"status":"ok"') == len(paths), output
        assert "SUMMARY: 0 errors" in output or "SUMMARY: 0 hazards" in output, output
