"""Sweep files, shards and flags, seen through --dry-run."""

import json
import random

import pytest
from harness import SOURCE
from kernels import doubling


def planned(tilesmith, text, *options, status=0):
    path = tilesmith.write("sweep.yaml", text)
    return tilesmith("sweep", path, "--device=cpu", "--dry-run", "--json", *options, status=status)


def sizes(result):
    return [row["shape"]["n"] for row in result.rows if row["shape"]]


@pytest.fixture
def spec(tilesmith):
    tilesmith.write("sizes.csv", "n\n64\n256\n128\n")
    tilesmith.write("saved.csv", '\ufeffLayer;N\r\nfirst; 64\r\n;\r\nlast;"1,28e2"\r\nx;256.0\r\n')
    return doubling(tilesmith, check_shapes=[{"n": 7}])


@pytest.mark.parametrize(
    "shapes",
    [
        "[{n: 64}, {n: 128}, {n: 256}, {n: 64}]",
        "{n: [64, '128', 2.56e2]}",
        "{n: {from: 64, to: 256, times: 2}}",
        "[{n: {from: 64, to: 128, step: 64}}, {n: 1 << 8}]",
        "{product: {n: [64, 128, 256]}}",
        "[n=64, n=128, 256]",
        "sizes.csv",
        "{csv: sizes.csv}",
        "[saved.csv, {n: 64}]",
    ],
)
def test_each_way_to_give_shapes(tilesmith, spec, shapes):
    assert sizes(planned(tilesmith, f"- spec: k.yaml\n  shapes: {shapes}")) == [256, 128, 64]
    assert not tilesmith.db.exists()


@pytest.mark.parametrize(
    "text",
    [
        "- {spec: k.yaml, budget: 5}",
        "spec: k.yaml\nbudget: 5",
        "budget: 5\nspecs: [k.yaml]",
        "budget: 9\nsweep:\n- {spec: k.yaml, budget: '5'}",
        "defaults: {budget: 5}\njobs: [k.yaml]",
        "\ufeffx-small: &small {budget: 5e0}\r\nkernels:\r\n- {<<: *small, spec: k.yaml}\r\n",
    ],
)
def test_each_way_to_lay_a_file_out(tilesmith, spec, text):
    (row,) = planned(tilesmith, text).rows
    assert (row["kernel"], row["shape"], row["budget"]) == ("k", {"n": 7}, 5)


def test_flags_override_the_file(tilesmith, spec):
    text = "strategy: grid\nspecs: [{spec: k.yaml, budget: 5, time: 2m}]"
    (row,) = planned(tilesmith, text, "--budget", "2", "--strategy", "random").rows
    assert (row["budget"], row["strategy"], row["time"]) == (2, "random", 120)


def test_paths_are_beside_the_file_and_then_shipped(tilesmith, spec):
    text = "- {spec: ../k.yaml, shapes: ../sizes.csv}\n- sum"
    path = tilesmith.write("à b/sweep.yaml", text)
    rows = tilesmith.rows("sweep", path, "--dry-run", "--device", "cpu", cwd="/")
    assert [row["kernel"] for row in rows[:4]] == ["k", "k", "k", "sum"]


def test_shapes_that_share_code_stand_together(tilesmith):
    text = "- {spec: softmax, shapes: {rows: [1, 2], cols: 8, dtype: [f32, bf16]}}"
    shapes = [row["shape"] for row in planned(tilesmith, text).rows]
    order = [(shape["dtype"], shape["rows"]) for shape in shapes]
    assert order == [("bf16", 2), ("bf16", 1), ("f32", 2), ("f32", 1)]


