"""A module includes only modules of a lower level, and keeps to its own job."""

import re

from harness import SOURCE

LEVELS = {
    "tuner/base": 0,
    "tuner/expr": 1,
    "tuner/model": 2,
    "tuner/source": 3,
    "tuner/driver": 3,
    "search": 3,
    "db": 3,
    "tuner/spec": 4,
    "tuner/compiler": 4,
    "db/runtime": 4,
    "tuner/worker": 5,
    "tuner/exchange": 5,
    "tuner/report": 5,
    "tuner/runner": 6,
    "tuner/evaluator": 7,
    "tuner/tune": 8,
    "tuner/check": 8,
    "tuner/sweep": 9,
    "tuner/explain": 9,
    "tuner/capture": 9,
    "tools": 10,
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
