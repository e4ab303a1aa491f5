"""The code that the templates' defaults become on AMD's matrix units."""

import pytest
from template_paths import CONFIGS, PORTABLE, attention, decoding

PRODUCT = "m=128,n=128,k=128,dtype={}"
FORMS = {
    "gfx942": {"f16": "16x16x16_f16", "bf16": "16x16x16_bf16", "f8e4m3fnuz": "16x16x32_fp8_fp8"},
    "gfx950": {"f16": "16x16x32_f16", "bf16": "16x16x32_bf16", "f8e4m3": "16x16x32_fp8_fp8"},
}


def explain(tilesmith, name, target, *options):
    tilesmith.need_compiler("hip")
    spec = CONFIGS / f"{name}.yaml"
    (row,) = tilesmith.rows("explain", spec, "--target", target, "--budget", "1ms", *options)
    if any("cannot compile for" in line["finding"] for line in row["lines"]):
        pytest.skip(f"this hipRTC lacks {target}")
    return row


@pytest.mark.parametrize("target", FORMS)
def test_each_type_takes_the_targets_widest_instruction(tilesmith, target):
    f16, bf16, fp8 = FORMS[target]
    for name, dtype, shape in [
        ("half_gemm", f16, PRODUCT.format(f16)),
        ("half_gemm", bf16, PRODUCT.format(bf16)),
        ("fp8_gemm", fp8, PRODUCT.format(fp8)),
        ("attention", bf16, attention(64, 64, 0, 128, bf16)),
        ("paged_attention", f16, decoding(64, 16, 64, f16)),
    ]:
        row = explain(tilesmith, name, target, "--shape", shape, "--disassemble")
        used = {word for word in row["steps"][0]["code"].split() if word.startswith("v_mfma")}
        assert used == {f"v_mfma_f32_{FORMS[target][dtype]}"}, name
        assert row["spill_bytes"] == 0, name


def test_no_default_spills_on_gfx950(tilesmith):
    assert not [name for name in PORTABLE if explain(tilesmith, name, "gfx950")["spill_bytes"]]
