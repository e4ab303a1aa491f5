import gzip
import json
import os
import threading

import pytest
from harness import SOURCE
from results import cache, ktt, ktt_result, native, store, t4, t4_result, trial

ENTRIES = [
    ({"block": 32, "tile": 1}, {"time": 2.5}),
    ({"block": 64, "tile": 1}, {"time": 0.5536, "compile_time": 12.5}),
    ({"block": 64, "tile": 2}, {"time": "CompilationFailedConfig"}),
    ({"block": 128, "tile": 2}, {"time": 1.25}),
]
CACHE = cache(ENTRIES)
OUTCOMES = [("ok", 2500), ("ok", 553.6), ("compile_failed", None), ("ok", 1250)]
RESULTS = [t4_result({"block": 32, "tile": 1}, 4.0), t4_result({"block": 64, "tile": 1}, 8.0)]


def outcomes(tilesmith, kernel="blur"):
    return [(row["status"], row["time_us"]) for row in tilesmith.rows("trials", kernel)]


def load(tilesmith, contents, *options, name="in.json", **keywords):
    path = tilesmith.folder / name
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return tilesmith("import", name, "--json", *options, **keywords)


def test_a_cache_becomes_imported_unverified_trials_and_a_winner(tilesmith):
    (summary,) = load(tilesmith, CACHE).rows
    assert (summary["trials"], summary["ok"], summary["added"]) == (4, 3, 4)
    assert (summary["shape"], summary["arch"]) == ({"x": 512, "y": 256}, "sm_90")
    trials = tilesmith.rows("trials", "blur")
    assert [row["config"] for row in trials] == [config for config, _ in ENTRIES]
    assert {(row["origin"], row["verified"]) for row in trials} == {("imported", False)}
    (winner,) = tilesmith.rows("show")
    assert (winner["best"], winner["time_us"]) == ({"block": 64, "tile": 1}, 553.6)
    assert load(tilesmith, CACHE).rows[0]["added"] == 0
    assert outcomes(tilesmith) == OUTCOMES


