"""The templates' distinct paths, each as changes to its spec's default."""

import re

from harness import SOURCE

CONFIGS = SOURCE / "configs"

HELD_ROW = "BLOCK=256,VEC=4,ITEMS=8,STREAM=1"
LATE_VECTORS = f"{HELD_ROW},EARLY=0"
FEW_LANES = "BLOCK=64,LANES=4,VEC=4,ITEMS=3"
FULL_ROWS = "BLOCK=192,VEC=4,ITEMS=1,ROWS=2"  # both are full at 768 columns
FULL_LANES = "BLOCK=64,LANES=32,VEC=4,ITEMS=6,ROWS=1"
ROW_IN_TWO = "BLOCK=64,SPLIT=128,LAUNCHES=2,VEC=4,ITEMS=1"
ROW_IN_CLUSTER = "SPLIT=4,VEC=4,ITEMS=4"
SMALL_PRODUCT = "BM=16,BN=32,WARPS_M=1,WARPS_N=2,PAD=0,SWIZZLE=1"

# The first of each is its fastest at a large shape, on a device that is not Hopper.
PORTABLE = {
    "transpose": [
        "TILE_ROWS=64,TILE_COLS=64,VEC=4,BAND=16,STREAM=1",
        "TILE_ROWS=64,TILE_COLS=64,SKEW=8",
        "TILE_ROWS=4,TILE_COLS=256,VEC=4",
        "TILE_ROWS=256,TILE_COLS=4,VEC=4",
    ],
    "sum": ["VEC=4,UNROLL=4,BLOCKS=8,STREAM=1"],
    "softmax": [HELD_ROW, FEW_LANES, FULL_ROWS, ROW_IN_TWO],
    "layer_norm": [LATE_VECTORS, FEW_LANES, FULL_ROWS, f"{FULL_LANES},EARLY=0", ROW_IN_TWO],
    "rms_norm": [LATE_VECTORS, FULL_LANES, ROW_IN_TWO],
    "stencil": ["VEC=4,STRIP=4"],
    "convolution": ["BLOCK_X=4,BLOCK_Y=64,RUN=16,VEC=4"],
    "gemm": [
        "BM=128,BN=256,BK=16,TM=8,TN=16,VEC=4,BAND=8,ORDER=2",
        "BM=16,BN=128,BK=16,LANES_N=16,VEC=4,SPLIT=32,LAUNCHES=2",
    ],
    "half_gemm": [
        "BM=128,BN=128,BK=32,WARPS_N=4",
        f"{SMALL_PRODUCT},BK=64,SPLIT=3,LAUNCHES=2",
        f"{SMALL_PRODUCT},BK=32,STAGES=1,REPACK=1",
    ],
    "fp8_gemm": ["BM=64,BN=64,BK=128,PAD=0,SWIZZLE=1", f"{SMALL_PRODUCT},SPLIT=2,LAUNCHES=2"],
    "attention": ["BM=128,STAGES=1,PAD=8,SWIZZLE=0"],
    "paged_attention": ["WARPS=2,SPLIT=4,STREAM=1,PAD=8,SWIZZLE=0"],
}

WGMMA = "WGMMA=1,WARPS_N=1,PAD=0,BAND=16"
TWO_GROUPS = f"{WGMMA},BM=128,WARPS_M=8,STAGES=4"
FEW_ROWS = f"{WGMMA},BM=16,WARPS_M=4,STAGES=6,STREAM=1"
TRANSPOSED = f"{WGMMA},WARPS_M=1,STAGES=4"
HOPPER = {
    "softmax": [ROW_IN_CLUSTER, "SPLIT=16,VEC=4,STREAM=1"],
    "layer_norm": [ROW_IN_CLUSTER],
    "rms_norm": [ROW_IN_CLUSTER],
    "gemm": [PORTABLE["gemm"][0] + ",ASYNC=1,STAGES=3", "BK=16,VEC=4,ASYNC=1,STREAM=1,SPLIT=4"],
    "half_gemm": [
        f"{TWO_GROUPS},BN=256,BK=64,CLUSTER=2",
        f"{TWO_GROUPS},BN=208,BK=64,CLUSTER_N=2,SPLIT=2",
        f"{WGMMA},BM=192,BN=192,BK=64,WARPS_M=12,STAGES=4,SPLIT=8,LAUNCHES=2",
        f"{FEW_ROWS},BN=48,BK=256",
        f"{FEW_ROWS},BN=80,BK=64,REPACK=1",
        f"{TRANSPOSED},BM=208,BN=128,WARPS_N=8,BK=64,CLUSTER_N=2",
        f"{TRANSPOSED},BM=176,BN=192,WARPS_N=12,BK=64,CLUSTER=2",
        f"{TRANSPOSED},BM=48,BN=64,WARPS_N=4,BK=128,SPLIT=3",
    ],
    "fp8_gemm": [f"{TWO_GROUPS},BN=176,BK=128,CLUSTER=2", f"{FEW_ROWS},BN=32,BK=512,SPLIT=3"],
    "attention": [
        "WGMMA=1,BM=128,BN=128,WARPS=8,TURNS=1,SWIZZLE=0",
        "WGMMA=1,BM=192,BN=64,WARPS=12,STAGES=3,SWIZZLE=0",
    ],
}


def each(flag, values):
    return [f"--{flag}={value}" for value in values]


def whole_config(name, changes=""):
    default = re.search(r"(?s)\ndefault:\s*\{(.*?)\}", (CONFIGS / f"{name}.yaml").read_text())[1]
    values = dict(re.findall(r"(\w+)[:=] ?(\d+)", f"{default},{changes}"))
    return ",".join(f"{parameter}={value}" for parameter, value in values.items())


def failures(rows):
    return [(row["config"], row.get("message")) for row in rows if row["status"] != "ok"]


def attention(q_length, kv_length, causal, head_size, dtype, batch=2, heads=4, kv_heads=2):
    return ",".join(f"{name}={value}" for name, value in locals().items())


def decoding(length, page_size, head_size, dtype, batch=3, heads=6, kv_heads=2):
    return ",".join(f"{name}={value}" for name, value in locals().items())
