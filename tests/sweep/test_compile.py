"""compile fills a cache that a later run, on this machine or another, takes its binaries from."""

import shutil
import subprocess

import pytest
from harness import PROGRAM, Tilesmith
from kernels import by_value, doubling

BODY = 'static_assert(P != 2, "two"); if (i < n + 0 * P) y[i] = 2 * x[i];'


def compiled(tilesmith, *options, path="k.yaml", target="cpu32", **more):
    (row,) = tilesmith.rows("compile", path, "--target", target, *options, **more)
    return row["compiled"], row["cached"], row["failed"]


def tuned(tilesmith, *options):
    return tilesmith.rows("tune", "k.yaml", "--device=cpu", *options)[0]["load"]["compiled"]


def test_shards_fill_a_cache_that_leaves_tuning_nothing_to_compile(tilesmith):
    doubling(tilesmith, BODY, parameters={"P": [0, 1, 2]}, shapes=[{"n": 128}, {"n": 300}])
    shards = [compiled(tilesmith, "--shard", f"{i}/2") for i in range(2)]
    assert all(map(any, shards)) and tuple(map(sum, zip(*shards, strict=True))) == (2, 0, 1)
    assert tuned(tilesmith, "--shape=n=128") == 0
    assert "two" in by_value(tilesmith)[2]["message"]

    # A failure may have been the other machine's, so it can be tried again.
    assert tuned(tilesmith, "--shape=n=128", "--retry") == 1
    tilesmith.write("sweep.yaml", "- k.yaml\n- gone.yaml")
    assert compiled(tilesmith, path="sweep.yaml", status=1) == (0, 2, 1)


def test_a_copy_serves_other_folders_and_a_copy_of_the_program(tilesmith, tmp_path_factory):
    tilesmith.write("factor.cuh", "#define FACTOR 2")
    doubling(tilesmith, "if (i < n) y[i] = FACTOR * x[i];", '#include "factor.cuh"')
    assert compiled(tilesmith) == (1, 0, 0)
    other = Tilesmith(tmp_path_factory.mktemp("other") / "project")
    shutil.copytree(tilesmith.folder, other.folder)
    program = shutil.copy(PROGRAM, other.folder)
    command = [program, "compile", "k.yaml", "--target=cpu32"]
    env = {"TILESMITH_DATA": str(PROGRAM.parent / "share" / "tilesmith"), **other.env}
    assert b"0 compiled, 1 already" in subprocess.check_output(command, env=env, cwd=other.folder)

    # An entry that others could have changed is not loaded, and such a folder is not used at all.
    binaries = other.folder / "cache" / "binaries"
    binaries.chmod(0o755)
    for entry in binaries.iterdir():
        entry.chmod(0o666)
    assert compiled(other) == (1, 0, 0)
    other.write("factor.cuh", "#define FACTOR 3")
    assert compiled(other) == (1, 0, 0)
    binaries.chmod(0o775)
    assert "another user" in other("compile", "k.yaml", "--target=cpu32", status=2).err


@pytest.mark.parametrize(("backend", "target"), [("cuda", "sm_90"), ("hip", "gfx942")])
def test_either_vendor_needs_no_gpu(tilesmith, backend, target):
    tilesmith.need_compiler(backend)
    doubling(tilesmith, BODY, parameters={"P": [0, 2]})
    assert compiled(tilesmith, target=target) == (1, 0, 1)


def test_a_search_that_does_not_learn_gets_just_what_it_will_try(tilesmith):
    doubling(tilesmith, BODY, parameters={"P": list(range(3, 200))})
    search = "--strategy=random", "--budget=2", "--seed=5"
    assert compiled(tilesmith, *search) == (2, 0, 0)
    assert tuned(tilesmith, *search) == 0
    assert sum(compiled(tilesmith, "--limit=1")) == 1


def test_bad_input_is_refused(tilesmith):
    doubling(tilesmith, "nonsense;")
    broken = tilesmith("compile", "k.yaml", "--target=cpu32", status=1)
    assert "no configuration compiles" in broken.err and "nonsense" in broken.err
    assert "--target" in tilesmith("compile", "k.yaml", status=2).err
    assert "'ampere'" in tilesmith("compile", "k.yaml", "--target=cpu32,ampere", status=2).err
    off = tilesmith(
        "compile", "k.yaml", "--target=cpu32", env={"TILESMITH_CACHE_MB": "0"}, status=2
    )
    assert "no binary cache" in off.err


def test_the_search_passes_over_what_is_known_not_to_compile(tilesmith):
    doubling(tilesmith, BODY.replace("!= 2", "< 2"), parameters={"P": list(range(8))})
    assert compiled(tilesmith) == (2, 0, 6)
    assert tuned(tilesmith, "--budget=4") == 0
    assert sorted(by_value(tilesmith)) == [0, 1]
