"""The two promises, on release 0.1's own output, and with its library, built from history."""

import gzip
import json
import shutil
import subprocess

import pytest
from harness import BUILD, SOURCE
from lookups import CPU, query

COMMIT = "e18966a"
HERE = SOURCE / "tests/release"
RECORDED = HERE / "0.1"
SIZES = [256, 300, 999, 2048, 100000]
NEWER_DATABASE = 6


def unpack(tilesmith, name):
    tilesmith.db.write_bytes(gzip.decompress((RECORDED / f"{name}.db.gz").read_bytes()))
    return tilesmith.db


def format_of(path):
    """As every library reads it, before SQLite does: from the file's header."""
    return int.from_bytes(path.read_bytes()[60:64], "big")


def run(program, db, sizes=SIZES):
    return subprocess.run([program, db, *map(str, sizes)], capture_output=True, text=True)


def assert_whole(tilesmith):
    for name, command in [("show", ["show"]), ("trials", ["trials", "scale"])]:
        recorded = map(json.loads, (RECORDED / f"{name}.jsonl").read_text().splitlines())
        for then, now in zip(recorded, tilesmith.rows(*command), strict=True):
            assert {key: now[key] for key in then} == then
    assert all(row["range"] is None for row in tilesmith.rows("show"))


def move_here(tilesmith):
    """Results resume only on the device, and failures only under the compiler, that made them."""
    for name in ("scale.cu", "scale.yaml"):
        shutil.copy(RECORDED / name, tilesmith.folder)
    tilesmith("tune", "scale.yaml", *CPU, "--shape", "n=1", "--budget", 1, "--db", "here.db")
    (here,) = tilesmith.rows("show", "--db", "here.db")
    device = "device = '{device}', compute_units = {compute_units}".format(**here)
    query(tilesmith.db, f"UPDATE problem SET {device} WHERE arch = 'cpu32'")
    query(tilesmith.db, f"UPDATE trial SET compiler = '{here['compiler']}'")


def test_its_database_is_read_unchanged_and_migrated_whole(tilesmith):
    before = unpack(tilesmith, "tuned").read_bytes()
    assert_whole(tilesmith)
    assert tilesmith.db.read_bytes() == before and format_of(tilesmith.db) == 1
    tilesmith("merge", shutil.copy(tilesmith.db, tilesmith.folder / "copy.db"), "-o", tilesmith.db)
    assert format_of(tilesmith.db) == 2
    assert_whole(tilesmith)
    assert query(tilesmith.db, "PRAGMA integrity_check") == [("ok",)]
    assert query(tilesmith.db, "PRAGMA foreign_key_check") == []


def test_its_database_resumes_and_gains_a_range(tilesmith):
    unpack(tilesmith, "tuned")
    move_here(tilesmith)
    trials = "SELECT config, status, time_us, message, updated FROM trial"
    before = query(tilesmith.db, trials)
    (result,) = tilesmith.rows("tune", "scale.yaml", *CPU, "--shape", "n=256")
    assert (result["measured"], result["trials"], result["best"]["WAIT"]) == (0, 4, 0)
    assert query(tilesmith.db, trials) == before
    shown = tilesmith.rows("show", "--arch", "cpu32")
    assert [(bool(row["range"]), row["withdrawn"]) for row in shown] == [
        (True, None),
        (False, None),
    ]
    (other,) = tilesmith.rows("lookup", "scale", "--arch", "cpu32", "--shape", "n=2048")
    assert (other["match"], other["older_source"]) == ("exact", False)
    rechecked = tilesmith.rows("recheck", *CPU, "--tolerance", "100000%")
    assert [(row["source_changed"], row["renewed"]) for row in rechecked] == [(0, 0), (0, 1)]


@pytest.mark.parametrize("name", ["tuned", "published"])
def test_a_program_compiled_against_its_header_gets_the_same_answers(tilesmith, name):
    db = unpack(tilesmith, name)
    tilesmith("merge", db, "-o", "migrated.db")
    for path in (db, tilesmith.folder / "migrated.db"):
        done = run(BUILD / "tests/release_application", path)
        assert (done.returncode, done.stdout) == (0, (RECORDED / "application.txt").read_text())


@pytest.fixture(scope="module")
def old_application(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    git = shutil.which("git")
    archive = git and subprocess.run([git, "archive", COMMIT], cwd=SOURCE, capture_output=True)
    if not archive or archive.returncode:
        pytest.skip(f"release 0.1 is built from commit {COMMIT}, which this checkout lacks")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    for command in [
        ["cmake", "-B", "b", "-DTILESMITH_BUILD_TUNER=OFF", "-DCMAKE_BUILD_TYPE=None"],
        ["cmake", "--build", "b", "--target", "tilesmith_shared"],
        ["cc", HERE / "application.c", "-Lb", "-ltilesmith", f"-Wl,-rpath,{folder}/b"],
    ]:
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "a.out"


def test_its_library_refuses_format_2_and_reads_format_1_as_ours_does(tilesmith, old_application):
    for name in ("scale.cu", "scale.yaml"):
        shutil.copy(RECORDED / name, tilesmith.folder)
    tilesmith("tune", "scale.yaml", *CPU, "--shape", "n=256", "--budget", 1)
    spec = tilesmith.folder / "scale.yaml"
    spec.write_text(spec.read_text().replace("n != 999", "n != 300"))
    tilesmith("tune", spec, *CPU, "--shape", "n=2048", "--budget", 1)
    tilesmith("publish", "-o", "two.db")
    tilesmith("publish", "-o", "one.db", "--format", 1)
    for name in ("tilesmith.db", "two.db"):
        refused = run(old_application, tilesmith.folder / name)
        assert refused.returncode == NEWER_DATABASE and "has format 2" in refused.stderr
    sizes = [256, 257, 300, 999, 2048]
    theirs = run(old_application, tilesmith.folder / "one.db", sizes)
    ours = run(BUILD / "tests/release_application", tilesmith.folder / "two.db", sizes)
    assert theirs.stdout == ours.stdout and theirs.stdout.count("no match") == 3
