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

# It prints the winner of the kernel that it is given, and saves the binary.
APPLICATION = r"""
#include "winners.h"

#include <tilesmith.h>

#include <stdio.h>

/* A second time, as through another header. */
#include "winners.h"

int main(int argc, char **argv) {
    const tsm_extent shape[] = {{"n", 128, NULL}};
    tsm_store *store;
    const tsm_gpu *gpu;
    tsm_choice choice;
    if (argc != 3) return 2;
    if (tsm_store_open_memory(tilesmith_winners, sizeof tilesmith_winners, 0, &store, NULL))
        return 2;
    tsm_result result = tsm_gpu_named(store, "cpu32", NULL, 0, &gpu, NULL);
    if (result == TSM_SUCCESS) result = tsm_lookup(store, argv[1], gpu, shape, 1, &choice);
    FILE *binary = result == TSM_SUCCESS ? fopen(argv[2], "wb") : NULL;
    if (binary) {
        printf("%s %u\n", choice.config, (unsigned)choice.grid[0]);
        fwrite(choice.code, 1, choice.code_size, binary);
        fclose(binary);
    }
    tsm_store_close(store);
    return !binary;
}
"""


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
    source = tuned.write("application.c", APPLICATION)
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
