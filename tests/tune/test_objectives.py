"""Metrics beside the time, and winners that are chosen by them."""

import pytest

# HOT is quick for as long as a race lasts, and then far slower than the other, as if it throttled.
SOURCE = """
__device__ int launches;
__global__ void work(float *out) {
    const long long nanoseconds = !HOT ? 3000000 : ++launches > 80 ? 60000000 : 300000;
    for (const long long start = clock64(); clock64() - start < nanoseconds;) {}
    *out = 1;
}
"""
SPEC = """
kernel: work
source: work.cu
parameters: {HOT: [0, 1]}
default: {HOT: 0}
launch: {block: 1, grid: 1}
arguments: [{name: out, type: f32, count: 1, role: out}]
verify: {reference: default}
"""


@pytest.fixture
def spec(tilesmith):
    tilesmith.write("work.cu", SOURCE)
    return tilesmith.write("work.yaml", SPEC)


def served(tilesmith, *options):
    return tilesmith.rows("lookup", "work", "--arch", "cpu32", *options)[0]["config"]["HOT"]


def test_each_objective_has_its_own_winner(tilesmith, spec):
    (quick,) = tilesmith.rows("tune", spec, "--device", "cpu")
    assert (quick["best"], quick["objective"], quick["finalists"]) == ({"HOT": 1}, "time", [])
    assert 0 < quick["net_time_us"] < quick["time_us"] and quick["sustained_time_us"] is None
    assert served(tilesmith, "--objective", "sustained") == 1

    (steady,) = tilesmith.rows("tune", spec, "--device", "cpu", "--objective", "sustained")
    times = {each["config"]["HOT"]: each["sustained_time_us"] for each in steady["finalists"]}
    assert (steady["best"], steady["objective"]) == ({"HOT": 0}, "sustained")
    assert 3000 <= steady["sustained_time_us"] == times[0] < times[1] and steady["power_w"] is None
    (again,) = tilesmith.rows("tune", spec, "--device", "cpu", "--objective", "sustained")
    assert (again["sustained_time_us"], again["finalists"]) == (times[0], [])

    tilesmith("merge", tilesmith.db, "-o", "merged.db")
    tilesmith("publish", "--db", "merged.db", "-o", "served.db")
    for objective, winner in {"time": 1, "sustained": 0, "energy": 1}.items():
        assert served(tilesmith, "--db", "served.db", "--objective", objective) == winner
    for objective, winner in {"time": 1, "sustained": 0}.items():
        (row,) = tilesmith.rows("show", "--db", "merged.db", "--objective", objective)
        assert (row["best"]["HOT"], row["sustained_time_us"]) == (winner, times[winner])

    # Costs follow from the soundest figure that every device has.
    def cost(*options):
        (row,) = tilesmith.rows("compare", "--price", "cpu32=3600", *options)
        return row["cost_basis"], row["devices"][0]

    basis, device = cost("--objective", "sustained")
    assert basis == "sustained_time_us" and device["cost_per_million"] == pytest.approx(times[0])
    tilesmith("tune", spec, "--device", "cpu:64")
    basis, device = cost()
    assert basis == "net_time_us" and device["cost_per_million"] == pytest.approx(device[basis])


@pytest.mark.parametrize(
    ("objective", "cause"),
    [("energy", "reports no energy"), ("power", "time, sustained or energy")],
)
def test_an_objective_that_cannot_be_had_is_refused(tilesmith, spec, objective, cause):
    assert (
        cause in tilesmith("tune", spec, "--device", "cpu", "--objective", objective, status=2).err
    )
