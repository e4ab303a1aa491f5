"""Wrong kernels are caught, and the message says which argument, where, and by how much."""

import struct

import pytest
from harness import CASES
from kernels import INDEX, by_value, doubling, on_each_device, use


@on_each_device
def test_each_fault_gets_its_status_and_the_right_kernel_wins(tilesmith, device):
    spec = CASES / "faults.yaml"
    (result,) = tilesmith.rows("tune", spec, *use(tilesmith, device), "--timeout", "2s")
    assert result["best"]["MODE"] == 0
    expected = {
        0: ("ok", ""),
        1: ("wrong_result", "z[500] was never written"),
        2: ("wrong_result", "z[7] is NaN"),
        3: ("wrong_result", "z[1000] was written, past the end"),
        4: ("wrong_result", "the input x[0] was changed"),
        5: ("crashed", "the kernel"),
        6: ("timeout", "2 s"),
        7: ("compile_failed", "faults.cu"),
    }
    trials = tilesmith.rows("trials", "faults")
    assert len(trials) == 16
    for trial in trials:
        status, words = expected[trial["config"]["MODE"]]
        assert trial["status"] == status, trial
        assert words in (trial["message"] or ""), trial
        assert (trial["time_us"] is not None) == (status == "ok")


@on_each_device
def test_subtle_faults(tilesmith, device):
    body = """
    if (i < n || P == 1) y[i] = 2 * x[i];
    if (P == 2 && i == 0) y[-1] = 0;
    if (P == 3 && i == 9) y[i] += 0.25f;
    if (P == 4 && i == 9) y[i] += 0 * x[n];
    if (P == 5 && i == 9) y[i] = 1 / (x[i] - x[i]);
    if (P == 6 && i == 0) y[n] += 1;
    if (P == 7 && i == 9) y[i] *= 1.00001f;"""
    spec = doubling(tilesmith, body, parameters={"P": list(range(8))}, shapes=[{"n": 100}])
    tilesmith("tune", spec, *use(tilesmith, device))
    trials = by_value(tilesmith)
    assert [value for value in sorted(trials) if trials[value]["status"] == "ok"] == [0, 7]
    assert "y[100] was written, past the end" in trials[1]["message"]
    assert "y[-1] was written, before the start" in trials[2]["message"]
    assert "1 of 100 elements differ, by up to 0.25" in trials[3]["message"]
    assert "y[9] is NaN" in trials[4]["message"]
    assert "inf" in trials[5]["message"]
    assert "y[100] was written" in trials[6]["message"]


@on_each_device
def test_an_inout_buffer_is_restored_before_every_launch(tilesmith, device):
    tilesmith.write(
        "add.cu",
        f"""__global__ void k(int *y, int *spare) {{ {INDEX}
            if (y[i] != 5 || spare[i] != 0) *(volatile int *)16 = P;
            y[i] += 1;
            spare[i] = 1;
        }}""",
    )
    arguments = [
        {"name": "y", "type": "i32", "count": "n", "role": "inout", "fill": 5},
        {"name": "spare", "type": "i32", "count": "n + P", "role": "scratch", "fill": "zero"},
    ]
    spec = doubling(
        tilesmith, source="add.cu", arguments=arguments, verify="default", parameters={"P": [0, 1]}
    )
    (result,) = tilesmith.rows("tune", spec, *use(tilesmith, device))
    assert result["statuses"]["ok"] == 2
    assert all(trial["samples"] > 1 for trial in by_value(tilesmith).values())


@on_each_device
def test_an_unwritten_integer_is_caught_whatever_it_should_be(tilesmith, device):
    tilesmith.write(
        "bytes.cu",
        f"__global__ void k(unsigned char *y) {{ {INDEX} if (i + 1 != P) y[i] = i; }}",
    )
    spec = doubling(
        tilesmith,
        source="bytes.cu",
        shapes=[{"n": 256}],
        arguments=[{"name": "y", "type": "u8", "count": "n", "role": "out"}],
        parameters={"P": [0, 1, 0xA6, 256]},
        verify="default",
    )
    tilesmith("tune", spec, *use(tilesmith, device))
    for value, trial in by_value(tilesmith).items():
        assert not value or f"y[{value - 1}] was never written" in trial["message"]


