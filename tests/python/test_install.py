"""The package as pip installs it. The wheel is the one that pip built for the git URL, so that the
C is compiled once."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import SOURCE

USE = """
import numpy, tilesmith
x = numpy.arange(35, dtype="float32").reshape(5, 7)
result = tilesmith.tune("transpose", {"rows": 5, "cols": 7}, device="cpu", budget=1,
                        arguments={"in": x}, reference=lambda in_: in_.T)
assert tilesmith.Store().lookup("transpose", result.shape, "cpu32").config == result.best
print(tilesmith.__file__)
"""


def run(*command, cwd=None):
    hidden = ("TILESMITH_DATA", "GIT_", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, *what):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"]
    cache = ["--cache-dir", folder.parent / "cache"]
    run(*pip, *cache, "--no-compile", "--disable-pip-version-check", *what)
    return folder


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    origin = folder / "origin"
    for name in ("configs", "db", "search", "templates", "tools", "tuner"):
        shutil.copytree(SOURCE / name, origin / name)
    for name in ("CMakeLists.txt", "README.md", "pyproject.toml"):
        shutil.copy(SOURCE / name, origin)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *command, cwd=origin)
    commit = run("git", "rev-parse", "HEAD", cwd=origin).strip()
    unoptimised = "--config-settings=cmake.build-type=None"
    environment = install(folder / "environment", unoptimised, f"git+{origin.as_uri()}@{commit}")
    shutil.rmtree(origin)
    return environment


@pytest.fixture(scope="module")
def from_wheel(from_git):
    (wheel,) = (from_git.parent / "cache").rglob("tilesmith-*-abi3-*.whl")
    return install(from_git.parent / "with a space", wheel)


@pytest.mark.parametrize("way", ["from_git", "from_wheel"])
def test_it_tunes_from_another_folder(request, way):
    environment = request.getfixturevalue(way)
    assert str(environment) in run(environment / "bin/python", "-c", USE)
    command = environment / "bin/tilesmith"
    assert "transpose" in run(command, "show")
    assert "valid" in run(command, "space", "softmax")


def test_the_wheel_needs_only_the_c_library(from_wheel):
    (package,) = from_wheel.glob("lib/*/site-packages/tilesmith")
    binaries = [package / "bin/tilesmith", *package.rglob("*.so")]
    assert len(binaries) == 3 and (package / "py.typed").exists()
    for binary in binaries:
        needed = re.findall(r"\(NEEDED\).*\[(.*?)[.-]", run("readelf", "-d", binary))
        assert "libc" in needed and set(needed) <= {"libc", "libm", "libdl", "libpthread", "ld"}


def test_the_capture_library_is_found_and_loads(from_wheel):
    command = [from_wheel / "bin/tilesmith", "capture", "--", "cat", "/proc/self/maps"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "with a space" in done.stdout and "libtilesmith_capture.so" in done.stdout
    assert "no launch" in done.stderr
