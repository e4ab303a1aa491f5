"""Budgets, resuming, keys, and which winner is stored."""

import json

import pytest
from kernels import by_value, doubling, on_each_device, slowed, use

CPU = ["--device", "cpu"]


def tune(tilesmith, spec, *options):
    (result,) = tilesmith.rows("tune", spec, *CPU, *options)
    return result


def served(tilesmith, shape="n=128", **options):
    return tilesmith.rows("lookup", "k", "--arch", "cpu32", "--shape", shape, **options)


@pytest.mark.parametrize("strategy", ["bayes", "grid", "random"])
def test_the_budget_is_the_number_of_trials_and_a_larger_one_resumes(tilesmith, strategy):
    spec = slowed(tilesmith, list(range(1, 30)), default={"P": 7})
    for budget, measured in [(1, 1), (2, 1), (5, 3), (5, 0)]:
        result = tune(tilesmith, spec, "--strategy", strategy, "--budget", budget)
        assert (result["measured"], result["trials"]) == (measured, budget)
        assert result["default_time_us"] > 0
    assert len(tilesmith.rows("trials", "k")) == 5


def test_the_time_limit_ends_a_search_and_a_winner_is_still_stored(tilesmith):
    spec = slowed(tilesmith, list(range(1, 3000)), delay="P % 7")
    tune(tilesmith, spec, "--budget", 1)
    result = tune(tilesmith, spec, "--strategy", "grid", "--time", "2s")
    assert result["stop_reason"] == "its time was up"
    assert result["trials"] < 2999
    assert served(tilesmith)[0]["config"] == result["best"]


@on_each_device
@pytest.mark.parametrize("order", [[1, 4, 8, 40], [40, 8, 4, 1]], ids=["rising", "falling"])
def test_the_order_of_trials_does_not_change_the_winner(tilesmith, device, order):
    arguments = [*use(tilesmith, device), "--strategy", "grid", "--jobs", "1"]
    (result,) = tilesmith.rows("tune", slowed(tilesmith, order), *arguments)
    assert result["best"] == {"P": 1}
    assert result["low_us"] <= result["time_us"] <= result["high_us"]
    if order[-1] == 40:
        assert by_value(tilesmith)[40]["samples"] <= 2  # a clear loser; the cpu verifies twice


def test_a_later_run_over_worse_values_leaves_the_winner(tilesmith):
    assert tune(tilesmith, slowed(tilesmith, [20, 1]))["best"] == {"P": 1}
    assert tune(tilesmith, slowed(tilesmith, [20, 1, 10]))["best"] == {"P": 1}


def test_an_added_value_keeps_earlier_trials_and_can_win(tilesmith):
    tune(tilesmith, slowed(tilesmith, [20, 10]))
    result = tune(tilesmith, slowed(tilesmith, [20, 1, 10]))
    assert (result["measured"], result["best"]) == (1, {"P": 1})
    assert served(tilesmith)[0]["config"] == {"P": 1}


def test_what_changes_the_code_or_the_method_is_a_miss(tilesmith):
    def measured(*options, **changes):
        spec = doubling(tilesmith, prefix='#include "extra.h"', **changes)
        return tune(tilesmith, spec, *options)["measured"]

    tilesmith.write("extra.h", "// one\n")
    assert (measured(), measured()) == (1, 0)
    assert measured(body="if (i < n) y[i] = x[i] + x[i];") == 1
    assert measured(options=["-DFAST"]) == 1
    assert measured("--cache", "warm") == 1
    tilesmith.write("extra.h", "#define OTHER\n")
    assert measured() == 0
    tilesmith.write("extra.h", "#define i place\n")
    assert measured() == 1


def test_a_winner_that_fails_on_either_side_serves_only_its_own_shape(tilesmith):
    result = tilesmith("tune", doubling(tilesmith, "y[i] = 2 * x[i];"), *CPU, "--json")
    assert result.rows[0]["exact_only"]
    assert "will serve only n=128" in result.err
    assert served(tilesmith)[0]["match"] == "exact"
    served(tilesmith, "n=130", status=1)


def test_constraints_that_tell_the_truth_let_a_winner_serve_its_neighbours(tilesmith):
    spec = doubling(tilesmith, "y[i] = 2 * x[i];", constraints=["n % 64 == 0"])
    assert not tune(tilesmith, spec)["exact_only"]
    assert served(tilesmith, "n=256")[0]["match"] == "nearest"
    served(tilesmith, "n=130", status=1)


def test_another_devices_winner_is_measured_even_past_the_budget(tilesmith):
    spec = slowed(tilesmith, [3, 2, 1], delay="(warpSize == 64 ? P : 4 - P) * 5")
    assert tune(tilesmith, spec, "--budget", 1)["best"] == {"P": 3}
    assert tilesmith.rows("tune", spec, "--device", "cpu:64")[0]["best"] == {"P": 1}
    assert tune(tilesmith, spec, "--budget", 1)["measured"] == 1
    ours = [row for row in tilesmith.rows("trials", "k") if row["arch"] == "cpu32"]
    assert [row["config"]["P"] for row in ours] == [3, 1]


