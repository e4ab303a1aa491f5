"""docs/guide.md works as written."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, SOURCE

GUIDE = (SOURCE / "docs" / "guide.md").read_text()
FILES = re.findall(r"(?s)Save\s+this\s+as\s+`([\w.]+)`:\n\n```\w+\n(.*?)```", GUIDE)
*TUNING, BUILDING, RUNNING = "".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE)).splitlines()


@pytest.fixture
def shell(tilesmith):
    """Runs a command among the guide's files, as if the build had been installed."""
    assert len(FILES) == 3
    for name, text in FILES:
        tilesmith.write(name, text)
    environment = dict(tilesmith.env)
    folders = dict.fromkeys(["PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"], BUILD)
    for variable, folder in {**folders, "CPATH": SOURCE / "db/runtime/include"}.items():
        environment[variable] = f"{folder}:{os.environ.get(variable, '')}".rstrip(":")

    def run(command):
        options = {"cwd": tilesmith.folder, "env": environment, "capture_output": True}
        result = subprocess.run(command, shell=True, text=True, check=False, **options)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    return run


def need_nvcc():
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not on the PATH")


def test_the_published_file_answers_for_the_applications_shape(tilesmith, shell):
    tilesmith.need_compiler("cuda")
    for command in TUNING:
        shell(command)
    draft = (tilesmith.folder / "draft.yaml").read_text()
    assert f"```yaml\n{draft}```" in GUIDE
    assert "draft.yaml:6: fill in the TODO" in tilesmith("tune", "draft.yaml", status=2).err
    (winner,) = tilesmith.rows("show", "matvec")
    question = ["--arch", winner["arch"], "--shape", "rows=4000,cols=3000", "--db", "kernels.db"]
    (found,) = tilesmith.rows("lookup", "matvec", *question)
    assert (found["match"], found["config"]) == ("nearest", winner["best"])


def test_the_application_builds(tilesmith, shell):
    need_nvcc()
    shell(BUILDING)
    assert (tilesmith.folder / "app").exists()


def test_the_application_gets_the_right_answer(tilesmith, shell):
    tilesmith.need_gpu("cuda")
    need_nvcc()
    for command in [*TUNING, BUILDING]:
        shell(command)
    assert re.fullmatch(r"BLOCK=\d+,UNROLL=\d+ gives 3000\n", shell(RUNNING))