FORMS = {
    "gzip": gzip.compress(CACHE.encode()),
    "unclosed": CACHE[:-3],
    "unclosed after a comma": CACHE[:-3] + ",",
    "one brace short": CACHE[:-2],
    "closed after a comma": CACHE[:-3] + ",}\n}",
    "cut inside the next entry": CACHE[:-3] + ',\n"256,1": {"block": 256, "tile": 1, "time": 0.1',
    "sorted, so that the head comes last": json.dumps(
        dict(sorted(json.loads(CACHE).items())), indent=2
    ),
    "byte-order mark and CRLF": "\ufeff" + CACHE.replace("\n", "\r\n"),
    "a comma after the last brace": CACHE + ",",
    "UTF-16": CACHE.encode("utf-16"),
    "Python's NaN in a metric": CACHE.replace(
        '"time": 2.5', '"a": NaN, "b": -Infinity, "time": 2.5'
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_irregular_caches_read_like_the_clean_one(tilesmith, form):
    result = load(tilesmith, FORMS[form])
    assert outcomes(tilesmith) == OUTCOMES
    assert ("middle of an entry" in result.err) == form.startswith("cut")


def test_an_entry_reads_alike_wherever_the_reader_cuts_the_file(tilesmith):
    chunk = 1 << 16
    entry = '"k": {"p": %3d, "w": "é\\ud83d\\ude00", "x": [-Infinity, NaN,], "time": 1.25e-1},'
    text = b'{"kernel_name": "blur", "tune_params_keys": ["p", "w"], "cache": {'
    for cut in range(len(entry) + 2):
        text = text.ljust((cut + 1) * chunk - cut) + (entry % cut).encode()
    load(tilesmith, text)
    trials = [(row["config"], row["time_us"]) for row in tilesmith.rows("trials", "blur")]
    assert trials == [({"p": cut, "w": "é😀"}, 125) for cut in range(len(entry) + 2)]


def test_a_pipe_is_read(tilesmith):
    pipe = tilesmith.folder / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[FORMS["gzip"]], daemon=True)
    writer.start()
    tilesmith("import", pipe)
    assert outcomes(tilesmith) == OUTCOMES


def test_every_mark_of_failure_loses(tilesmith):
    marks = [
        ({"time": "RuntimeFailedConfig"}, "launch_failed"),
        ({"time": "InvalidConfig"}, "launch_failed"),
        ({"time": 1e20}, "launch_failed"),
        ({"time": 1.7976931348623157e308}, "launch_failed"),
        ({"time": 0}, "launch_failed"),
        ({"time": -1}, "launch_failed"),
        ({"time": float("nan")}, "launch_failed"),
        ({"time": None}, "launch_failed"),
        ({}, "launch_failed"),
        ({"__error__": "CompilationFailedConfig"}, "compile_failed"),
        ({"time": 0.1, "energy": "RuntimeFailedConfig"}, "launch_failed"),
        ({"time": 9.0}, "ok"),
    ]
    result = load(tilesmith, cache([({"p": i}, mark) for i, (mark, _) in enumerate(marks)]))
    assert [status for status, _ in outcomes(tilesmith)] == [status for _, status in marks]
    assert result.rows[0]["time_us"] == 9000


def test_samples_give_an_interval_and_a_rate_gives_the_work(tilesmith):
    members = {"time": 3.0, "times": [1, 2, 3, 4, 5], "GFLOP/s": 2000.0, "GB/s": 100}
    load(tilesmith, cache([({"p": 1}, members)]))
    (device,) = tilesmith.rows("compare", "blur")[0]["devices"]
    assert device["high_us"] - 3000 == pytest.approx(2.776 * 1000 * (2.5 / 5) ** 0.5, rel=0.01)
    assert device["flops_per_second"] == pytest.approx(2e12)
    assert device["bytes_per_second"] == pytest.approx(1e11)


def test_values_other_than_integers_become_words(tilesmith):
    config = {"a": 0.5, "b": "x,y=z", "c": True, "d": [2, 4], "e": 64.0}
    best = load(tilesmith, cache([(config, {"time": 1})])).rows[0]["best"]
    assert best == {"a": "0.5", "b": "x,y=z", "c": "true", "d": "[2,4]", "e": 64}


@pytest.mark.parametrize(
    ("file_unit", "own_unit", "time_us"),
    [("miliseconds", "", 2000), ("seconds", "", 2e6), ("microseconds", "ns", 0.002)],
)
def test_t4_units(tilesmith, file_unit, own_unit, time_us):
    text = t4([t4_result({"p": 1}, 2.0, unit=own_unit)], file_unit)
    assert load(tilesmith, text).rows[0]["time_us"] == time_us


@pytest.mark.parametrize(
    ("objective", "measurements"),
    [
        ("Span", [("energy", 7, "J"), ("setup", 9, "s"), ("Span", 50, "Microseconds")]),
        ("energy", [("energy", 7, "J"), ("Span", 51, "us")]),
    ],
)
def test_t4_without_metadata_takes_the_unit_of_its_measurements(tilesmith, objective, measurements):
    result = {
        "configuration": {"p": 1},
        "objectives": [objective],
        "times": {"runtimes": [48, 49, 50, 51, 52], "compilation_time": 3000},
        "measurements": [{"name": n, "value": v, "unit": u} for n, v, u in measurements],
    }
    load(tilesmith, json.dumps({"results": [result]}), "--kernel", "blur")
    (row,) = tilesmith.rows("trials", "blur")
    assert (row["time_us"], row["compile_ms"]) == (50, pytest.approx(3))
    assert 50 < row["high_us"] < 53


@pytest.mark.parametrize(
    ("name", "contents", "arch"),
    [
        ("A100_T4.json", t4(RESULTS), "sm_80"),
        ("blur_MI250X-t4.json.gz", t4(RESULTS), "gfx90a"),
        ("blur_T4.json", t4(RESULTS), "unknown"),
        ("blur_T4_T4.json", t4(RESULTS), "sm_75"),
        ("blur_T4.t4.json", t4(RESULTS), "sm_75"),
        ("blur_T4.csv", "p,status,time_ms\n1,ok,2\n", "sm_75"),
        (
            "A100_T4.json",
            t4(RESULTS).replace('"timeunit"', '"device": "H100", "timeunit"'),
            "sm_90",
        ),
    ],
    ids=range(7),
)
def test_t4_in_a_name_is_the_format_or_the_gpu(tilesmith, name, contents, arch):
    assert load(tilesmith, contents, name=name).rows[0]["arch"] == arch


@pytest.mark.parametrize(("unit", "time_us"), [("Nanoseconds", 0.05), ("Milliseconds", 50000)])
def test_ktt_results(tilesmith, unit, time_us):
    launch = {"CompilationData": {"RegistersCount": 40, "LocalMemorySize": 2048}}
    results = [ktt_result({"p": 9, "w": "row"}, 50.0, ComputationResults=[launch])]
    words = ["CompilationFailed", "ComputationFailed", "DeviceLimitsExceeded", "ValidationFailed"]
    results += [ktt_result({"p": i, "w": "row"}, 0.001, word) for i, word in enumerate(words)]
    (summary,) = load(tilesmith, ktt(results, unit)).rows
    assert (summary["format"], summary["arch"]) == ("ktt", "sm_86")
    failures = ["compile_failed", "launch_failed", "launch_failed", "wrong_result"]
    assert outcomes(tilesmith) == [("ok", time_us), *((status, None) for status in failures)]
    (winner,) = tilesmith.rows("show")
    assert winner["best"] == {"p": 9, "w": "row"}
    assert (winner["registers"], winner["shared_bytes"]) == (40, 2048)


def test_t4_outcomes(tilesmith):
    words = ["compile", "runtime", "timeout", "correctness", "constraints"]
    results = [t4_result({"p": i}, 0.1, word) for i, word in enumerate(words)]
    results.append({"configuration": {"p": 9}, "times": {"runtimes": [1, 3]}})
    load(tilesmith, t4(results), "--kernel", "blur")
    failures = ["compile_failed", "launch_failed", "timeout", "wrong_result", "launch_failed"]
    assert outcomes(tilesmith) == [*((status, None) for status in failures), ("ok", 2000)]


@pytest.mark.parametrize("order", [1, -1])
def test_files_of_one_kernel_line_up_in_either_order(tilesmith, order):
    files = [
        tilesmith.write("a.json", cache(ENTRIES, kernel="blur_kernel")),
        tilesmith.write("blur_W7800.t4.json", t4(RESULTS)),
    ]
    for path in files[::order] * 2:
        tilesmith("import", path)
    (comparison,) = tilesmith.rows("compare")
    assert (comparison["kernel"], comparison["shape"]) == ("blur_kernel", {"x": 512, "y": 256})
    devices = [(row["name"], row["arch"], row["trials"]) for row in comparison["devices"]]
    assert devices == [("NVIDIA H100", "sm_90", 4), ("W7800", "gfx1100", 2)]


def test_another_kernel_with_the_same_few_parameters_stays_apart(tilesmith):
    load(tilesmith, CACHE)
    result = load(tilesmith, t4(RESULTS), name="saxpy_mine.json")
    assert [result.rows[0][key] for key in ("kernel", "shape", "device", "arch")] == [
        "saxpy_mine",
        {},
        "saxpy_mine",
        "unknown",
    ]
    assert all(flag in result.err for flag in ("--kernel", "--shape", "--device-name", "--arch"))


def test_options_overrule_the_file(tilesmith):
    options = ["--kernel", "k", "--shape", "n=8, m=2", "--device-name", "mine", "--arch", "gfx942"]
    result = load(tilesmith, cache(ENTRIES, device=""), *options, "--default", "block=32")
    assert result.err == ""
    (comparison,) = tilesmith.rows("compare", "k", "--shape", "m=2,n=8")
    (device,) = comparison["devices"]
    assert (device["name"], device["arch"], device["default_time_us"]) == ("mine", "gfx942", 2500)


def test_a_later_part_keeps_the_earlier_winner(tilesmith):
    load(tilesmith, cache(ENTRIES[:2]))
    assert load(tilesmith, cache(ENTRIES[3:])).rows[0]["time_us"] == 553.6


def test_csv_as_a_spreadsheet_saves_it(tilesmith):
    text = "\ufeffblock;Status;time_ms;note\r\n32;OK;1,5;x\r\n\r\n64;runtime_failed;;\r\n"
    load(tilesmith, text, name="blur_A100.csv")
    assert outcomes(tilesmith) == [("ok", 1500), ("launch_failed", None)]


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,status,block,benchmark_ms\n1.5,ok,32,7\n",
        "compile_ms,status,time_ms,block\n9,success,1.5,32\n",
        ",kernel,device,block,time_us\n0,blur,A100,32,1500\n",
    ],
)
def test_csv_columns_in_another_order(tilesmith, text):
    (row,) = load(tilesmith, text, name="blur_A100.csv").rows
    assert (row["kernel"], row["best"], row["time_us"]) == ("blur", {"block": 32}, 1500)


