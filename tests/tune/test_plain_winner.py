"""The second winner, for programs that make one plain launch themselves."""

from kernels import SPIN, doubling
from lookups import CPU, answer, query, served, tune


def split(tilesmith, values=(0, 1, 2), wrong="false"):
    """P=0 is the fastest, and takes two launches."""
    launch = {"block": 64, "grid": "ceil_div(n, 64)"}
    steps = [
        {"kernel": "first", "when": "P == 0", "launch": launch},
        {"kernel": "k", "launch": launch},
    ]
    return doubling(
        tilesmith,
        f"if (i < n) y[i] = (({wrong}) ? 3 : 2) * x[i]; {SPIN.format('P * P * 10')}",
        prefix="__global__ void first(float *, float *, int) {}",
        parameters={"P": list(values)},
        default={"P": values[-1]},
        **{"name": "k", "kernel": None, "launch": None, "steps": steps},
    )


def test_the_best_plain_configuration_is_kept_and_verified_too(tilesmith):
    spec = split(tilesmith, wrong="P == 1 && n > 200")
    (result,) = tune(tilesmith, spec)
    assert (result["best"], result["plain"]) == ({"P": 0}, {"P": 1})
    assert tilesmith.rows("show")[0]["plain"] == {"P": 1}
    assert tune(tilesmith, spec)[0]["plain_time_us"] == result["plain_time_us"]
    tilesmith("merge", tilesmith.db, "-o", "merged.db")
    tilesmith("publish", "--db", "merged.db", "-o", "two.db")
    tilesmith("publish", "-o", "one.db", "--format", 1)
    assert answer(tilesmith, 128, "--db", "two.db")["launches"] == 2
    assert [served(tilesmith, n, "--db", "two.db") for n in (128, 150, 300)] == [0, 0, 0]
    for options in (["--db", "two.db", "--plain"], ["--db", "one.db"]):
        assert [served(tilesmith, n, *options) for n in (128, 150, 300)] == [1, 1, None]
        assert served(tilesmith, 128, "--default", *options) == 2
    function = answer(tilesmith, 128, "--plain")["function"]
    assert answer(tilesmith, 128, "--db", "one.db")["function"] == function
    rechecked = tilesmith.rows("recheck", *CPU, "--tolerance", "100000%")
    assert [row["config"]["P"] for row in rechecked] == [0, 1]

    tune(tilesmith, split(tilesmith, (1, 2), "P == 1 && n > 200"))
    assert query(tilesmith.db, "SELECT config FROM winner") == [("P=1",)]


def test_with_no_plain_configuration_an_old_program_gets_nothing(tilesmith):
    assert tune(tilesmith, split(tilesmith, [0]))[0]["plain"] is None
    assert served(tilesmith, 128) == 0 and served(tilesmith, 128, "--plain") is None
    assert (
        "format 1 cannot hold" in tilesmith("publish", "-o", "one.db", "--format", 1, status=2).err
    )
    assert not list(tilesmith.folder.glob("one.db*"))
