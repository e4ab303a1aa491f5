"""export --format c-header, compiled into an application."""

import subprocess

import pytest
from compiling import COMPILER, FLAGS, run
from harness import BUILD, SOURCE, Tilesmith
from kernels import doubling
from results import store, trial

NAME = 'k */ #error "é" /* ??/ \\'
STRICT = ["-Wall", "-Wextra", "-Wunused-const-variable", "-pedantic", "-Werror"]
LANGUAGES = {"c99": ["-x", "c", "-std=c99"], "c++": ["-x", "c++", "-std=c++11"]}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    tilesmith = Tilesmith(tmp_path_factory.mktemp("header"))
    tilesmith("tune", doubling(tilesmith, name=NAME, parameters={"P": [7]}), "--device", "cpu")
    store(tilesmith, [trial({"p": 1}, 5, kernel="imported")])
    scratch = tilesmith.folder / "scratch"
    scratch.mkdir()
    tilesmith("export", "-o", "winners.h", env={"TMPDIR": str(scratch)})
    assert not list(scratch.iterdir())
    return tilesmith


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_application_needs_no_file(tuned, tmp_path, language):
    includes = [f"-I{tuned.folder}", f"-I{SOURCE}/db/runtime/include"]
    linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltilesmith", "-o", tmp_path / "application"]
    source = SOURCE / "tests/runtime/embedded.c"
    run(COMPILER, *STRICT, *FLAGS, *includes, *LANGUAGES[language], source, *linking)
    assert run(tmp_path / "application", NAME, "binary", cwd=tmp_path) == "P=7 2\n"
    binary = (tmp_path / "binary").read_bytes()
    (winner,) = tuned.rows("show", NAME)
    assert binary.startswith(b"\x7fELF") and len(binary) == winner["code_bytes"]


def test_the_header_lists_what_it_serves_and_is_the_same_each_time(tuned):
    header = (tuned.folder / "winners.h").read_text()
    assert header.isascii() and "(cpu32): P=7\n" in header and "imported" not in header
    assert tuned("export", NAME, "--format", "c-header").out == header


def test_two_headers_need_two_names(tuned):
    def compiles(*headers):
        command = [COMPILER, *STRICT, *LANGUAGES["c99"], "-fsyntax-only", "-"]
        text = "".join(headers).encode()
        return subprocess.run(command, input=text, capture_output=True).returncode == 0

    first = (tuned.folder / "winners.h").read_text()
    assert compiles(first, tuned("export", "--format", "c-header", "--name", "more").out)
    other = "--db", "other.db"
    tuned("tune", "k.yaml", "--device", "cpu", "--shape", "n=64", *other)
    assert not compiles(first, tuned("export", "--format", "c-header", *other).out)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--name", "a[1]; int b"], 2, "not a C identifier"),
        (["--format", "json", "--name", "a"], 2, "--name is for"),
        (["imported"], 1, "winner"),
    ],
)
def test_a_refusal_writes_nothing(tuned, options, status, cause):
    assert cause in tuned("export", "-o", "refused.h", *options, status=status).err
    assert not (tuned.folder / "refused.h").exists()
