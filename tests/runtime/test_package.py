"""Applications built outside the checkout, in each way that the library is shipped."""

import os
import re
import shutil
import subprocess
import tarfile

import fixture
import pytest
from compiling import COMPILER, FLAGS, run
from harness import BUILD, SOURCE, missing

HEADER = SOURCE / "db/runtime/include/tilesmith.h"
APPLICATION = SOURCE / "tests/runtime/application.c"
PUBLIC = set(re.findall(r"^TSM_API [^(]*?(\w+)\(", HEADER.read_text(), re.MULTILINE))
SYSTEM = ("libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux")


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return fixture.create(tmp_path_factory.mktemp("data") / "fixture.db")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def assert_answers(program, database, env=None):
    assert run(program, database, env=env) == "LAYOUT=row,TILE=16 128\n"


def build_project(folder, finding, database, *options):
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.21)
        project(application C)
        {finding}
        foreach(library tilesmith tilesmith_static)
          add_executable(with_${{library}} "{APPLICATION}")
          target_link_libraries(with_${{library}} PRIVATE Tilesmith::${{library}})
        endforeach()"""
    )
    run("cmake", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")
    assert_answers(folder / "build/with_tilesmith", database)
    assert_answers(folder / "build/with_tilesmith_static", database)


def symbols(*arguments):
    return {line.split()[-1] for line in run("nm", *arguments).splitlines() if " " in line}


def needed(library):
    names = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", library))
    return [name for name in names if not name.startswith(SYSTEM)]


def test_find_package(tmp_path, prefix, database):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_COMPILER={COMPILER}"]
    options.append(f"-DCMAKE_C_FLAGS={' '.join(FLAGS)}")
    example = f'add_subdirectory("{prefix}/share/doc/tilesmith/examples" example)'
    build_project(tmp_path, f"find_package(Tilesmith 0.1 REQUIRED)\n{example}", database, *options)
    assert (tmp_path / "build/example/example_transpose").exists()


@pytest.mark.parametrize("language", [["c", "-std=c99"], ["c++", "-std=c++11"]], ids=["c99", "c++"])
def test_pkg_config_and_the_header_alone(tmp_path, prefix, database, language):
    folder = next(prefix.rglob("tilesmith.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "tilesmith", env={"PKG_CONFIG_PATH": folder})
    strict = [COMPILER, "-Wall", "-Wextra", "-pedantic", "-Werror", "-x", *language]
    for header in (prefix / "include").iterdir():
        run(*strict, "-fsyntax-only", header)
    run(*strict, *FLAGS, APPLICATION, *flags.split(), "-o", tmp_path / "application")
    assert_answers(tmp_path / "application", database, {"LD_LIBRARY_PATH": folder.parent})


def test_the_installed_program_finds_its_templates(tmp_path, prefix):
    spec = prefix / "share/tilesmith/configs/transpose.yaml"
    assert "valid" in run(prefix / "bin/tilesmith", "space", spec, "--json", cwd=tmp_path)


def test_fetch_content_builds_the_library_alone(tmp_path, database):
    origin = tmp_path / "origin"
    for folder in ("db", "tuner", "tools"):
        shutil.copytree(SOURCE / folder, origin / folder)
    shutil.copy(SOURCE / "CMakeLists.txt", origin)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *command, cwd=origin)
    build_project(
        tmp_path,
        f"""include(FetchContent)
        FetchContent_Declare(Tilesmith GIT_REPOSITORY "{origin.as_uri()}" GIT_TAG main)
        FetchContent_MakeAvailable(Tilesmith)""",
        database,
    )
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert re.findall(r"^TSM_(\w+)_LIBRARY:", cache, re.MULTILINE) == ["sqlite"]
    folder = tmp_path / "build/_deps/tilesmith-build"
    shared = folder / "libtilesmith.so"
    assert needed(shared) == ["libsqlite3.so.0"]
    assert "[libtilesmith.so.0]" in run("readelf", "-d", shared)
    assert symbols("-D", "--defined-only", shared) == PUBLIC and len(PUBLIC) > 20
    assert symbols("-g", "--defined-only", folder / "libtilesmith.a") == PUBLIC
    imported = {name.split("@")[0] for name in symbols("-D", "--undefined-only", shared)}
    assert not imported & {"abort", "exit", "_exit", "__assert_fail", "stdout", "stderr", "puts"}
    assert not imported & {"printf", "fprintf", "__printf_chk", "__fprintf_chk", "perror"}


def test_cpack(tmp_path):
    if not shutil.which("dpkg-shlibdeps"):
        missing("dpkg-dev is not installed")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    package = next(tmp_path.glob("tilesmith_*.deb"))
    with tarfile.open(next(tmp_path.glob("tilesmith-*.tar.gz"))) as archive:
        listings = ["\n".join(archive.getnames()), run("dpkg-deb", "--contents", package)]
    for listing in listings:
        for name in ("bin/tilesmith", "libtilesmith.so.0", "tilesmith.h", "templates/transpose.cu"):
            assert name in listing
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends")


def test_threads_race_on_a_cold_store():
    # ThreadSanitizer cannot place its memory under the widest address randomisation.
    fixed = ["setarch", os.uname().machine, "-R"]
    can_fix = subprocess.run([*fixed, "true"], capture_output=True).returncode == 0
    run(*(fixed if can_fix else []), BUILD / "tests/runtime_race", fixture.SCRIPT)