def test_the_shipped_sweep_has_every_template(tilesmith):
    rows = tilesmith.rows("sweep", "configs/sweep.yaml", "--dry-run", "--device", "cpu")
    templates = {path.stem for path in (SOURCE / "templates").glob("*.cu")}
    assert {row["kernel"] for row in rows} == templates


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "lists nothing"),
        ("specs:\n- {spec: k.yaml, budgte: 3}", "sweep.yaml:2: unknown key 'budgte'"),
        ("- {spec: k.yaml, budget: 0}", "budget must be at least 1"),
        ("- {spec: k.yaml, time: soon}", "time must be a time"),
        ("- k.yaml\n- {spec: k.yaml, strategy: best}", "sweep.yaml:2: unknown strategy 'best'"),
        ("- {shapes: [n=1]}", "needs 'spec'"),
        ("- {spec: k.yaml, shapes: [n=1], csv: sizes.csv}", "given twice"),
        ("specs: [k.yaml]\njobs: [k.yaml]", "second list"),
        ("kernel: k\nparameters: {P: [1]}", "this is a spec"),
        ("- {spec: k.yaml, device: cpu}\n- {spec: k.yaml, device: 'cpu:64'}", "same devices"),
        ("- {spec: k.yaml, shapes: {n: {from: 1, to: 60000}}}\n" * 5, "shapes in one sweep"),
    ],
)
def test_a_mistake_in_the_file_stops_everything(tilesmith, spec, text, complaint):
    result = planned(tilesmith, text, status=2)
    assert complaint in result.err and not result.out


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("gone.yaml", "sweep.yaml:1: there is no spec"),
        ("sizes.csv", "sizes.csv:1:"),
        ("{spec: k.yaml, shapes: {m: 1}}", "sweep.yaml:1: the spec's shapes have no 'm'"),
        ("{spec: k.yaml, shapes: []}", "is empty"),
        ("{spec: k.yaml, shapes: gone.csv}", "gone.csv"),
        ("{spec: k.yaml, shapes: bad.csv}", "bad.csv:3: n must be a whole number, not '1.5'"),
        ("{spec: k.yaml, shapes: points.csv}", "points.csv:2: '16.000' can be read in two ways"),
        ("{spec: softmax, shapes: sizes.csv}", "lacks the column 'rows'"),
        ("{spec: k.yaml, shapes: {n: {from: 1, to: 1e12}}}", "limit"),
        ("{spec: gemm, shapes: {m: &all {from: 1, to: 9999}, n: *all, k: *all}}", "limit"),
    ],
)
def test_a_broken_entry_spoils_no_other(tilesmith, spec, entry, complaint):
    tilesmith.write("points.csv", "n\n16.000\n")
    tilesmith.write("bad.csv", "n\n1\n1.5\n")
    result = planned(tilesmith, f"- {entry}\n- k.yaml", status=1)
    assert complaint in result.rows[0]["error"] and complaint in result.err
    assert sizes(result) == [7]


@pytest.mark.parametrize(
    "options",
    [
        ["--shard", "5/4"],
        ["--shard", "1"],
        ["--shard", "0/0"],
        ["--device", "gpu7"],
        ["--device", "cpu:48"],
        ["--tasks", "2"],
        ["--slurm", "--shard", "0/2"],
        ["--strategy", "best"],
        ["other.yaml"],
    ],
)
def test_bad_flags(tilesmith, spec, options):
    assert planned(tilesmith, "- k.yaml", *options, status=2).err


@pytest.mark.parametrize("seed", range(3))
def test_shards_are_balanced_and_cover_the_work_once_from_0_or_from_1(tilesmith, spec, seed):
    dice = random.Random(seed)
    pool = dice.sample(range(1, 9999), 40)
    entries = [
        {"spec": "k.yaml", "shapes": {"n": [pool.pop() for _ in range(dice.randint(1, 8))]}}
        for _ in range(dice.randint(1, 5))
    ]
    text, count = json.dumps(entries), dice.randint(2, 5)
    whole = sorted(sizes(planned(tilesmith, text)))
    parts = [sizes(planned(tilesmith, text, f"--shard={i}/{count}")) for i in range(count + 1)]
    assert sorted(sum(parts[:-1], [])) == whole == sorted(sum(parts[1:], []))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
