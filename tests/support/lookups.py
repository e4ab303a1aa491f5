"""Tunes the spec of kernels.doubling on the cpu device, and asks what a database then serves."""

import sqlite3
from contextlib import closing

from kernels import SPIN, doubling

CPU = ("--device", "cpu")


def faulty(tilesmith, wrong="false", values=(0, 1), **changes):
    """y = 2x, slower as P grows, and 3x wherever the C expression `wrong` holds."""
    body = f"if (i < n) y[i] = (({wrong}) ? 3 : 2) * x[i]; {SPIN.format('P * 3')}"
    return doubling(tilesmith, body, parameters={"P": list(values)}, **changes)


def shapes(*sizes):
    return [part for n in sizes for part in ("--shape", f"n={n}")]


def tune(tilesmith, spec, *options, **keywords):
    return tilesmith.rows("tune", spec, *CPU, *options, **keywords)


def answer(tilesmith, n, *options):
    """The lookup's row, or None for no match."""
    found = tilesmith("lookup", "k", "--arch", "cpu32", *shapes(n), "--json", *options, status=None)
    assert found.status in (0, 1), found.err
    return found.rows[0] if found.rows else None


def served(tilesmith, n, *options):
    """The value of P that is served, or None."""
    row = answer(tilesmith, n, *options)
    return row and row["config"]["P"]


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()