def npy(values, kind="<f4"):
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': ({len(values)},), }}\n"
    data = struct.pack(f"<{len(values)}{'f' if kind == '<f4' else 'd'}", *values)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def with_files(tilesmith, saved_input):
    (tilesmith.folder / "x.npy").write_bytes(saved_input)
    (tilesmith.folder / "y.raw").write_bytes(struct.pack("<128f", *range(0, 256, 2)))
    return doubling(
        tilesmith,
        "y[i] = (2 + P) * x[i];",
        parameters={"P": [0, 1]},
        arguments=[
            {"name": "y", "type": "f32", "count": "n", "role": "out"},
            {"name": "x", "type": "f32", "count": "n", "fill": "x.npy"},
            {"name": "n", "type": "i32", "value": "n"},
        ],
        verify={"expected": {"y": "y.raw"}},
    )


@on_each_device
def test_inputs_and_expected_outputs_from_files(tilesmith, device):
    spec = with_files(tilesmith, npy(range(128)))
    (result,) = tilesmith.rows("tune", spec, *use(tilesmith, device))
    assert result["best"] == {"P": 0}
    assert "y[1] is 3, and should be 2" in by_value(tilesmith)[1]["message"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (npy(range(20000), "<f8"), "'<f8'"),
        (npy(range(100)), "400 bytes of data (100 elements)"),
        (npy([0])[:20], "header is cut short"),
        (npy(range(128))[:-10], "its header says 128 elements, and 125 follow"),
        (bytes(1024), "8 for each element"),
        (b"PK\3\4" + bytes(100000), "NumPy's .npz"),
        (b"1.0e+00\n" * 128, "is text"),
    ],
    ids=["type", "size", "header", "cut", "raw type", "archive", "text"],
)
def test_a_file_that_does_not_fit_is_refused(tilesmith, saved, cause):
    result = tilesmith("tune", with_files(tilesmith, saved), "--device", "cpu", status=2)
    assert "x.npy" in result.err and cause in result.err


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("if (i < n - 1) y[i] = 0;", "y[127] unwritten or NaN"),
        ("y[i] = 0;", "y[128] was written"),
        ("nonsense", "does not compile"),
        ("*(volatile int *)16 = 0;", "reference"),
    ],
)
@on_each_device
def test_a_broken_reference_is_bad_input_and_blames_no_trial(tilesmith, device, body, cause):
    spec = doubling(tilesmith)
    tilesmith.write(
        "reference.cu", f"__global__ void plain(float *y, float *x, int n) {{ {INDEX} {body} }}"
    )
    assert cause in tilesmith("tune", spec, *use(tilesmith, device), status=2).err
    assert tilesmith.rows("trials", "k", status=None) == []


def test_only_an_explicit_none_skips_verification_and_the_result_says_so(tilesmith):
    spec = doubling(tilesmith, "", verify="none")
    result = tilesmith("tune", spec, "--device", "cpu", "--json")
    assert result.rows[0]["verified"] is False
    assert "unverified" in result.err


@on_each_device
@pytest.mark.parametrize("kind", ["f16", "bf16"])
def test_sixteen_bit_floats_are_filled_in_range_and_compared_by_value(tilesmith, device, kind):
    one = {"f16": 0x3C00, "bf16": 0x3F80}[kind]
    tilesmith.write(
        "half.cu",
        f"""__global__ void k(unsigned short *y, const unsigned short *x) {{ {INDEX}
            if (x[i] != (0x8000 | {one}) && (x[i] & 0x7fff) >= {one}) *(volatile int *)16 = 0;
            y[i] = x[i] + P;
        }}""",
    )
    spec = doubling(
        tilesmith,
        source="half.cu",
        shapes=[{"n": 8192}],
        parameters={"P": [0, 1, 16]},
        arguments=[
            {"name": "y", "type": kind, "count": "n", "role": "out"},
            {"name": "x", "type": kind, "count": "n"},
        ],
        verify="default",
    )
    tilesmith("tune", spec, *use(tilesmith, device))
    statuses = {value: trial["status"] for value, trial in by_value(tilesmith).items()}
    assert statuses == {0: "ok", 1: "ok", 16: "wrong_result"}
