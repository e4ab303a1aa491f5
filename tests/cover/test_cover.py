"""tune --cover and sweep, from a range on the command line to what lookups give in it."""

import itertools
import json
import random

import pytest
from kernels import doubling

# Each value of P is by far the fastest at some sizes, and 3 is the fastest at none.
BEST = "(n <= 64 ? 0 : n % 4 ? 1 : 2)"
SPIN = "if (i == 0) for (long long t = clock64(); clock64() - t < ({});) {{}}"
WAIT = SPIN.format(f"P == {BEST} ? 20000 : P == 3 ? 2000000 : 800000")


def best_at(n):
    return 0 if n <= 64 else 1 if n % 4 else 2


def uneven(tilesmith, write="if (i < n) y[i] = 2 * x[i];", values=(0, 1, 2, 3), **changes):
    doubling(tilesmith, f"{write} {WAIT}", parameters={"P": list(values)}, **changes)


def cover(tilesmith, *options, **more):
    return tilesmith("tune", "k.yaml", "--device=cpu", "--json", *options, **more)


def served(tilesmith, n, *options):
    return tilesmith.rows("lookup", "k", "--arch=cpu32", f"--shape=n={n}", *options)[0]


def winners(tilesmith):
    return [row for row in tilesmith.rows("show") if row["config"]]


def test_lookups_in_a_covered_range_get_each_size_s_best(tilesmith):
    uneven(tilesmith)
    (row,) = cover(tilesmith, "--cover", "n=1..500").rows
    found = row["cover"]
    assert found["range"] == "n=1..500" and found["binaries"] == len(winners(tilesmith)) == 3
    assert found["held_back"] == 12 and 0 <= found["mean_loss"] <= found["worst_loss"] <= 1
    assert sum(each["share"] for each in found["winners"]) == pytest.approx(1)
    assert row["best"] == found["winners"][0]["config"] and row["measured"] > 150

    # What is published serves the same, and has been verified from end to end.
    tilesmith("publish", "-o", "shipped.db")
    sizes = [1, 500, *random.Random(1).sample(range(2, 500), 28)]
    answers = {n: served(tilesmith, n, "--db=shipped.db", "--strict") for n in sizes}
    assert sum(answer["config"]["P"] == best_at(n) for n, answer in answers.items()) >= 27

    (again,) = cover(tilesmith, "--cover", "n=1..500").rows
    assert again["measured"] == 0 and again["cover"]["binaries"] == 3
    assert again["cover"]["mean_loss"] == pytest.approx(found["mean_loss"], abs=1e-6)

    # Misses outweigh the rest of the range, and the earlier winners make way.
    tilesmith.write("misses.csv", "kernel,arch,shape,count\nk,cpu32,n=256,90\nk,cpu32,n=900,999\n")
    options = "--cover=n=1..500", "--max-binaries=1", "--misses=misses.csv"
    assert cover(tilesmith, *options).rows[0]["best"] == {"P": 2}
    assert len(winners(tilesmith)) == 1 and served(tilesmith, 3)["config"] == {"P": 2}


def test_searches_spread_evenly_and_then_go_where_no_contestant_suits(tilesmith):
    def tried_with_a_cliff_at(n):
        wait = SPIN.format(f"P == (n == {n}) ? 30000 : 600000")
        doubling(tilesmith, f"if (i < n) y[i] = 2 * x[i]; {wait}", parameters={"P": [0, 1]})
        tilesmith.env["TILESMITH_DB"] = f"cliff{n}.db"
        cover(tilesmith, "--cover=n=100..900")
        rows = tilesmith.rows("trials", "k")
        return [{row["shape"]["n"] for row in rows if row["config"]["P"] == p} for p in (0, 1)]

    measured, searched = tried_with_a_cliff_at(0)
    assert max(b / a for a, b in itertools.pairwise(sorted(searched))) < 1.1
    cliff = min(measured - searched, key=lambda n: abs(n - 300))
    tried_with_a_cliff_at(cliff)
    assert [served(tilesmith, n)["config"]["P"] for n in (100, cliff, 900)] == [0, 1, 0]


