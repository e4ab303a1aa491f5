"""The spec as last tuned decides what every winner of its kernel may serve."""

import json
import shutil
import struct

import pytest
from kernels import by_value, doubling
from lookups import CPU, answer, faulty, query, served, shapes, tune
from results import store, trial


@pytest.fixture
def tuned(tilesmith):
    """P=0 has won at n=128 and at n=256."""
    tune(tilesmith, faulty(tilesmith), *shapes(128, 256))
    return tilesmith


@pytest.mark.parametrize(
    "change", [{"constraints": ["P != 0"]}, {"values": [1, 2]}], ids=["constraint", "value"]
)
def test_a_withdrawal_reaches_every_shape_and_survives_any_merge(tuned, change):
    old = shutil.copy(tuned.db, tuned.folder / "old.db")
    result = tuned("tune", faulty(tuned, default={"P": 1}, **change), *CPU, "--db", "new.db")
    assert "P=1" in result.out
    tuned("merge", old, "new.db", "-o", "one.db")
    tuned("merge", old, "-o", "new.db")
    tuned("merge", "new.db", "-o", old)
    warnings = tuned("tune", "k.yaml", *CPU).err
    assert "(P=0) is withdrawn" in warnings and "1 other winner of k will not serve" in warnings
    tuned("merge", "new.db", "-o", tuned.db)
    assert tuned.rows("publish", "-o", "published.db")[0]["winners"] == 1
    for db in ("one.db", "new.db", old, tuned.db, "published.db"):
        assert [served(tuned, n, "--db", db) for n in (128, 256)] == [1, 1]
        assert served(tuned, 256, "--db", db, "--default") == 1
    assert [bool(row["withdrawn"]) for row in tuned.rows("show")] == [False, True]

    tune(tuned, faulty(tuned))
    assert [answer(tuned, n)["match"] for n in (128, 256)] == ["exact"] * 2
    assert served(tuned, 128) == 0


def test_a_constraint_on_shapes_holds_even_where_it_leaves_nothing_to_tune(tuned):
    tuned("publish", "-o", "published.db")
    tune(tuned, faulty(tuned, constraints=["n <= 200"]), *shapes(300), status=1)
    tuned("publish", "-o", "one.db", "--format", 1)
    for db in (tuned.db, "one.db"):
        assert [served(tuned, n, "--db", db) for n in (128, 200, 201, 256)] == [0, 0, None, None]
    tuned("tune", faulty(tuned, constraints=["n > 999"]), "--device", "cpu:64", status=1)
    assert tuned.rows("publish", "-o", "published.db")[0]["winners"] == 0
    assert served(tuned, 128, "--db", "published.db") is None


def test_a_dropped_constraint_does_not_vouch_for_what_it_ruled_out(tilesmith):
    tune(tilesmith, faulty(tilesmith, "n % 64", [0], constraints=["n % 64 == 0"]))
    assert served(tilesmith, 256) == 0
    tune(tilesmith, faulty(tilesmith, "n % 64", [0]), *shapes(192))
    assert [served(tilesmith, n) for n in (128, 192, 150, 200)] == [0, 0, None, None]


def test_an_older_source_serves_until_its_arguments_change(tuned):
    spec = faulty(tuned, "n < 0")
    tune(tuned, spec)
    assert answer(tuned, 256)["older_source"]
    renamed = json.loads(spec.read_text())
    renamed["arguments"][1]["count"] = "n + 1"
    spec.write_text(json.dumps(renamed))
    tune(tuned, spec)
    assert answer(tuned, 256)["tuned_shape"] == {"n": 128}


def test_a_new_check_shape_binds_winners_that_were_not_tuned_again(tilesmith):
    def spec(**changes):
        return faulty(tilesmith, "n == 333", constraints=["P == 1 or n != 256"], **changes)

    tune(tilesmith, spec(default={"P": 1}), *shapes(128, 256))
    assert served(tilesmith, 333) == 1
    tune(tilesmith, spec(default={"P": 1}, check_shapes=[{"n": 333}]), *shapes(128))
    assert [served(tilesmith, n) for n in (128, 256, 333, 400)] == [0, 1, None, None]


