"""A value reaches the source as it was written, or is refused."""

import pytest
from kernels import doubling

CPU = "--device", "cpu"


def test_a_whole_number_with_a_point_stays_real(tilesmith):
    values = {"P": [4, 2.0, 1.0]}
    body = "if (i < n) y[i] = 1 / P * 2 * P * x[i];"
    spec = doubling(tilesmith, body, parameters=values, default={"P": 2}, constraints=["P > 1"])
    tilesmith("tune", spec, *CPU)
    trials = tilesmith.rows("trials", "k")
    assert {row["config"]["P"]: row["status"] for row in trials} == {2: "ok", 4: "wrong_result"}

    integers = doubling(tilesmith, body, parameters={"P": [2]})
    tilesmith("tune", integers, *CPU, status=1)  # the real value's trial is not taken for this one


def test_a_shapes_define_with_a_point_stays_real_at_any_shape(tilesmith):
    body = "if (i < n) y[i] = 1 / S * 2 * S * x[i];"
    spec = doubling(tilesmith, body, shapes=[{"n": 32, "S": 2.0}], defines=["S"])
    tilesmith("tune", spec, *CPU, "--budget", 1)
    tilesmith("tune", spec, *CPU, "--budget", 1, "--shape", "n=32,S=4")

    integers = doubling(tilesmith, body, shapes=[{"n": 32, "S": 2}], defines=["S"])
    tilesmith("tune", integers, *CPU, "--budget", 1, status=1)


@pytest.mark.parametrize(
    ("word", "cause"),
    [("a\\", "backslash"), ("a\\ ", "backslash"), ("a /* b", "comment"), ("/**/ a /*/", "comment")],
)
def test_a_word_that_would_change_other_source_is_refused(tilesmith, word, cause):
    for changes in {"parameters": {"P": [word]}}, {"shapes": [{"n": 1, "w": word}]}:
        error = tilesmith("space", doubling(tilesmith, **changes), status=2).err
        assert "k.yaml:" in error and cause in error
    spec = doubling(tilesmith, shapes=[{"n": 1, "w": '"a/*b"'}])
    tilesmith("space", spec)
    shape = "n=1,w=" + word.replace("\\", "\\\\")
    assert cause in tilesmith("space", spec, "--shape", shape, status=2).err


def test_yamls_capital_booleans_are_read_where_an_expression_may_stand(tilesmith):
    assert tilesmith.rows("space", doubling(tilesmith, constraints=["TRUE"]))[0]["valid"] > 0
    tilesmith("space", doubling(tilesmith, constraints=["FALSE"]), status=1)
