#!/usr/bin/env python3
"""Plants faults in the templates, and sees whether the default tolerance catches them.

Each fault is one edit to one line, built into the template's default configuration. A fault that
passes is run again with no tolerance at all, to learn how far it moves the output. It is within
rounding if that is no more than four times the unedited kernel's own error, or than the error that
a sum in f32 is expected to have, which grows as the root of its length. Then a sample of the
unedited template's configurations is tried, none of which may be refused.

Exits with 1 if a fault escapes or a right configuration is refused.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from runs import SOURCE, Row, settings

EDITS = [
    ("dropped term", r"(for \([\w ]+ = )0;", r"\g<1>1;"),
    ("dropped term", r"\+= ([^;()]+(?:\(.*\))?);$", r"+= threadIdx.x == 1 ? 0 * (\1) : (\1);"),
    ("index off by one", r"(?<=\w)\[([a-z]\w*)\]", r"[\1 - (\1 > 0)]"),
    ("index off by one", r"blockIdx\.x", r"(blockIdx.x - (blockIdx.x > 0))"),
    (
        "wrong scale",
        r"(\+= |\*= |\] = |float \w+ = |return )([^;,]+(?:\(.*\))?);$",
        r"\g<1>1.02f * (\2);",
    ),
    ("missing tail", r"(?<=[\w)\]]) < (\w+)(?=[;) ])", r" < \1 - 1"),
    ("zeros", r"(\] = |float \w+ = )([^;,]+(?:\(.*\))?);$", r"\1{};"),
]

# Lines on which a kernel's progress may depend, and those that are no statements.
SPARED = re.compile(
    r"while|mailbox|barrier|wait|arrive|atomic|asm|static_assert|constexpr|template|^\s*(#|//)|\\$"
)


@dataclass
class Fault:
    path: Path
    line: int
    kind: str
    text: str


@dataclass
class Findings:
    """Counts of faults by kind and fate, and what went wrong in words."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    right_configurations: int = 0
    failures: list[str] = field(default_factory=list)


def own_files(path: Path, root: Path) -> list[Path]:
    """The source and the headers that it includes, but for those that references share."""
    found = [path]
    for current in found:
        for name in re.findall(r'#include ["<](.+)[">]', current.read_text()):
            for header in (current.parent / name).resolve(), root / name:
                is_own = header.is_file() and not re.search("tilesmith|hopper", name)
                if is_own and header not in found:
                    found.append(header)
    return found


def possible_faults(files: list[Path]) -> list[Fault]:
    faults = []
    for path in files:
        lines = path.read_text().splitlines()
        for number, line in enumerate(lines):
            code = line.partition(" //")[0]
            ends_a_macro = lines[number - 1].endswith("\\")
            if ends_a_macro or SPARED.search(code):
                continue
            for kind, pattern, replacement in EDITS:
                for match in re.finditer(pattern, code):
                    text = code[: match.start()] + match.expand(replacement) + code[match.end() :]
                    faults.append(Fault(path, number, kind, text))
    return faults


def plant(faults: list[Fault]) -> None:
    """Fault i takes the place of its line where the parameter FAULT is i + 1."""
    for path in {fault.path for fault in faults}:
        lines = path.read_text().splitlines()
        for value, fault in enumerate(faults, 1):
            if fault.path == path:
                line = lines[fault.line]
                lines[fault.line] = f"#if FAULT == {value}\n{fault.text}\n#else\n{line}\n#endif"
        path.write_text("\n".join(lines) + "\n")


def without(spec: str, keys: str) -> str:
    return re.sub(rf"^( *)({keys}):.*\n(\1 .*\n)*", "", spec, flags=re.MULTILINE)