def test_a_binary_for_plain_callers_alone_is_stored_where_it_is_their_best(tilesmith):
    wait = SPIN.format("P == 0 ? 10000 : (P == 1) == (n % 2 == 0) ? 150000 : 900000")
    launch = {"block": [64], "grid": ["ceil_div(n, 64)"]}
    step = {"kernel": "k", "launch": launch, "arguments": ["y", "x", "n"]}
    changes = {"name": "k", "kernel": None, "launch": None, "parameters": {"P": [1, 2, 0]}}
    body = f"if (i < n) y[i] = 2 * x[i]; {wait}"
    doubling(tilesmith, body, steps=[step, {**step, "when": "P == 0"}], **changes)
    found = cover(tilesmith, "--cover=n=2..30").rows[0]["cover"]["winners"]
    parities = {each["config"]["P"]: each["shape"]["n"] % 2 for each in found}
    assert (len(found), parities[1], parities[2]) == (3, 0, 1)


def test_what_is_wrong_or_forbidden_somewhere_is_not_served_there(tilesmith):
    write = "if (i < n) y[i] = P == 0 && n > 72 ? 0 : 2 * x[i];"
    uneven(tilesmith, write, values=(1, 0, 2), constraints=["P != 2 or n % 8 == 0"])
    result = cover(tilesmith, "--cover=n=60..80")
    assert "P=0 is ruled out" in result.err and result.rows[0]["cover"]["held_back"] == 0
    choices = {n: served(tilesmith, n)["config"]["P"] for n in (61, 68, 72, 75, 76, 80)}
    assert choices == {61: 1, 68: 1, 72: 2, 75: 1, 76: 1, 80: 2}

    doubling(tilesmith, "if (i < n) y[i] = n == 3 ? 0 : 2 * x[i];")
    assert "at n=3" in cover(tilesmith, "--cover=n=2..4", status=1).err


def test_a_spec_or_a_sweep_lists_ranges(tilesmith):
    doubling(tilesmith, shapes=None, cover={"n": "8..40"}, constraints=["n % 8 == 0"])
    entries = ["k.yaml", {"spec": "k.yaml", "cover": {"n": [{"from": 48, "to": 56}, "57..64"]}}]
    tilesmith.write("sweep.yaml", json.dumps(entries))
    assert tilesmith.rows("compile", "sweep.yaml", "--target=cpu32")[0]["compiled"] == 1
    rows = tilesmith.rows("sweep", "sweep.yaml", "--device=cpu")
    assert [row["cover"]["range"] for row in rows] == ["n=8..40", "n=48..56", "n=57..64"]
    assert all(row["measured"] and row["cover"]["binaries"] == 1 for row in rows)
    assert served(tilesmith, 24, "--strict")["config"] == {"P": 0}
    assert [row["measured"] for row in cover(tilesmith).rows] == [0]
    planned = tilesmith.rows("sweep", "sweep.yaml", "--device=cpu", "-n", "--cover=n=1..9")
    assert [row["cover"] for row in planned] == [{"range": "n=1..9"}] * 2
    assert "n % 8" in cover(tilesmith, "--cover=n=1..7", status=1).err


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("n=9", "nothing varies"),
        ("n=9..3", "must rise"),
        ("n=0..3", "must rise"),
        ("n=1..x", "whole numbers"),
        ("m=1..9", "'m'"),
    ],
)
def test_a_bad_range_is_refused(tilesmith, text, complaint):
    doubling(tilesmith)
    assert complaint in cover(tilesmith, "--cover", text, status=2).err
    doubling(tilesmith, cover=[text])
    refusal = cover(tilesmith, status=2).err
    assert complaint in refusal and "k.yaml:" in refusal


def test_a_define_cannot_vary(tilesmith):
    doubling(tilesmith, defines=["n"])
    assert "defines" in cover(tilesmith, "--cover=n=1..9", status=2).err
