"""Builds applications against the library, as it was built."""

import os
import re
import shutil
import subprocess

from harness import BUILD, missing

# A library that was built with sanitizers needs them in the application too.
SANITIZERS = re.search(r"TILESMITH_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
COMPILER = re.search(r"CMAKE_C_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
FLAGS = [f"-fsanitize={SANITIZERS}"] if SANITIZERS else []


def run(*command, env=None, cwd=None):
    if not shutil.which(command[0]):
        missing(f"{command[0]} is not installed")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("TILESMITH_", "GIT_"))}
    done = subprocess.run(
        command, capture_output=True, text=True, env={**environment, **(env or {})}, cwd=cwd
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