def test_misses_are_tuned_most_frequent_first(tilesmith):
    misses = tilesmith.write(
        "misses.csv",
        "kernel,arch,shape,count,match\nk,cpu32,n=70,5,none\nk,sm_90,n=71,99,none\n"
        "K,CPU32,n=300,4,nearest\nother,cpu32,m=1,99,none\nk,cpu32,n=300,4,nearest\n",
    )
    rows = tilesmith.rows("tune", doubling(tilesmith), *CPU, "--misses", misses)
    assert [row["shape"] for row in rows] == [{"n": 300}, {"n": 70}]
    misses.write_text("kernel,arch,shape,count\nk2,cpu32,n=1,1\nk2,cpu32,n=2,1\nk,sm_90,n=1,1\n")
    warning = tilesmith("tune", "k.yaml", *CPU, "--misses", misses).err
    assert "it has only 'k2' on 'cpu32', 'k' on 'sm_90'\n" in warning
    misses.write_text("kernel,arch,shape,count\nk,cpu32,n=70,often\n")
    assert "misses.csv:2" in tilesmith("tune", "k.yaml", *CPU, "--misses", misses, status=2).err


def test_a_shape_with_no_answer_fails_the_run_but_not_the_other_shapes(tilesmith):
    spec = doubling(tilesmith, shapes=[{"n": 100}, {"n": 128}], constraints=["n % 64 == 0"])
    result = tilesmith("tune", spec, *CPU, "--json", status=1)
    assert "n % 64 == 0" in result.err
    assert [row["shape"] for row in result.rows] == [{"n": 128}]


def test_a_failing_default_leaves_the_gain_unknown(tilesmith):
    spec = doubling(tilesmith, "if (i < n) y[i] = P * x[i];", parameters={"P": [1, 2]})
    result = tilesmith("tune", spec, *CPU, "--json")
    assert (result.rows[0]["best"], result.rows[0]["default_time_us"]) == ({"P": 2}, None)
    assert "the default fails (wrong_result)" in result.err


def test_a_failure_is_tried_again_only_when_asked(tilesmith):
    spec = slowed(tilesmith, [1, 4000])
    assert tune(tilesmith, spec, "--timeout", "150ms")["statuses"]["timeout"] == 1
    assert tune(tilesmith, spec)["measured"] == 0
    result = tune(tilesmith, spec, "--retry")
    assert (result["measured"], result["statuses"]["ok"]) == (1, 2)


def test_no_passing_configuration_stores_no_winner(tilesmith):
    result = tilesmith("tune", doubling(tilesmith, ""), *CPU, "--json", status=1)
    assert json.loads(result.out)["best"] is None
    served(tilesmith, status=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--budgt", "3"], "did you mean '--budget'"),
        (["--budget", "0"], "above 0"),
        (["--time", "soon"], "such as"),
        (["--strategy", "best"], "bayes"),
        (["--device", "cpu:48"], "not a device"),
        (["--cache", "hot"], "cold or warm"),
        (["--shape", "m=3"], "m"),
    ],
)
def test_bad_usage_says_why_and_creates_nothing(tilesmith, options, cause):
    assert cause in tilesmith("tune", doubling(tilesmith), *options, status=2).err
    assert not tilesmith.db.exists()


def test_race_times_chosen_configurations_and_stores_nothing(tilesmith):
    spec = slowed(tilesmith, [1, 30, 5], constraints=["P != 5"])
    slow, quick = tilesmith.rows("race", spec, *CPU, "--config", "P=30", "--config", "P=1")
    assert (slow["config"], quick["config"]) == ({"P": 30}, {"P": 1})
    assert slow["time_us"] > quick["time_us"] > 0
    assert "constraints forbid" in tilesmith("race", spec, *CPU, "--config", "P=5", status=2).err
    wrong = tilesmith.rows("race", doubling(tilesmith, ""), *CPU, "--config", "P=0", status=1)
    assert wrong[0]["status"] == "wrong_result"
    assert not tilesmith.db.exists()


def test_too_little_time_for_every_shape_still_gives_the_first_a_winner(tilesmith):
    spec = doubling(tilesmith, shapes=[{"n": n} for n in range(100, 3100)])
    with tilesmith.start("tune", spec, *CPU, "--time", "60s", "--json") as process:
        first = json.loads(process.stdout.readline())
        process.kill()
    assert first["best"] == {"P": 0}


def test_imported_trials_guide_the_search_unless_priors_are_off(tilesmith):
    rows = "".join(f"{value},ok,{1 + abs(value - 150)}\n" for value in range(200))
    recording = tilesmith.write("other.csv", "P,status,time_ms\n" + rows)
    tilesmith("import", recording, "--kernel", "k", "--shape", "n=64", "--device-name", "Other")

    def first_choice(shape, *options):
        spec = slowed(tilesmith, list(range(200)), delay="0")
        tune(tilesmith, spec, "--shape", shape, "--budget", 2, "--jobs", 1, *options)
        return tilesmith.rows("trials", "k", "--shape", shape)[1]["config"]["P"]

    assert abs(first_choice("n=128") - 150) <= 25
    assert abs(first_choice("n=256", "--no-prior") - 150) > 25
