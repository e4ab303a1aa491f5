"""The replay command, on small recordings made here."""

import itertools
import random

import pytest

HEADER = "block,tile,layout,pad,status,time_ms,compile_ms"
CONFIGS = list(
    itertools.product([128, 16, 64, 256, 32, 96], range(1, 9), ["row", "col", "tiled"], [0, 1, 2])
)


def time_of(block, tile, layout, pad):
    if block * tile > 1024:
        return None
    return 1 + abs(block - 64) / 150 + abs(tile - 5) / 8 + (layout != "col") / 3 + abs(pad - 1) / 9


def recording(times=None, header=HEADER, configs=CONFIGS):
    times = times or [time_of(*config) for config in configs]
    rows = [
        ",".join(map(str, [*config, "ok" if time else "compile_failed", time or "", 7]))
        for config, time in zip(configs, times, strict=True)
    ]
    return "\n".join([header, *rows]) + "\n"


def trace(tilesmith, text, *options):
    path = tilesmith.write("space.csv", text)
    return [int(row) for row in tilesmith("replay", path, "--trace", *options).out.splitlines()]


@pytest.mark.parametrize("strategy", ["bayes", "grid", "random"])
@pytest.mark.parametrize("budget", [1, 2, 30, 1000])
def test_a_trace_is_the_budget_of_distinct_rows(tilesmith, strategy, budget):
    rows = trace(tilesmith, recording(), f"--strategy={strategy}", "--budget", budget)
    assert len(rows) == len(set(rows)) == min(budget, len(CONFIGS))
    assert set(rows) <= set(range(1, len(CONFIGS) + 1))
    assert strategy != "grid" or rows == sorted(rows)


def test_a_strategy_sees_only_what_it_asked_for(tilesmith):
    rows = trace(tilesmith, recording(), "--budget=30")
    hidden = [time_of(*c) if i in rows else 0.001 * i for i, c in enumerate(CONFIGS, 1)]
    assert trace(tilesmith, recording(hidden), "--budget=30") == rows
    assert trace(tilesmith, recording(), "--budget=30", "--seed=1") != rows


def test_pending_results_are_not_seen(tilesmith):
    options = ["--budget=30", "--in-flight=8"]
    rows = trace(tilesmith, recording(), *options)
    other = trace(tilesmith, recording([1 + i % 7 for i in range(len(CONFIGS))]), *options)
    assert rows[:8] == other[:8] and rows != other


def test_names_units_and_the_way_a_file_is_saved_do_not_matter(tilesmith):
    rows = trace(tilesmith, recording(), "--budget=30")
    renamed = recording(header="d,c,b,a,status,time_us,note")
    spreadsheet = "\ufeff" + recording().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    assert trace(tilesmith, renamed, "--budget=30") == rows
    assert trace(tilesmith, spreadsheet, "--budget=30") == rows


def test_the_score_is_the_optimum_over_the_best_found(tilesmith):
    bests = []
    for seed in (3, 4, 5):
        rows = trace(tilesmith, recording(), "--strategy=random", "--budget=30", "--seed", seed)
        bests.append(min(time_of(*CONFIGS[row - 1]) or 1e9 for row in rows))
    options = ["replay", "space.csv", "--strategy=random", "--budget=30", "--seed=3", "--seeds=3"]
    (row,) = tilesmith.rows(*options)
    assert row["score"] == pytest.approx(sum(1 / best for best in bests) / 3)
    assert row["worst_score"] == pytest.approx(1 / max(bests))
    assert [point["trials"] for point in row["curve"]] == [25, 30]
    assert f"{row['score']:.4f}" in tilesmith(*options).out


def test_the_order_of_the_rows_does_not_matter(tilesmith):
    by_time = sorted(CONFIGS, key=lambda config: time_of(*config) or 1e9)
    for configs in (by_time, by_time[::-1]):
        path = tilesmith.write("space.csv", recording(configs=configs))
        early, late = (tilesmith.rows("replay", path, "--seeds=8", "--budget", n) for n in (4, 40))
        assert early[0]["score"] < 0.9 and late[0]["score"] > 0.99


def test_with_no_budget_it_stops_and_says_why(tilesmith):
    (row,) = tilesmith.rows("replay", tilesmith.write("space.csv", recording()), "--seeds=3")
    assert row["worst_score"] == 1 and row["trials"] < len(CONFIGS) / 2
    assert "gained less than 1%" in row["stop_reason"]


def test_a_prior_is_matched_by_name_and_value(tilesmith):
    configs = [*CONFIGS, (48, 5, "col", 1)]
    random.Random(1).shuffle(configs)
    text = recording(
        [time_of(*config) for config in configs],
        "pad,layout,tile,block,extra,status,time_ms,compile_ms",
        [(*config[::-1], 1) for config in configs],
    )
    prior = tilesmith.write("prior.csv", text)
    stranger = tilesmith.write("stranger.csv", "x,status,time_ms\n1,ok,1\n")
    space = tilesmith.write("space.csv", recording())
    options = ["--budget=5", "--seeds=4", "--json", "--prior", stranger, "--prior", prior]
    result = tilesmith("replay", space, *options)
    assert result.rows[0]["worst_score"] == 1
    assert "stranger.csv shares no configuration" in result.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "bad.csv"),
        ("a,status,time_ms\n", "bad.csv has no rows"),
        ("a,b,time_ms\n1,2,3\n", "bad.csv:1: expected the parameters' columns, then status"),
        ("a,a,status,time_ms\n1,2,ok,3\n", "bad.csv:1: two columns are named a"),
        ("a,status,time_ms\n1,ok,1\n2,ok,fast\n", "bad.csv:3: the status is ok, but 'fast'"),
        ("a,status,time_ms\n1,ok,1\n1,ok,2\n", "bad.csv:3: the same configuration as on line 2"),
        ("a,status,time_ms\n1,ok,1\n2,done,1\n", "bad.csv:3: the status 'done' is neither"),
        ("a,b,status,time_ms\n1,,ok,1\n", "bad.csv:2: b has no value"),
    ],
)
def test_a_bad_recording_is_explained(tilesmith, text, message):
    assert message in tilesmith("replay", tilesmith.write("bad.csv", text), status=2).err


def test_an_unknown_strategy_lists_the_known_ones(tilesmith):
    assert "bayes, grid, random" in tilesmith("replay", "x.csv", "--strategy=best", status=2).err


def test_it_reads_an_export(tilesmith):
    path = tilesmith.write("space.csv", recording())
    tilesmith("import", path, "--kernel=k", "--arch=sm_90", "--device-name=Test")
    tilesmith("export", "k", "--format=csv", "-o", "exported.csv")
    (row,) = tilesmith.rows("replay", "exported.csv", "--budget=1000", "--seeds=1")
    assert (row["trials"], row["score"]) == (len(CONFIGS), 1)


def test_other_tools_words_for_a_status_are_read_as_import_reads_them(tilesmith):
    text = "a,status,time_ms\n1,ok,4\n2,Correct,1\n3,RuntimeFailedConfig,0.1\n"
    options = "--strategy=grid", "--budget=1", "--seeds=1"
    assert tilesmith.rows("replay", tilesmith.write("r.csv", text), *options)[0]["score"] == 0.25
