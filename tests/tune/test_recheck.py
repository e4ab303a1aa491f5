"""tilesmith recheck."""

import sqlite3
from contextlib import closing

from kernels import SPIN, doubling, on_each_device, use

RIGHT = "if (i < n) y[i] = 2 * x[i];"
LENIENT = ("--tolerance", "100000%")  # these tests are not about time
CPU = ("--device", "cpu")


def recheck(tilesmith, *options, status=0, device=CPU):
    return tilesmith.rows("recheck", *device, *LENIENT, *options, status=status)


def is_served(tilesmith, n=128):
    arch = tilesmith.rows("show", "k")[0]["arch"]
    found = tilesmith("lookup", "k", "--arch", arch, "--shape", f"n={n}", "--json", status=None)
    return not found.status and found.rows[0]["match"] == "exact"


def query(tilesmith, sql):
    with closing(sqlite3.connect(tilesmith.db)) as connection, connection:
        return connection.execute(sql).fetchall()


@on_each_device
def test_a_wrong_winner_goes_stale_while_others_serve_and_recovers(tilesmith, device):
    device = use(tilesmith, device)
    tilesmith("tune", doubling(tilesmith, shapes=[{"n": 128}, {"n": 640}]), *device)
    winners = query(tilesmith, "SELECT * FROM winner")
    rows = recheck(tilesmith, device=device)
    assert [(row["status"], row["renewed"]) for row in rows] == [("ok", False)] * 2
    assert query(tilesmith, "SELECT * FROM winner") == winners

    doubling(tilesmith, "if (i < n) y[i] = n == 640 ? 0 : 2 * x[i];")
    recheck(tilesmith, "--dry-run", status=1, device=device)
    assert query(tilesmith, "SELECT * FROM winner") == winners
    rows = recheck(tilesmith, status=1, device=device)
    assert [(row["status"], row["stale"]) for row in rows] == [("ok", 0), ("wrong_result", 1)]
    assert is_served(tilesmith, 128) and not is_served(tilesmith, 640)

    doubling(tilesmith)
    assert not any(row["stale"] for row in recheck(tilesmith, device=device))
    assert is_served(tilesmith, 128) and is_served(tilesmith, 640)


def test_a_harmless_change_is_stored_with_its_code_and_can_still_be_tuned(tilesmith):
    tilesmith("tune", doubling(tilesmith), *CPU)
    spec = doubling(tilesmith, "if (i < n) y[i] = x[i] + x[i]; __syncthreads();")
    (row,) = recheck(tilesmith)
    assert row["source_changed"] and row["renewed"] and is_served(tilesmith)
    assert query(tilesmith, "SELECT count(DISTINCT code_id) FROM winner") == [(2,)]
    assert not recheck(tilesmith)[0]["source_changed"]
    assert tilesmith.rows("tune", spec, *CPU)[0]["measured"] == 1


def test_each_kind_of_regression(tilesmith):
    tilesmith("tune", doubling(tilesmith), *CPU)
    doubling(tilesmith, RIGHT + SPIN.format(50))
    (row,) = tilesmith.rows("recheck", "k", *CPU, status=1)
    assert row["status"] == "slower" and row["time_us"] > 2 * row["stored_time_us"]
    for changes, status, words in [
        ({"body": "not code"}, "compile_failed", "error"),
        ({"body": "if (i < n / 64 * 64) y[i] = 2 * x[i];"}, "wrong_result", "at n=1,"),
        ({"parameters": {"P": [5]}}, "forbidden", "no longer in the space"),
        ({"constraints": ["n < 100"]}, "forbidden", "n < 100"),
    ]:
        doubling(tilesmith, **changes)
        (row,) = recheck(tilesmith, status=1)
        assert (row["status"], row["stale"]) == (status, True) and words in row["message"]
    assert not is_served(tilesmith)


def test_a_new_compiler_renews_a_winner_by_its_own_method(tilesmith):
    tilesmith("tune", doubling(tilesmith), *CPU, "--cache", "warm")
    before = query(tilesmith, "SELECT compiler, method FROM winner")
    query(tilesmith, "UPDATE winner SET compiler = 'an older one'")
    assert recheck(tilesmith)[0]["renewed"]
    assert query(tilesmith, "SELECT compiler, method FROM winner") == before


def test_what_cannot_be_checked_fails_the_command_but_still_serves(tilesmith):
    spec = doubling(tilesmith)
    tilesmith("tune", spec, *CPU)
    moved = spec.rename(spec.with_name("moved.yaml"))
    (row,) = recheck(tilesmith, status=1)
    assert row["status"] == "unchecked" and "--spec" in row["message"] and is_served(tilesmith)
    recheck(tilesmith, "--spec", moved)
    assert recheck(tilesmith)[0]["status"] == "ok"

    assert "no winner of other" in tilesmith("recheck", "other", *CPU, status=1).err
    assert "no winner" in tilesmith("recheck", "--device", "cpu:64", status=1).err
    tilesmith("recheck", "other", "--spec", moved, status=2)
    tilesmith("recheck", "--tolerance", "much", status=2)
    tilesmith("recheck", "--db", "absent.db", status=2)
    assert not (tilesmith.folder / "absent.db").exists()
