"""The interpreter against arithmetic in Python, on random index expressions, once compiled."""

import collections
import random
import re

import pytest

THREADS, WORDS, N, M = 128, 2048, 1237, -77
TARGETS = {"sm_90": "cuda", "gfx942": "hip", "gfx90a": "hip", "gfx1100": "hip"}


def wrap(value, bits=32):
    return value % 2**bits


def signed(value, bits=32):
    return wrap(value + 2 ** (bits - 1), bits) - 2 ** (bits - 1)


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each takes two unsigned values, as C and as Python.
OPERATIONS = [
    ("{} + {}", lambda a, b: a + b),
    ("{} - {}", lambda a, b: a - b),
    ("{} * {}", lambda a, b: a * b),
    ("{} ^ {}", lambda a, b: a ^ b),
    ("{} & ~{}", lambda a, b: a & ~b),
    ("{} << 3 | {}", lambda a, b: a << 3 | b),
    ("{} / ({} % 999 + 1)", lambda a, b: a // (b % 999 + 1)),
    ("{} % ({} % 77 + 3)", lambda a, b: a % (b % 77 + 3)),
    ("(int){} / (int)({} % 50 + 2)", lambda a, b: divide(signed(a), b % 50 + 2)),
    ("(int){} / 7 + {}", lambda a, b: divide(signed(a), 7) + b),
    ("{} >> ({} & 15)", lambda a, b: a >> (b & 15)),
    ("(int){} >> ({} & 7)", lambda a, b: signed(a) >> (b & 7)),
    ("min((int){}, (int){})", lambda a, b: min(signed(a), signed(b))),
    ("max({}, {})", max),
    ("{0} > {1} ? {0} - {1} : 0", lambda a, b: max(a - b, 0)),
    (
        "(int){0} < (int){1} ? {0} + 5 : {1} * 3",
        lambda a, b: a + 5 if signed(a) < signed(b) else b * 3,
    ),
    ("(short){} * (signed char){}", lambda a, b: signed(a, 16) * signed(b, 8)),
    ("({} >> 8 & 255) + ({} >> 16)", lambda a, b: (a >> 8 & 255) + (b >> 16)),
    ("(unsigned char)({} + {}) / 3", lambda a, b: wrap(a + b, 8) // 3),
    ("(size_t){} * {} >> 19", lambda a, b: a * b >> 19),
    ("((size_t){} << 20) / ({} + 3ull)", lambda a, b: (a << 20) // (b + 3)),
    ("((long long)(int){} * 12345 - {}) / 1001", lambda a, b: divide(signed(a) * 12345 - b, 1001)),
    ("__popc({}) + __clz({} | 1)", lambda a, b: a.bit_count() + 32 - (b | 1).bit_length()),
    ("__brev({}) + __ffs({})", lambda a, b: int(f"{a:032b}"[::-1], 2) + (b & -b).bit_length()),
    ("(unsigned)(({} & 1023) * 0.25f) + {}", lambda a, b: (a & 1023) // 4 + b),
]
LEAVES = [
    ("threadIdx.x", lambda t: t % 16),
    ("threadIdx.y", lambda t: t // 16),
    ("t", lambda t: t),
    ("(t * 40503u)", lambda t: t * 40503),
    ("(unsigned)n", lambda t: N),
    ("(t * m)", lambda t: wrap(t * M)),
    ("(blockIdx.y + gridDim.x + t)", lambda t: 1 + 3 + t),
    ("__shfl_xor_sync(0xffffffff, t, 5)", lambda t: t ^ 5),
    ("__shfl_sync(0xffffffff, t, 3, 8)", lambda t: t // 8 * 8 + 3),
    ("__shfl_down_sync(0xffffffff, t, 2, 16)", lambda t: t + 2 if t % 16 < 14 else t),
    ("__shfl_up_sync(0xffffffff, t, 1, 32)", lambda t: t - 1 if t % 32 else t),
]


def expression(generator, depth):
    if not depth:
        return generator.choice(LEAVES)
    text, compute = generator.choice(OPERATIONS)
    (left, a), (right, b) = expression(generator, depth - 1), expression(generator, depth - 1)
    body = f"return (unsigned)({text.format('a', 'b')});"
    call = f"[](unsigned a, unsigned b) {{ {body} }}({left}, {right})"
    return call, lambda t: wrap(compute(a(t), b(t)))


def conflicts(words):
    """Of 4-byte accesses to 32 banks, in groups of 32 lanes."""
    groups = [set(words[first : first + 32]) for first in range(0, len(words), 32)]
    return sum(max(collections.Counter(w % 32 for w in group).values()) - 1 for group in groups)


def write_kernel(tilesmith, expressions):
    """Each expression is on its own line, from line 5. A hash makes all its bits move the bank."""
    lines = [f"    s[({text}) * 2654435761u >> 21] = 1;" for text, _ in expressions]
    source = [
        "__global__ void k(float *out, int n, int m) {",
        f"    __shared__ float storage[{WORDS}];",
        "    float *s = storage;",
        "    const unsigned t = threadIdx.y * blockDim.x + threadIdx.x;",
        *[line + " __syncthreads();" for line in lines],
        "    out[t] = s[t];\n}",
    ]
    tilesmith.write("k.cu", "\n".join(source))
    return tilesmith.write(
        "k.yaml",
        f"""kernel: k
source: k.cu
parameters: {{UNUSED: [0]}}
launch: {{block: [16, 8], grid: [3, 2]}}
arguments:
  - {{name: out, type: f32, count: {THREADS}, role: out}}
  - {{name: n, type: i32, value: {N}}}
  - {{name: m, type: i32, value: {M}}}
verify: none
""",
    )


@pytest.mark.parametrize("target", TARGETS)
def test_each_line_has_the_conflicts_of_its_expression(tilesmith, target, seed=1):
    tilesmith.need_compiler(TARGETS[target])
    generator = random.Random(seed)
    expressions = [expression(generator, 1 + i % 2) for i in range(60)]
    spec = write_kernel(tilesmith, expressions)
    (row,) = tilesmith.rows("explain", spec, "--target", target, "--block", 4)
    counted = {
        line["line"]: int(re.search(r"(\d+) extra", line["finding"])[1])
        for line in row["lines"]
        if line["kind"] == "bank_conflict"
    }
    wrong = []
    for line, (text, value) in enumerate(expressions, 5):
        expected = conflicts([wrap(value(t) * 2654435761) >> 21 for t in range(THREADS)])
        if counted.get(line, 0) != expected:
            wrong.append((line, text, counted.get(line), expected))
    assert wrong == []
    assert row["exact"] and len(counted) > 30
