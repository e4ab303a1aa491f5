"""A few of the faults that tools/bench/mutations.py plants in the templates, on the cpu device."""

import re
import subprocess
import sys

from harness import PROGRAM, SOURCE


def test_planted_faults_are_caught_and_right_configurations_pass(tilesmith):
    tilesmith.need_compiler("cuda")
    cases = ["softmax:rows=5,cols=3000,dtype=f16", "convolution:rows=40,cols=70,filter_size=5"]
    options = ["--program", PROGRAM, "--device", "cpu", "--faults", "14", "--configurations", "2"]
    command = [sys.executable, SOURCE / "tools/bench/mutations.py", *cases, *options]
    done = subprocess.run(command, capture_output=True, text=True, env=tilesmith.env, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    caught, right = re.search(r"(\d+) caught; (\d+) right", done.stdout).groups()
    assert int(caught) >= 8 and int(right) == 4