def test_rows_that_overwrite_each_other_are_reported(tilesmith):
    result = load(tilesmith, "block,status,time_ms,tile\n32,ok,1,1\n32,ok,2,2\n")
    assert "not known are left out" in result.err and "1 trials repeat" in result.err


BAD = {
    "in.json:4: not valid JSON": CACHE.replace('"tile": 2, "time": "C', '"tile" 2, "time": "C'),
    "in.json:5: the entry \"128,2\" has no 'tile'": CACHE.replace('128, "tile": 2', "128"),
    "not valid JSON": CACHE + CACHE,
    "gzip data is cut short": gzip.compress(CACHE.encode())[:-12],
    "gzip data is damaged": gzip.compress(CACHE.encode())[:-8] + bytes(8),
    "brackets are not closed": t4(RESULTS)[:-80],
    "'fortnights' is not s, ms": t4(RESULTS, "fortnights"),
    "is KTT's XML": '<?xml version="1.0"?>\n<TuningData>\n</TuningData>',
    "'Fine' is not one of KTT's": ktt([ktt_result({"p": 1}, 1, "Fine")]),
    'has no "TimeUnit"': ktt([ktt_result({"p": 1}, 1)], unit=None),
    "is empty": " \n",
    "holds no trials": '{"results": []}',
    "T1 problem": '{"ConfigurationSpace": {}}',
    'has no "cache"': '{"a": 1}',
    "is a database": "SQLite format 3\0",
    "reads up to 1": native([trial({"p": 1}, 1)]).replace('"version": 1', '"version": 2'),
    "'fine' is not a trial's status": native([trial({"p": 1}, 1), trial({"p": 2}, "fine")]),
    "status 'meh' is neither": "p,status,time_ms\n1,meh,2\n",
    "'good' is not one of T4's": t4([t4_result({"p": 1}, 1, "good")]),
    "in.json:3: 'fast' is not a time": "p,status,time_ms\n1,ok,2\n2,ok,fast\n",
    "in.json:3: 'run on Monday' is alone in its row": "p,q,time_ms\n1,2,3\nrun on Monday\n",
    "time_ms or time_us": "p,q\n1,2\n",
    "nest more than": '{"results": ' + "[" * 100,
    "longer than 1 MB": '{"a": "' + "x" * 2_000_000 + '"}',
    "one result takes more than 256 MB": '{"results": [[' + "{}," * 300_000,
    "more than 64 parameters": native([trial({f"p{i}": i for i in range(65)}, 1)]),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_named_and_nothing_is_stored(tilesmith, cause):
    assert cause in load(tilesmith, BAD[cause], status=2).err
    assert tilesmith("trials", "blur", status=None).out == ""


def test_a_bad_file_undoes_the_good_one_before_it(tilesmith):
    store(tilesmith, [trial({"p": 1}, 5, kernel="kept")])
    good = tilesmith.write("good.json", CACHE)
    tilesmith("import", good, "missing.json", status=2)
    assert [row["kernel"] for row in tilesmith.rows("show")] == ["kept"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--device-name", "one", "--arch", "sm_90"], "would both become"),
        (["--default", "p=7"], "has --default p=7"),
        (["--shape", "4096"], "name=value"),
        (["--type", "real"], "not a type"),
    ],
)
def test_options_that_cannot_hold(tilesmith, options, cause):
    text = native([trial({"p": 1}, 1), trial({"p": 1}, 2, "MI300X", "gfx942")])
    assert cause in load(tilesmith, text, *options, status=2).err


def test_the_shipped_winners_import_and_cover_every_template(tilesmith):
    files = sorted((SOURCE / "configs" / "winners").glob("*.json"))
    templates = {path.stem for path in (SOURCE / "templates").glob("*.cu")}
    assert files
    for path in files:
        rows = tilesmith.rows("import", path)
        assert {row["kernel"] for row in rows} == templates
        assert all(path.stem.upper() in row["device"] for row in rows)
