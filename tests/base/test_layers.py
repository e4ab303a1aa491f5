"""A module includes only modules of a lower level, and keeps to its own job."""

import graphlib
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
    "tuner/runner": 7,
    "tuner/evaluator": 8,
    "tuner/tune": 9,
    "tuner/check": 9,
    "tuner/cover": 10,
    "tuner/sweep": 11,
    "tuner/explain": 9,
    "tuner/report": 10,
    "tuner/capture": 10,
    "tools": 12,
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


def circle_in(files):
    """Units that include each other, or None. A .c file and its header are one unit."""
    units = {}
    for path, text in files:
        unit, folder = path.removesuffix(".c").removesuffix(".h"), path.rpartition("/")[0]
        for included in re.findall(r'^\s*#\s*include "(.+)\.h"', text, re.MULTILINE):
            other = included if "/" in included else f"{folder}/{included}"
            units.setdefault(unit, set()).update({other} - {unit})
    try:
        graphlib.TopologicalSorter(units).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_no_files_include_each_other_in_a_circle():
    files = {"m/a.c": '#include "m/a.h"\n#include "b.h"', "m/b.h": '#include "m/c.h"'}
    assert circle_in(files.items()) is None
    assert set(circle_in({**files, "m/c.c": '#include "m/a.h"'}.items())) == {"m/a", "m/b", "m/c"}
    assert circle_in(sources()) is None


def test_sqlite_is_used_only_by_the_database_and_its_benchmark():
    users = [path for path, text in sources() if "<sqlite3.h>" in text]
    assert users
    assert [path for path in users if not path.startswith(("db/", "tools/bench/"))] == []
