"""Sweeps that run: resuming, learning, several devices, and what can go wrong on the way."""

import fcntl
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from harness import BUILD, PROGRAM, SOURCE
from kernels import await_true, children, doubling, is_alive, on_each_device, slowed, use

CPU = ("--device", "cpu")


def sweep_of(tilesmith, sizes, **keys):
    entry = {"spec": "k.yaml", "shapes": {"n": list(sizes)}, **keys}
    return tilesmith.write("sweep.yaml", json.dumps([entry]))


def measured(rows):
    return {row["shape"]["n"]: row["measured"] for row in rows}


@on_each_device
def test_code_is_shared_and_what_is_done_is_skipped(tilesmith, device):
    doubling(tilesmith, parameters={"P": [0, 1, 2]})
    command = "sweep", sweep_of(tilesmith, [64], budget=2, strategy="grid"), *use(tilesmith, device)
    assert measured(tilesmith.rows(*command)) == {64: 2}
    sweep_of(tilesmith, [64, 100, 200], budget=2, strategy="grid")
    plan = tilesmith.rows(*command, "--dry-run")
    assert [(row["trials"], row["has_winner"]) for row in plan] == [(0, 0), (0, 0), (2, 1)]
    result = tilesmith(*command, "--json")
    assert measured(result.rows) == {64: 0, 100: 2, 200: 2}
    assert "2 tuned, 1 done before" in result.err and "(0 compiled" in result.err
    assert len(tilesmith.rows("show", "k")) == 3
    assert "3 shapes: 0 tuned, 3 done before" in tilesmith(*command).out


def test_a_shape_starts_from_its_neighbours_best_and_stops_early(tilesmith):
    slowed(tilesmith, [9, 8, 1, 7, 6, 5], delay="P * P")
    # With no budget, a space this small would be measured whole.
    sweep = sweep_of(tilesmith, [4096, 2048, 8], patience=1, budget=5)
    command = "sweep", sweep, *CPU, "--jobs", "1"
    rows = tilesmith.rows(*command)
    assert rows[1]["best"] == rows[0]["best"] != {"P": 9}
    assert measured(rows) == {4096: 5, 2048: 3, 8: 5}  # the last is too far from the others
    near = tilesmith.rows("trials", "k", "--shape", "n=2048")
    assert {9, 1} < {trial["config"]["P"] for trial in near}
    assert not any(measured(tilesmith.rows(*command)).values())


def test_a_time_for_each_shape_is_not_spent_twice(tilesmith):
    doubling(tilesmith, parameters={"P": [0, 1, 2]})
    tilesmith("sweep", sweep_of(tilesmith, [64], budget=1), *CPU)
    rows = tilesmith.rows("sweep", sweep_of(tilesmith, [64, 65], time="5m"), *CPU)
    assert measured(rows) == {64: 0, 65: 3}


def test_it_carries_on_past_what_fails_on_the_device(tilesmith):
    good = json.loads(doubling(tilesmith, constraints=["n != 3"]).read_text())
    tilesmith.write("typo.cu", "not code")
    for name, change in [
        ("no_reference", {"verify": {**good["verify"], "source": "typo.cu"}}),
        ("no_kernel", {"source": "typo.cu"}),
    ]:
        tilesmith.write(f"{name}.yaml", json.dumps({**good, "name": name, **change}))
    text = "- no_reference.yaml\n- no_kernel.yaml\n- {spec: k.yaml, shapes: [1e12, 3, 2]}"
    result = tilesmith("sweep", tilesmith.write("sweep.yaml", text), *CPU, "--json", status=1)
    errors = [row.get("error") for row in result.rows]
    assert "reference does not compile" in errors[0] and "1 compile_failed" in errors[1]
    assert errors[2] and "n != 3" in errors[3]
    assert not errors[4] and result.rows[4]["best"]
    assert "5 shapes: 1 tuned, 0 done before, 4 failed" in result.err


def test_like_devices_share_the_work_and_unlike_ones_each_do_it(tilesmith):
    doubling(tilesmith)
    path = sweep_of(tilesmith, range(1, 6))
    rows = tilesmith.rows("sweep", path, "--device", "cpu,cpu", "--device", "cpu:64")
    done = sorted((row["arch"], row["shape"]["n"], row["measured"]) for row in rows)
    assert done == [(arch, n, 1) for arch in ("cpu32", "cpu64") for n in range(1, 6)]


