"""A module includes only modules of a lower level, and keeps to its own job."""

import re

from harness import SOURCE

LEVELS = {
    "tuner/base": 0,
    "tuner/expr": 1,
    "tuner/operation": 2,
    "tuner/model": 3,
    "tuner/source": 4,
    "tuner/driver": 4,
    "search": 4,
    "db": 4,
    "tuner/spec": 5,
    "tuner/compiler": 5,
    "db/runtime": 5,
    "tuner/worker": 6,
    "tuner/exchange": 6,
    "tuner/report": 6,
    "tuner/runner": 7,
    "tuner/evaluator": 8,
    "tuner/tune": 9,
    "tuner/check": 9,
    "tuner/sweep": 10,
    "tuner/explain": 10,
    "tuner/capture": 10,
    "tools": 11,
}


def module_of(path):
    return max((name for name in LEVELS if path.startswith(name + "/")), key=len, default=None)


def sources():
    for top in ["tuner", "search", "db", "tools"]:
        for path in sorted((SOURCE / top).rglob("*.[ch]")):
            yield str(path.relative_to(SOURCE)), path.read_text()


def test_includes_point_downwards():
    checked, upwards = 0, []
    for path, text in sources():
        owner = module_of(path)
        assert owner, f"{path} is in no module"
        for included in re.findall(r'^#include "(.+\.h)"', text, re.MULTILINE):
            target = module_of(included)
            checked += 1
            if ".." in included or target and target != owner and LEVELS[target] >= LEVELS[owner]:
                upwards.append((path, included))
    assert checked > 100
    assert upwards == []


def test_sqlite_is_used_only_by_the_database_and_its_benchmark():
    users = [path for path, text in sources() if "<sqlite3.h>" in text]
    assert users
    assert [path for path in users if not path.startswith(("db/", "tools/bench/"))] == []
