"""Where a winner is verified, and what a lookup may serve."""

import shutil

import pytest
from kernels import doubling
from lookups import CPU, answer, faulty, query, served, shapes, tune


def refusal(tilesmith, n, *options):
    return tilesmith("lookup", "k", "--arch", "cpu32", *shapes(n), *options, status=1).err


def test_each_row_of_the_lookup_table(tilesmith):
    arguments = [
        {"name": "y", "type": "f32", "count": "n * 2", "role": "inout"},
        {"name": "x", "type": "f32", "count": "n"},
        {"name": "n", "type": "i32", "value": "n"},
    ]
    (result,) = tune(tilesmith, faulty(tilesmith, "n < 4", [0], arguments=arguments))
    low, high = result["range"]["n"]
    assert low == 4 and high > 4 * 128 and result["limits"] == {"n": [4, None]}
    (shown,) = tilesmith.rows("show")
    assert (shown["range"], shown["limits"]) == (result["range"], result["limits"])
    assert f"n=4..{high}" in tilesmith("show").out
    for n in (4, 128, high):
        assert not answer(tilesmith, n, "--strict")["extrapolated"]
    assert answer(tilesmith, high + 1)["extrapolated"]
    assert answer(tilesmith, 2**30 - 1)["extrapolated"]
    assert "strict" in refusal(tilesmith, high + 1, "--strict")
    assert "failed" in refusal(tilesmith, 3)
    assert "2^31" in refusal(tilesmith, 2**30)
    assert answer(tilesmith, 2**30, "--default") is None


def test_a_failed_trial_at_one_shape_limits_the_winners_of_others(tilesmith):
    spec = faulty(tilesmith, "n > 5000", [0])
    tune(tilesmith, spec)
    assert answer(tilesmith, 6000)["extrapolated"]
    tune(tilesmith, spec, *shapes(6000), "--db", "node.db", status=1)
    tilesmith("merge", "node.db", "-o", tilesmith.db)
    tilesmith("publish", "-o", "two.db")
    tilesmith("publish", "-o", "one.db", "--format", 1)
    for db in (tilesmith.db, "two.db", "one.db"):
        found = [served(tilesmith, n, "--db", db) for n in (1000, 5500, 6000, 9000)]
        assert found == [0, None, None, None]
        assert answer(tilesmith, 6000, "--db", db, "--default") is None


def test_a_binary_is_probed_once_and_its_winners_share_a_range(tilesmith):
    first, second = tune(tilesmith, faulty(tilesmith, values=[0]), *shapes(128, 5000))
    assert first["probes"] >= 5 and second["probes"] == 0
    assert [row["range"] for row in tilesmith.rows("show")] == [{"n": [1, 5000]}] * 2


@pytest.mark.parametrize("verify", ["default", "none"])
def test_agreeing_with_itself_proves_no_other_shape(tilesmith, verify):
    tune(tilesmith, faulty(tilesmith, values=[0], verify=verify), *shapes(128, 256))
    assert not answer(tilesmith, 128, "--strict")["extrapolated"]
    assert answer(tilesmith, 200)["extrapolated"]
    assert answer(tilesmith, 200, "--strict") is None


def test_a_shape_at_which_the_spec_has_no_meaning_counts_for_nothing(tilesmith):
    launch = {"block": 64, "grid": "ceil_div(n, 64) + 0 / (n / 10)"}
    result = tilesmith("tune", doubling(tilesmith, launch=launch), *CPU, "--json")
    assert "fails" not in result.err
    assert result.rows[0]["range"]["n"][0] == 10 and result.rows[0]["limits"]["n"] == [None, None]


def test_a_recheck_that_fails_a_shape_keeps_other_winners_from_it(tilesmith):
    tune(tilesmith, faulty(tilesmith, values=[0]), *shapes(128, 700))
    faulty(tilesmith, "n == 700", [0])
    tilesmith("recheck", *CPU, "--tolerance", "100000%", status=1)
    assert [served(tilesmith, n) for n in (128, 200, 700)] == [0, 0, None]


def test_damage_to_a_range_or_to_rules_is_seen_and_not_copied(tilesmith):
    spec = faulty(tilesmith, "n < 4", [0], constraints=["n < 900"])
    tune(tilesmith, spec)
    for sql in [
        "UPDATE probe SET outcome = 'passed'",
        "UPDATE probe SET shape = 'n=9999' WHERE shape = 'n=129'",
        "UPDATE rules SET text = replace(text, '900', '901')",
        "UPDATE winner SET config = 'P=1'",
    ]:
        bad = shutil.copy(tilesmith.db, tilesmith.folder / "bad.db")
        query(bad, sql)
        for command in [
            ["lookup", "k", "--arch", "cpu32", *shapes(128), "--db", bad],
            ["publish", "--db", bad, "-o", "out.db"],
            ["merge", bad, "-o", "out.db"],
        ]:
            assert "damaged" in tilesmith(*command, status=2).err
    tune(tilesmith, spec, "--db", bad)
    assert served(tilesmith, 128, "--db", bad) == 0


def test_a_weak_check_is_warned_of_and_stays_with_the_winner(tilesmith):
    verify = {"reference": "plain", "source": "reference.cu", "threads": "n", "atol": 100}
    spec = doubling(tilesmith, verify=verify)
    first = tilesmith("tune", spec, *CPU, "--json")
    weakness = first.rows[0]["weak_check"]
    assert "zeros" in weakness and first.err.count(f"warning: {weakness}") == 1
    assert tune(tilesmith, spec)[0]["weak_check"] == weakness
    assert tilesmith.rows("show")[0]["weak_check"] == weakness