def test_every_gpu_works_and_one_that_is_locked_or_lost_holds_nothing_up(tilesmith):
    tilesmith.need_compiler("hip")
    doubling(tilesmith)
    calls = tilesmith.folder / "calls"
    tilesmith.env |= {  # two GPUs, played by the test double of HIP
        "HIP_DOUBLE_REAL_PATH": os.environ.get("TILESMITH_ROCM_PATH", ""),
        "TILESMITH_ROCM_PATH": str(BUILD / "tests" / "hip6"),
        "HIP_DOUBLE_DEVICES": "2",
        "TILESMITH_LOCK_DIR": str(tilesmith.folder),
        "CUDA_VISIBLE_DEVICES": "",
    }

    def command(first, *options):
        path = sweep_of(tilesmith, range(first, first + 3), cache="warm")
        return "sweep", path, "--json", *options

    rows = tilesmith(*command(10)).rows
    assert len(rows) == 3 and {row["device_id"] for row in rows} == {"hip:0", "hip:1"}

    with min(tilesmith.folder.glob("*.lock")).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        rows = tilesmith(*command(20, "--device=hip"), env={"HIP_DOUBLE_LOG": str(calls)}).rows
        assert [row["device_id"] for row in rows] == ["hip:1"] * 3

        # hip:1 fails in its last shape, and only then is hip:0 free to take that over.
        late = calls.read_text().count("hipMalloc ") * 5 // 6
        failing = {"HIP_DOUBLE_FAIL": f"hipMalloc {late} {late} 999"}
        with tilesmith.start(*command(30, "--device=hip:0,hip:1"), env=failing) as process:
            assert any("hip:1 has left the sweep" in line for line in process.stderr)
            fcntl.flock(lock, fcntl.LOCK_UN)
            rows = [json.loads(line) for line in process.stdout]
            assert "1 lost device" in process.stderr.read()
    assert process.returncode == 1 and all(row["best"] for row in rows)
    assert [row["device_id"] for row in rows] == ["hip:1", "hip:1", "hip:0"]


def test_an_interrupt_stops_every_device_and_keeps_the_best(tilesmith):
    slowed(tilesmith, [1, 100000])
    path = sweep_of(tilesmith, range(1, 9), strategy="grid", timeout="60s")
    # From the cache, one device's hang could overtake the quick trial that it is still compiling.
    env = {"TILESMITH_CACHE_MB": "0"}
    with tilesmith.start("sweep", path, "--device", "cpu,cpu", "--jobs", "2", env=env) as process:
        await_true(lambda: len(tilesmith("trials", "k", "--json", status=None).rows) == 2)
        workers = children(process.pid)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=2)
    assert process.returncode == 1
    assert "8 unfinished" in out and "the same command resumes" in err
    assert not any(map(is_alive, workers))
    assert len(tilesmith.rows("show", "k")) == 2


def test_a_time_for_the_whole_sweep_ends_it(tilesmith):
    doubling(tilesmith)
    result = tilesmith("sweep", sweep_of(tilesmith, range(1, 9999)), *CPU, "--time=1s", status=1)
    assert "unfinished" in result.out and "the time is up" in result.err


def stored_trials(database):
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return set(connection.execute("SELECT problem_id, config, status, updated FROM trial"))


def check_full_disk(tilesmith, database, make_room, **confined):
    doubling(tilesmith, parameters={"P": [0, 1]})
    tilesmith("sweep", sweep_of(tilesmith, [1]), *CPU)  # fills the cache
    command = "sweep", sweep_of(tilesmith, range(1, 25)), "--device=cpu,cpu", "--db", database
    stopped = tilesmith(*command, status=1, **confined)
    assert "the same command resumes" in stopped.err and str(database) in stopped.err
    assert "unfinished" in stopped.out and "failed" not in stopped.out
    make_room()
    before = stored_trials(database)
    assert 0 < len(before) < 48
    assert sum(measured(tilesmith.rows(*command)).values()) == 48 - len(before)
    after = stored_trials(database)
    assert before < after and [trial[2] for trial in after] == ["ok"] * 48


def test_a_file_size_limit_stops_it_cleanly_and_it_resumes(tilesmith):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    check_full_disk(tilesmith, tilesmith.folder / "limited.db", lambda: None, preexec_fn=limit)


def test_a_full_disk_stops_it_cleanly_and_it_resumes(tilesmith):
    disk = tilesmith.folder / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400k", "tmpfs", disk]).returncode:
        pytest.skip("this user cannot mount a small disk")
    try:
        grow = ["mount", "-o", "remount,size=16m", disk]
        check_full_disk(tilesmith, disk / "full.db", lambda: subprocess.run(grow, check=True))
    finally:
        subprocess.run(["umount", disk], check=True)


def test_kills_at_random_moments_lose_and_repeat_nothing():
    script = SOURCE / "tools" / "bench" / "kills.py"
    options = ["--program", PROGRAM, "--device=cpu,cpu", "--kills=8", "--shapes=10"]
    subprocess.run([sys.executable, script, *options], check=True)