def test_results_verified_against_another_default_do_not_count(tilesmith):
    def spec(default):
        return faulty(tilesmith, "P == 0", [0, 1, 2], default={"P": default}, verify="default")

    tune(tilesmith, spec(0), *shapes(128, 256))
    assert served(tilesmith, 256) == 0
    tune(tilesmith, spec(2))
    assert served(tilesmith, 128) == 1 and served(tilesmith, 256) != 0
    assert tune(tilesmith, spec(2))[0]["statuses"]["ok"] == 2


def test_verdicts_of_a_weaker_check_are_not_trusted_either_way(tilesmith):
    spec = faulty(tilesmith, "P < 12", [*range(13), 40], default={"P": 40})
    tune(tilesmith, spec, "--strategy", "grid")
    query(tilesmith.db, "DELETE FROM winner")
    query(tilesmith.db, "UPDATE trial SET checked = '', status = 'ok', time_us = 1 + rowid / 99.0")
    query(tilesmith.db, "UPDATE trial SET status = 'wrong_result' WHERE config IN ('P=0', 'P=12')")
    query(tilesmith.db, "UPDATE trial SET time_us = 9999 WHERE config = 'P=40'")
    (result,) = tune(tilesmith, spec)
    assert (result["best"], result["measured"]) == ({"P": 12}, 1)
    assert result["statuses"]["wrong_result"] == 12


def test_warm_and_cold_times_never_compete(tuned):
    tune(tuned, faulty(tuned), "--cache", "warm", "--db", "warm.db")
    query(tuned.db, "UPDATE trial SET time_us = 0.001 WHERE config = 'P=1'")
    tuned("merge", "warm.db", "-o", tuned.db)
    assert tuned.rows("show")[0]["method"].startswith("cold")
    assert tune(tuned, "k.yaml", "--cache", "warm")[0]["best"] == {"P": 0}
    assert tuned.rows("show")[0]["method"].startswith("warm")

    trials = [trial({"P": 1}, 5, method="warm/1"), trial({"P": 2}, 9), trial({"P": 1}, 18)]
    store(tuned, trials, "--default", "P=1")
    (imported,) = tuned.rows("show", "blur")
    assert (imported["best"], imported["speedup"]) == ({"P": 2}, 2)


def test_a_changed_data_file_of_one_shape_is_verified_against(tilesmith):
    def expect(value):
        (tilesmith.folder / "y128.bin").write_bytes(struct.pack("f", value) * 128)

    arguments = [
        {"name": "y", "type": "f32", "count": "n", "role": "out", "expected": "y{n}.bin"},
        {"name": "x", "type": "f32", "count": "n", "fill": 1},
        {"name": "n", "type": "i32", "value": "n"},
    ]
    expect(3)
    spec = faulty(tilesmith, "P == 0", arguments=arguments, verify=None)
    assert tune(tilesmith, spec)[0]["best"] == {"P": 0}
    expect(2)
    assert tune(tilesmith, spec)[0]["best"] == {"P": 1}
    assert [served(tilesmith, n) for n in (128, 129)] == [1, None]


def test_equal_times_are_not_taken_for_equal_code(tilesmith):
    spec = faulty(tilesmith, values=[2, 1, 0])
    tune(tilesmith, spec, "--strategy", "grid")
    query(tilesmith.db, "DELETE FROM winner")
    query(tilesmith.db, "UPDATE trial SET time_us = 50")
    assert list(by_value(tilesmith))[-1] == 0
    assert tune(tilesmith, spec)[0]["best"] == {"P": 0}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"body": "if (i < n) y[i] = x[i] * 2;"}, "kernel"),
        ({"constraints": ["n > 1"]}, "constraints"),
    ],
)
def test_two_specs_under_one_name_are_an_error_in_a_sweep(tilesmith, change, cause):
    doubling(tilesmith)
    first = tilesmith.folder / "first"
    first.mkdir()
    for name in ("k.yaml", "k.cu", "reference.cu"):
        shutil.copy(tilesmith.folder / name, first)
    doubling(tilesmith, **change)
    sweep = tilesmith.write("sweep.yaml", "specs:\n- first/k.yaml\n- first/k.yaml\n- k.yaml\n")
    message = tilesmith("sweep", sweep, *CPU, status=2).err
    assert (
        "sweep.yaml:4: first/k.yaml and k.yaml have the same name" in message and cause in message
    )
    assert not tilesmith.db.exists()
