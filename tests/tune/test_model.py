"""Random sequences of edits, tunes, kills, merges, rechecks and publishes, against a model of what
each database has been told. TILESMITH_MODEL_SEEDS sets how many sequences are run."""

import os
import random
import signal
import time
from dataclasses import dataclass, field, replace

import pytest
from kernels import SPIN, await_true, doubling, logged
from lookups import CPU, answer, shapes

STEPS = 26
TUNED = [128, 200, 900]
ASKED = [1, 7, 64, 130, 333, 599, 601, 5000, *TUNED]

# Where each value of P is wrong, in C and in Python. The smaller is the faster.
WRONG_IN_C = "P == 0 || (P == 1 && n > 600) || (P == 2 && n % 4) || (P == 3 && n < 8)"
CONSTRAINTS = ["P != 1", "P != 2 or n <= 300", "P > 3 or n >= 150", "n != 900", "n % 2 == 0"]


def is_wrong(p, n):
    return p == 0 or (p == 1 and n > 600) or (p == 2 and n % 4 != 0) or (p == 3 and n < 8)


@dataclass(frozen=True)
class Spec:
    values: tuple = (0, 1, 2, 3, 4)
    constraints: tuple = ()
    default: int = 4
    check_shapes: tuple = ()
    block: int = 64  # it also sizes an argument, so a lookup shows which arguments it expects

    def allows(self, p, n):
        return p in self.values and all(eval(c, {"P": p, "n": n}) for c in self.constraints)

    def write(self, tilesmith):
        body = f"if (i < n) y[i] = (({WRONG_IN_C}) ? 3 : 2) * x[i]; {SPIN.format('P')}"
        return doubling(
            tilesmith,
            body,
            parameters={"P": list(self.values)},
            default={"P": self.default},
            constraints=list(self.constraints) or None,
            check_shapes=[{"n": n} for n in self.check_shapes] or None,
            launch={"block": self.block, "grid": f"ceil_div(n, {self.block})"},
            arguments=[
                {"name": "y", "type": "f32", "count": "n", "role": "out"},
                {"name": "x", "type": "f32", "count": f"n + {self.block}"},
                {"name": "n", "type": "i32", "value": "n"},
            ],
        )

    def edited(self, rng):
        values = tuple(sorted({self.default, *rng.sample(range(5), rng.randint(2, 4))}))
        return rng.choice(
            [
                replace(self, values=values),
                replace(self, constraints=tuple(rng.sample(CONSTRAINTS, rng.randint(0, 2)))),
                replace(self, constraints=tuple(rng.sample(CONSTRAINTS, 1))),
                replace(self, default=rng.choice(self.values)),
                replace(self, check_shapes=tuple(rng.sample([7, 333, 601, 5000], 2))),
                replace(self, block=96 - self.block),
            ]
        )


@dataclass
class Told:
    """What a database has been told: the last spec and when, and each (block, P, n) that failed."""

    spec: Spec
    step: int
    failures: set = field(default_factory=set)
    has_ranges: bool = True


class World:
    """Each action returns the database that it changed, if any."""

    def __init__(self, tilesmith, seed):
        self.run = tilesmith
        self.rng = random.Random(seed)
        self.spec = Spec()
        self.told = {}
        self.step = 0
        self.answers = 0
        self.log = tilesmith.folder / "trials.log"

    def note_run(self, db):
        failures = self.told[db].failures if db in self.told else set()
        for row in logged(self.log):
            if row["status"] == "wrong_result":
                failures.add((self.spec.block, row["config"]["P"], row["shape"]["n"]))
        self.log.unlink(missing_ok=True)
        self.told[db] = Told(self.spec, self.step, failures)
        return db

    def tuning(self, db, n):
        return ["tune", self.spec.write(self.run), *CPU, *shapes(n), "--db", db, "--log", self.log]

    def edit(self, _):
        self.spec = self.spec.edited(self.rng)

    def tune(self, db):
        n = self.rng.choice(TUNED)
        rows = self.run.rows(*self.tuning(db, n), "--strategy", "grid", status=None)
        best = rows[0]["best"] if rows else None
        assert bool(best) == any(self.spec.allows(p, n) and not is_wrong(p, n) for p in range(5))
        if best:
            assert answer(self.run, n, "--db", db)["config"] == best
        return self.note_run(db)

    def kill(self, db):
        """A run that has logged a trial has noted its spec."""
        pause, how = self.rng.uniform(0, 0.3), self.rng.choice([signal.SIGKILL, signal.SIGINT])
        with self.run.start(*self.tuning(db, self.rng.choice(TUNED))) as process:
            await_true(lambda: logged(self.log) or process.poll() is not None)
            time.sleep(pause)
            process.send_signal(how)
            assert "Sanitizer" not in process.communicate()[1]
        return self.note_run(db)

    def sweep(self, db):
        self.spec.write(self.run)
        sweep = f"specs: [{{spec: k.yaml, shapes: [{{n: {self.rng.choice(TUNED)}}}]}}]"
        found = self.run("sweep", self.run.write("s.yaml", sweep), *CPU, "--db", db, status=None)
        assert found.status in (0, 1), found.err
        return self.note_run(db)

    def recheck(self, db):
        self.spec.write(self.run)
        options = [*CPU, "--db", db, "--tolerance", "100000%"]
        return self.note_run(db) if self.run.rows("recheck", *options, status=None) else None

    def merge(self, db):
        source = self.rng.choice([name for name in self.told if name != "one.db"])
        self.run("merge", source, "-o", db)
        both = [self.told[source], self.told.get(db, self.told[source])]
        last = max(both, key=lambda told: told.step)
        self.told[db] = replace(last, failures=both[0].failures | both[1].failures)
        return db

    def publish(self, db):
        target, number = self.rng.choice([("one.db", 1), ("two.db", 2), ("two.db", 2)])
        if self.run("publish", "--db", db, "-o", target, "--format", number, status=None).status:
            return None
        self.told[target] = replace(self.told[db], failures=set(self.told[db].failures))
        self.told[target].has_ranges = number == 2
        return target

    def check(self, db):
        told = self.told[db]
        spec = told.spec
        for n in self.rng.sample(ASKED, 6):
            row = answer(self.run, n, "--db", db)
            if not row:
                continue
            self.answers += 1
            p = row["config"]["P"]
            assert spec.allows(p, n) and row["block"][0] == spec.block
            assert (spec.block, p, n) not in told.failures
            if n in spec.check_shapes or (told.has_ranges and not row["extrapolated"]):
                assert not is_wrong(p, n)
        default = answer(self.run, self.rng.choice(ASKED), "--db", db, "--default")
        if default:
            assert default["config"]["P"] == spec.default and default["block"][0] == spec.block
            assert spec.allows(spec.default, default["shape"]["n"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILESMITH_MODEL_SEEDS", 2))))
def test_no_lookup_gives_what_is_forbidden_or_known_to_be_wrong(tilesmith, seed):
    world = World(tilesmith, seed)
    weights = {"edit": 6, "tune": 5, "kill": 1, "sweep": 1, "recheck": 1, "merge": 4, "publish": 3}
    world.check(world.tune("a.db"))
    for world.step in range(1, STEPS):
        (action,) = world.rng.choices(list(weights), list(weights.values()))
        db = world.rng.choice(["a.db", "b.db", "c.db"])
        if action in ("recheck", "publish") and db not in world.told:
            db = "a.db"
        print(world.step, action, db, world.spec)
        if changed := getattr(world, action)(db):
            world.check(changed)
    assert world.answers > 0
