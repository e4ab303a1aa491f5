"""How much `tilesmith capture` slows a program of 100,000 launches. Needs an NVIDIA GPU and nvcc.

The times are those of whole commands, which take turns.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from runs import SOURCE


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=SOURCE / "build" / "tilesmith")
    parser.add_argument("--microseconds", default="0,5,20", help="the kernel's lengths")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        launches = f"{folder}/launches"
        source = Path(__file__).with_name("launches.cu")
        subprocess.run(["nvcc", "-O2", "-arch=native", source, "-o", launches], check=True)
        capture = [str(options.program), "capture"]
        ways = {"alone": [], "listing": [*capture, "--"], "saving": [*capture, "-o", folder, "--"]}
        for length in options.microseconds.split(","):
            rounds = [
                {way: seconds([*start, launches, length]) for way, start in ways.items()}
                for _ in range(options.repeats)
            ]
            times = {way: statistics.median(each[way] for each in rounds) for way in ways}
            figures = (
                f"{way} {t:.3f} s ({t / times['alone'] - 1:+.0%})" for way, t in times.items()
            )
            print(f"kernels of {length} us: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
