"""<tilesmith.cuh>: conversions against NumPy, lanes against loops, and a build by nvcc alone."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import SOURCE

KERNELS = SOURCE / "tests" / "templates" / "header.cu"
DEVICES = ["cpu", "cpu:64", "cuda:0", "hip:0"]
SHORT_NAMES = "T: [1], N: [1], n: [1], i: [1], size: [1], width: [1], value: [1]"


def require_all_right(tilesmith, device, spec, kernel, count, source=KERNELS):
    if not device.startswith("cpu"):
        tilesmith.need_gpu(device.split(":")[0])
    path = tilesmith.write("spec.yaml", f"kernel: {kernel}\nsource: {source}\n{spec}")
    tilesmith("tune", path, "--device", device, "--strategy", "grid", "--timeout", "120s")
    trials = tilesmith.rows("trials", kernel)
    assert [(row["status"], row["message"]) for row in trials] == [("ok", "")] * count


def conversions(dtype):
    """Every finite magnitude, and floats on and beside each tie between two neighbours."""
    infinity = 0x7C00 if dtype == "f16" else 0x7F80
    bits = np.arange(infinity + 1, dtype=np.uint16)
    exact = bits.view(np.float16) if dtype == "f16" else (bits.astype(np.uint32) << 16).view("f4")
    exact = exact.astype(np.float32)
    low, values = bits[:-1], exact.astype(np.float64)
    values[-1] = 2 * values[-2] - values[-3]  # where the next number would be, without overflow
    ties = ((values[:-1] + values[1:]) / 2).astype(np.float32)
    wide = np.concatenate([exact, np.nextafter(ties, -1), ties, np.nextafter(ties, np.inf)])
    narrowed = np.concatenate([bits, low, low + low % 2, low + 1])
    count = len(wide) + -len(wide) % 4

    def both_signs(array):
        unsigned = np.resize(array, count).view(f"u{array.itemsize}")
        sign = unsigned.dtype.type(1 << (8 * array.itemsize - 1))
        return np.concatenate([unsigned, unsigned | sign])

    return {
        "widened": both_signs(exact),
        "narrowed": both_signs(narrowed),
        "narrow": both_signs(bits),
        "wide": both_signs(wide).view(np.float32),
    }


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("device", ["cpu", "cuda:0", "hip:0"])
def test_conversions_round_to_nearest_even(tilesmith, device, dtype):
    arrays = conversions(dtype)
    for name, array in arrays.items():
        np.save(tilesmith.folder / f"{name}.npy", array)
    spec = f"""
shapes: [{{length: {len(arrays["wide"])}, dtype: {dtype}}}]
parameters: {{VEC: [1, 4]}}
launch: {{block: [256], grid: ["ceil_div(length, 256 * VEC)"]}}
arguments:
  - {{name: widened, type: u32, count: length, role: out, expected: widened.npy}}
  - {{name: narrowed, type: u16, count: length, role: out, expected: narrowed.npy}}
  - {{name: narrow, type: u16, count: length, fill: narrow.npy}}
  - {{name: wide, type: f32, count: length, fill: wide.npy}}
  - {{name: count, type: i32, value: length}}
"""
    require_all_right(tilesmith, device, spec, "convert", 2)


def float8_values(fraction_bits, bias, specials):
    exponent, fraction = np.divmod(np.arange(128), 2**fraction_bits)
    significand = fraction / 2**fraction_bits + (exponent > 0)
    magnitudes = significand * 2.0 ** (np.maximum(exponent, 1) - bias)
    values = np.concatenate([magnitudes, -magnitudes]).astype(np.float32)
    values[list(specials)] = list(specials.values())
    return values


@pytest.mark.parametrize("device", ["cpu", "cuda:0", "hip:0"])
def test_eight_bit_floats_widen_exactly(tilesmith, device):
    e5m2_nans = dict.fromkeys([0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF], np.nan)
    values = [
        float8_values(3, 7, {0x7F: np.nan, 0xFF: np.nan}),
        float8_values(2, 15, {0x7C: np.inf, 0xFC: -np.inf, **e5m2_nans}),
        float8_values(3, 8, {0x80: np.nan}),
        float8_values(2, 16, {0x80: np.nan}),
    ]
    assert [row[np.isfinite(row)].max() for row in values] == [448, 57344, 240, 57344]
    np.save(tilesmith.folder / "out.npy", np.concatenate(values).view(np.uint32))
    spec = "launch: {block: [256], grid: [1]}\n"
    spec += "arguments: [{name: out, type: u32, count: 1024, role: out, expected: out.npy}]\n"
    require_all_right(tilesmith, device, spec, "widen", 1, KERNELS.with_name("float8.cu"))


@pytest.mark.parametrize("device", DEVICES)
def test_lanes_and_reductions(tilesmith, device):
    spec = f"""
shapes: [{{threads: 192, dtype: f16}}]
parameters: {{VEC: [1], ACROSS: [192, 16], {SHORT_NAMES}}}
launch: {{block: [ACROSS, threads / ACROSS], grid: [1]}}
arguments:
  - {{name: out, type: i32, count: 7 * threads, role: out}}
  - {{name: in, type: i32, count: threads, fill: {{from: -1000, to: 1000}}}}
  - {{name: threads, type: i32, value: threads}}
verify: {{reference: lanes_reference, threads: threads}}
"""
    require_all_right(tilesmith, device, spec, "lanes", 2)


def test_nvcc_alone_keeps_the_register_budget(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not on the PATH")
    defines = ["TSM_BLOCK_THREADS=128", "BLOCK_X=32", "BLOCK_Y=4", "VEC=4", "STRIP=16"]

    def registers(budget):
        command = ["nvcc", "-cubin", "-arch=sm_90", "--resource-usage", "-o", tmp_path / "out"]
        command += [f"-D{define}" for define in [*defines, f"TSM_REGISTER_BUDGET={budget}"]]
        command += ["-I", SOURCE / "templates", SOURCE / "templates" / "stencil.cu"]
        log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        return int(re.search(r"Used (\d+) registers", log)[1])

    assert registers(32) <= 32 < registers(0)
