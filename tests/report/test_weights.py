"""A capture's shares of the time as weights in compare and report."""

import csv
import io
import random

import pytest
from pytest import approx
from results import store, trial

H100, MI300X = "NVIDIA H100", "AMD Instinct MI300X"


def pair(kernel, nvidia, amd, n=64):
    """Invented times, by the value of B."""
    return [
        trial({"B": b}, time, device, arch, kernel=kernel, shape={"n": n})
        for device, arch, times in [(H100, "sm_90", nvidia), (MI300X, "gfx942", amd)]
        for b, time in times.items()
    ]


def total(tilesmith, text):
    tilesmith.write("captured/kernels.csv", text)
    *kernels, last = tilesmith.rows("compare", "--weights", "captured")
    assert last["workload"] and not any("workload" in row for row in kernels)
    return last


def test_the_total_is_the_ratio_of_the_summed_times(tilesmith):
    draw = random.Random(1)
    times = {f"k{i}": [draw.uniform(1, 50) for _ in range(3)] for i in range(8)}
    launches = {name: draw.randrange(1, 1000) for name in times}
    trials = []
    for name, (nvidia, amd, slower) in times.items():
        trials += pair(name, {1: nvidia, 2: 99}, {1: amd + slower, 2: amd})
    store(tilesmith, trials)
    rows = "".join(f"{name},{launches[name] * times[name][0]}\n" for name in times)
    nvidia, amd = total(tilesmith, "kernel,share\n" + rows)["devices"]
    on_nvidia, on_amd, lost = (sum(launches[k] * times[k][i] for k in times) for i in range(3))
    assert amd["recovered_tuned"] == approx(on_nvidia / on_amd)
    assert amd["recovered_ported"] == approx(on_nvidia / (on_amd + lost))
    assert (nvidia["recovered_tuned"], amd["covered_tuned"]) == approx((1, 1))


def test_what_was_not_measured_is_left_out_and_counted(tilesmith):
    fails, untried = {1: "crashed", 2: 20}, {2: 40}
    store(
        tilesmith, pair("a", {1: 10}, fails) + pair("b", {1: 10}, untried) + pair("c", {1: 5}, {})
    )
    _, amd = total(tilesmith, "Kernel;Share\r\na;40%\r\nb;10 %\r\nc;30%\r\ngemm;20%\r\n")["devices"]
    assert (amd["covered_tuned"], amd["recovered_tuned"]) == approx((0.5, 0.5 / 1.2))
    assert (amd["covered_ported"], amd["recovered_ported"]) == approx((0.4, 0))


def test_a_weight_goes_to_its_shape_or_else_to_all(tilesmith):
    store(tilesmith, pair("a", {1: 10}, {1: 20}, n=1) + pair("a", {1: 10}, {1: 40}, n=2))
    for shape, recovered in [("n = 2", 0.25), ("n=3", 1 / 3), ("", 1 / 3)]:
        _, amd = total(tilesmith, f"kernel,shape,share\na,{shape},1\n")["devices"]
        assert (amd["recovered_tuned"], amd["covered_tuned"]) == approx((recovered, 1))


def test_every_format_shows_it(tilesmith):
    store(tilesmith, pair("<a>", {1: 10}, {1: 40}))
    weights = ["--weights", tilesmith.write("w.csv", "kernel,share\n<a>,3\nother,1\n")]
    for name in ("table", "markdown"):
        text = tilesmith("compare", "--format", name, *weights).out.split("The whole workload")[1]
        assert "25" in text and "75" in text and "other" in text
    _, amd = csv.DictReader(io.StringIO(tilesmith("compare", "--format", "csv", *weights).out))
    assert (amd["device"], amd["recovered_tuned"], amd["covered_tuned"]) == (MI300X, "0.25", "0.75")
    page = tilesmith("report", "-o", "-", *weights).out
    section = page.split("The whole workload")[1].split("</section>")[0]
    assert "--share:0.250" in section and "&lt;a&gt;" in section


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kernel,time\na,1\n", "w.csv needs the columns kernel and share"),
        ("kernel,share\na,1\nb,-1\n", "w.csv:3: a share is a number from 0 up, not '-1'"),
        ("kernel,share\na,0\n", "the shares add up to 0"),
    ],
)
def test_bad_weights_are_refused(tilesmith, text, cause):
    store(tilesmith, pair("a", {1: 10}, {1: 40}))
    tilesmith.write("w.csv", text)
    result = tilesmith("compare", "--weights", "w.csv", status=2)
    assert cause in result.err and not result.out
