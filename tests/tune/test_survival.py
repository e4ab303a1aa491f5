"""Kills, interrupts, and workers that die or hang."""

import os
import signal
import time

from kernels import (
    await_true,
    by_value,
    children,
    doubling,
    is_alive,
    logged,
    on_each_device,
    slowed,
    use,
)

# The last value spins for several seconds, and then ends by itself.
WITH_A_HANG = [1, 2, 3, 100000]
IN_ORDER = ["--strategy", "grid", "--jobs", "1"]


def start_until_the_hang(tilesmith, device):
    log = tilesmith.folder / "log"
    arguments = ["tune", slowed(tilesmith, WITH_A_HANG), *use(tilesmith, device), *IN_ORDER]
    process = tilesmith.start(*arguments, "--log", log, "--timeout", "60s")
    await_true(lambda: len(logged(log)) == 3)
    return process, arguments


@on_each_device
def test_after_sigkill_no_worker_is_left_and_no_trial_is_repeated(tilesmith, device):
    process, arguments = start_until_the_hang(tilesmith, device)
    workers = children(process.pid)
    assert workers
    process.kill()
    process.communicate()
    await_true(lambda: not any(map(is_alive, workers)), seconds=5)
    before = by_value(tilesmith)
    assert sorted(before) == [1, 2, 3]
    (result,) = tilesmith.rows(*arguments, "--timeout", "1s")
    assert (result["measured"], result["best"]) == (1, {"P": 1})
    after = by_value(tilesmith)
    assert after.pop(100000)["status"] == "timeout"
    assert after == before
    assert tilesmith.rows(*arguments)[0]["measured"] == 0


@on_each_device
def test_an_interrupt_does_not_wait_for_the_kernel_and_saves_the_best(tilesmith, device):
    process, _ = start_until_the_hang(tilesmith, device)
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=2)
    assert process.returncode == 1
    assert "P=1" in out and "interrupted" in err
    assert 100000 not in by_value(tilesmith)
    (winner,) = tilesmith.rows("show", "k")
    assert {"P": 1} in winner.values()


def test_a_runner_killed_from_outside_blames_no_trial(tilesmith):
    log = tilesmith.folder / "log"
    spec = slowed(tilesmith, [1, 2000])
    with tilesmith.start("tune", spec, "--device", "cpu", *IN_ORDER, "--log", log) as process:
        await_true(lambda: logged(log))
        os.kill(children(process.pid, "tilesmith-run")[0], signal.SIGKILL)
        process.communicate()
    assert process.returncode == 0
    assert [trial["status"] for trial in by_value(tilesmith).values()] == ["ok", "ok"]


def stuck_compiler(tilesmith):
    """A spec whose P=1 never finishes compiling: it includes a pipe that nobody writes to."""
    os.mkfifo(tilesmith.folder / "pipe")
    # With two definitions of the name, only the compiler can tell which header is meant.
    names = f'#if P == 1\n#define NAME "{tilesmith.folder}/pipe"\n#else\n#define NAME <float.h>\n'
    prefix = f"{names}#endif\n#include NAME"
    return doubling(tilesmith, prefix=prefix, parameters={"P": [0, 1, 2]})


def test_a_compiler_that_hangs_costs_one_trial(tilesmith):
    tilesmith("tune", stuck_compiler(tilesmith), "--device", "cpu", "--compile-timeout", "5s")
    trials = by_value(tilesmith)
    assert [trials[value]["status"] for value in range(3)] == ["ok", "timeout", "ok"]
    assert "hung while compiling" in trials[1]["message"]


def test_a_compiler_that_crashes_costs_one_trial(tilesmith):
    spec = stuck_compiler(tilesmith)

    def open_pipe():
        try:
            return os.open(tilesmith.folder / "pipe", os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return None

    with tilesmith.start("tune", spec, "--device", "cpu", *IN_ORDER) as process:
        pipe = await_true(open_pipe)
        os.kill(children(process.pid, "tilesmith-cc")[0], signal.SIGABRT)
        process.communicate()
        os.close(pipe)
    trials = by_value(tilesmith)
    assert [trials[value]["status"] for value in range(3)] == ["ok", "compile_failed", "ok"]
    assert "crashed while compiling" in trials[1]["message"]


def test_a_header_edited_during_a_run_stops_it(tilesmith):
    header = tilesmith.write("two.h", "#define TWO 2\n")
    log = tilesmith.folder / "log"
    spec = slowed(tilesmith, list(range(40)), prefix='#include "two.h"')
    with tilesmith.start("tune", spec, "--device", "cpu", "--jobs", "1", "--log", log) as process:
        await_true(lambda: logged(log))
        header.write_text("#define TWO 2.5\n")
        _, err = process.communicate()
    assert process.returncode == 2
    assert "two.h changed during the run" in err


def test_a_second_tuner_waits_for_the_gpu_and_a_stranger_on_it_gets_a_warning(tilesmith):
    first, arguments = start_until_the_hang(tilesmith, "cuda")
    arguments += ["--budget", "1", "--db", "second.db"]
    with first:
        unlocked = tilesmith(*arguments, env={"TILESMITH_LOCK_DIR": str(tilesmith.folder)})
        assert "busy with other work" in unlocked.err
        with tilesmith.start(*arguments) as second:
            assert "waiting for it" in second.stderr.readline()
            first.kill()
            second.communicate()
    assert second.returncode == 0
