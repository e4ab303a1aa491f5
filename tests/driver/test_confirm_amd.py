"""tools/confirm_amd leaves a report even where it cannot test anything."""

import shutil
import subprocess

from harness import SOURCE


def test_a_failure_to_install_is_reported(tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    shutil.copy(SOURCE / "tools" / "confirm_amd", tools)
    setup = (SOURCE / "tools" / "setup.sh").read_text()
    (tools / "setup.sh").write_text(setup + "install_packages() { echo no mirror; exit 3; }\n")
    report = tmp_path / "tilesmith-amd-report.md"
    report.write_text("Confirmed, by an earlier run")
    assert subprocess.run([tools / "confirm_amd"], capture_output=True).returncode == 3
    assert "Not confirmed" in report.read_text() and "no mirror" in report.read_text()
