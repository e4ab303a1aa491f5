"""The compile tests under a second, newer hipRTC, and our declarations against AMD's headers.

TILESMITH_HIP7_ROOT names Debian's packages of HIP 7, unpacked; tools/setup.sh can provide them.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, SOURCE

ROOT = os.environ.get("TILESMITH_HIP7_ROOT")


@pytest.mark.skipif(not ROOT, reason="TILESMITH_HIP7_ROOT names no HIP 7")
@pytest.mark.parametrize("name", ["gpu_compilers", "headers"])
def test_the_compile_tests_pass_and_leave_no_cache(name, tmp_path):
    # Those packages need a newer C library than the machine may have, so they bring their own.
    (loader,) = Path(ROOT).glob("usr/lib/*/ld-linux*")
    program = BUILD / "tests" / f"test_compiler_{name}"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "AMD_COMGR_CACHE": "1"}
    # The leak check does not know that loader's memory, and a damaged note asks for gigabytes.
    options = "detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=1024"
    asan = {"ASAN_OPTIONS": options}
    done = subprocess.run(
        [loader, "--library-path", loader.parent, program, "*for gfx*"],
        env={**os.environ, **home, **asan, "TILESMITH_ROCM_PATH": f"{ROOT}/usr", "CI": "true"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "OK ]" in done.stdout, done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


def test_our_declarations_match_amds_headers():
    variables = [os.environ.get(name) for name in ("TILESMITH_ROCM_PATH", "ROCM_PATH")]
    prefixes = filter(None, [ROOT and f"{ROOT}/usr", *variables, "/opt/rocm", "/usr"])
    folders = [Path(prefix) / "include" for prefix in prefixes]
    found = [folder for folder in folders if (folder / "hip" / "hiprtc.h").exists()]
    if not found or not shutil.which("c++"):
        pytest.skip("HIP's headers are not installed")
    flags = ["-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", f"-I{found[0]}", "-I."]
    subprocess.run(["c++", *flags, "tests/driver/hip_abi.cpp"], cwd=SOURCE, check=True)