class Case:
    """One template at one shape, in a copy of the templates and specs."""

    def __init__(self, options: argparse.Namespace, folder: Path, name: str, shape: str) -> None:
        self.options, self.folder, self.name, self.shape = options, folder, name, shape
        for part in "templates", "configs":
            shutil.copytree(SOURCE / part, folder / part)
        spec = (folder / "configs" / f"{name}.yaml").read_text()
        # Forbidding other shapes saves verifying each run's winner there.
        only_here = shape.replace("=", " == ").replace(",", " and ")
        spec = spec.replace("\nconstraints:\n", f"\nconstraints:\n  - {only_here}\n")
        self.spec = without(spec, "rtol|atol|check_shapes")

    def run(self, command: str, spec: str, *flags: str) -> list[Row]:
        path = self.folder / "configs" / "edited.yaml"
        path.write_text(spec)
        words = [self.options.program, command, str(path), "--json", *flags]
        words += ["--shape", self.shape]
        # Nothing is timed, so several templates may share a GPU.
        env = {"TILESMITH_DATA": str(self.folder), "TILESMITH_LOCK_DIR": str(self.folder)}
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | env)
        if not done.stdout:
            raise RuntimeError(f"{self.name}: {done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def trials(self, spec: str, *flags: str) -> tuple[list[Row], Row]:
        db = Path(tempfile.mkdtemp(dir=self.folder)) / "results.db"
        common = ["--device", self.options.device, "--cache", "warm", "--timeout", "5s"]
        (result,) = self.run("tune", spec, "--db", str(db), *common, *flags)
        command = [self.options.program, "trials", self.name, "--db", str(db), "--json"]
        lines = subprocess.check_output(command, text=True).splitlines()
        return [json.loads(line) for line in lines], result

    def faulty_spec(self, config: Row, values: list[int]) -> str:
        parameters = {name: [value] for name, value in config.items()} | {"FAULT": values}
        spec = without(self.spec, "parameters|default|hints")
        return f"{spec}parameters: {json.dumps(parameters)}\ndefault: {{FAULT: 0}}\n"


def largest_error(trial: Row) -> float:
    """Of a trial with no tolerance."""
    match = re.search(r"by up to (\S+?)\.?( |$)", trial["message"] or "")
    if match:
        return float(match[1])
    return 0.0 if trial["status"] == "ok" else float("inf")


def summing_error(trial: Row, terms: float) -> float:
    """What rounding does to a sum in f32 as large as the element that the trial got wrong first."""
    match = re.search(r"should be (\S+) .* of (\d+) elements", trial["message"] or "")
    return abs(float(match[1])) * 2**-24 * (terms / int(match[2])) ** 0.5 if match else 0.0


def judge_survivors(case: Case, config: Row, faults: dict[int, Fault], findings: Findings) -> None:
    exact = case.faulty_spec(config, [0, *faults])
    exact = re.sub(r"^verify:\n", "verify:\n  rtol: 0\n  atol: 0\n", exact, flags=re.MULTILINE)
    rows, result = case.trials(exact, "--strategy", "grid")
    trials = {row["config"]["FAULT"]: row for row in rows}
    terms = result["shape"]["n"] if case.name == "sum" else 0
    for value, fault in faults.items():
        error = largest_error(trials[value])
        if trials[value]["message"] == trials[0]["message"]:
            fate = "no effect"
        elif error <= max(4 * largest_error(trials[0]), summing_error(trials[value], terms)):
            fate = "within rounding"
        else:
            fate = "ESCAPED"
            place = f"{fault.path.name}:{fault.line + 1}"
            findings.failures.append(f"{case.name} {place}: {fault.text.strip()} (off by {error})")
        findings.counts[fault.kind, fate] += 1


def try_faults(case: Case, findings: Findings) -> None:
    options = case.options
    (default,) = case.run("check", case.spec, "--sample=0", "--lanes=none", "--target=sm_90")
    root = case.folder / "templates"
    faults = possible_faults(own_files(root / f"{case.name}.cu", root))
    faults = random.Random(options.seed).sample(faults, min(len(faults), options.faults))
    plant(faults)
    spec = case.faulty_spec(default["config"], list(range(len(faults) + 1)))
    trials = {row["config"]["FAULT"]: row for row in case.trials(spec, "--strategy", "grid")[0]}
    unedited = trials.pop(0)
    if unedited["status"] != "ok":
        findings.failures.append(f"{case.name}: the default is refused: {unedited['message']}")
    statuses = {value: trial["status"] for value, trial in trials.items()}
    for value, status in statuses.items():
        if status not in ("ok", "compile_failed"):
            findings.counts[faults[value - 1].kind, "caught"] += 1
    survivors = {value: faults[value - 1] for value, status in statuses.items() if status == "ok"}
    if survivors:
        judge_survivors(case, default["config"], survivors, findings)


def try_right_configurations(case: Case, findings: Findings) -> None:
    flags = ["--strategy", "random", "--budget", str(case.options.configurations)]
    for row in case.trials(case.spec, *flags)[0]:
        findings.right_configurations += row["status"] == "ok"
        if row["status"] == "wrong_result":
            findings.failures.append(f"{case.name} {row['config']} is refused: {row['message']}")


def study(options: argparse.Namespace, wanted: str) -> Findings:
    name, _, shape = wanted.partition(":")
    findings = Findings()
    with tempfile.TemporaryDirectory() as folder:
        case = Case(options, Path(folder).resolve(), name, shape or first_shape(options, name))
        try_right_configurations(case, findings)
        try_faults(case, findings)
    fates = Counter[str]()
    for (_, fate), count in findings.counts.items():
        fates[fate] += count
    print(f"{name} at {case.shape}: {dict(fates)}", *findings.failures, sep="\n  ", flush=True)
    return findings


def first_shape(options: argparse.Namespace, name: str) -> str:
    command = [options.program, "space", str(SOURCE / "configs" / f"{name}.yaml"), "--json"]
    first, *_ = subprocess.check_output(command, text=True).splitlines()
    return settings(json.loads(first)["shape"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="TEMPLATE or TEMPLATE:SHAPE (every template)")
    parser.add_argument("--program", default=str(SOURCE / "build" / "tilesmith"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--faults", type=int, default=100, help="for each case")
    parser.add_argument("--configurations", type=int, default=20, help="for each case")
    parser.add_argument(
        "--at-once", type=int, default=1, help="cases side by side; a crash may then hit others"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = options.cases or sorted(path.stem for path in (SOURCE / "templates").glob("*.cu"))
    with ThreadPoolExecutor(options.at_once) as pool:
        results = list(pool.map(lambda case: study(options, case), cases))
    counts = sum((findings.counts for findings in results), Counter[tuple[str, str]]())
    for (kind, fate), count in sorted(counts.items()):
        print(f"{kind:18} {fate:16} {count}")
    right = sum(findings.right_configurations for findings in results)
    caught = sum(count for (_, fate), count in counts.items() if fate == "caught")
    print(f"{counts.total()} faults planted, {caught} caught; {right} right configurations passed")
    return int(any(findings.failures for findings in results))


if __name__ == "__main__":
    sys.exit(main())
