"""The 24 programs of the race, each with the inputs that it takes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from namespace import Array, Namespace


class Draw:
    """Makes the same random inputs on every run."""

    def __init__(self, scale: float) -> None:
        self.scale, self.random = scale, np.random.default_rng(0)

    def __call__(self, extent: int) -> int:
        """A batch-like extent, at the scale of the race."""
        return max(1, int(extent * self.scale))

    def floats(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        return self.random.standard_normal(shape, np.float32).astype(dtype)

    def indices(self, limit: int, *shape: int, dtype: DTypeLike = np.int64) -> Array:
        return self.random.integers(limit, size=shape).astype(dtype)

    def distinct(self, limit: int, count: int) -> Array:
        return self.random.permutation(limit)[:count]


Program = Callable[..., Array]


@dataclass(frozen=True)
class Workload:
    # "move" is one op that moves data, "chain" joins several with arithmetic, "compute" is mostly arithmetic.
    group: str
    program: Program
    inputs: Callable[[Draw], list[Array]]


def rows(xp: Namespace, table: Array, indices: Array) -> Array:
    return xp.take(table, indices, 0)


def side_by_side(xp: Namespace, *parts: Array) -> Array:
    return xp.concat(parts, 1)


def gather_concat(xp: Namespace, dense: Array, indices: Array, *tables: Array) -> Array:
    looked_up = [rows(xp, table, indices[row : row + 1].reshape(-1)) for row, table in enumerate(tables)]
    return xp.concat([dense, *looked_up], 1)


def embed_and_normalise(xp: Namespace, words: Array, tokens: Array, places: Array, *affine: Array) -> Array:
    return xp.layer_norm(rows(xp, words, tokens) + places, *affine)


def edge_features(xp: Namespace, nodes: Array, tails: Array, heads: Array) -> Array:
    tail = rows(xp, nodes, tails)
    return xp.concat([tail, rows(xp, nodes, heads) - tail], 1)


def rotary(xp: Namespace, x: Array, cosines: Array, sines: Array) -> Array:
    return x * cosines + xp.concat([-x[:, :, 64:], x[:, :, :64]], 2) * sines


def image_batch(xp: Namespace, images: Array, mean: Array, gain: Array) -> Array:
    cropped = xp.to_float(images[:, 16:240, 16:240])
    return xp.pad(xp.permute((cropped - mean) * gain, (0, 3, 1, 2)), [(0, 0), (0, 0), (3, 3), (3, 3)])


def patchify(xp: Namespace, images: Array) -> Array:
    return xp.permute(images.reshape(-1, 3, 14, 16, 14, 16), (0, 2, 4, 3, 5, 1)).reshape(-1, 196, 768)


WORKLOADS = {
    "gather_rows": Workload("move", rows, lambda n: [n.floats(n(400_000), 64), n.indices(n(400_000), n(65_536))]),
    "gather_wide_f16": Workload(
        "move", rows, lambda n: [n.floats(n(30_000), 768, dtype=np.float16), n.indices(n(30_000), n(32), 512)]
    ),
    "gather_vertices": Workload(
        "move", rows, lambda n: [n.floats(n(500_000), 3), n.indices(n(500_000), n(400_000), 3, dtype=np.int32)]
    ),
    "gather_elements": Workload(
        "move", rows, lambda n: [n.floats(65_536), n.indices(65_536, n(2_000_000), dtype=np.int32)]
    ),
    "gather_points": Workload(
        "move",
        lambda xp, grid, points: xp.take_points(grid, points),
        lambda n: [n.floats(512, 512, 8), n.indices(512, n(300_000), 2)],
    ),
    "gather_columns": Workload(
        "move",
        lambda xp, matrix, columns: xp.take(matrix, columns, 1),
        lambda n: [n.floats(n(4096), 2000), n.indices(2000, 500)],
    ),
    "scatter_rows": Workload(
        "move",
        lambda xp, *arrays: xp.put_rows(*arrays),
        lambda n: [n.floats(n(100_000), 48), n.distinct(n(100_000), n(40_000)), n.floats(n(40_000), 48)],
    ),
    "concat_rows": Workload(
        "move",
        lambda xp, *parts: xp.concat(parts, 0),
        lambda n: [n.floats(n(height), 1024) for height in (4096, 2048, 3000, 1000)],
    ),
    "concat_narrow": Workload("move", side_by_side, lambda n: [n.floats(n(500_000), width) for width in (3, 1, 4)]),
    "concat_features": Workload(
        "move", side_by_side, lambda n: [n.floats(n(16_384), width) for width in (32, 13, 64, 32, 7, 16, 48, 20)]
    ),
    "transpose": Workload("move", lambda xp, x: xp.permute(x, (1, 0)), lambda n: [n.floats(n(2048), 2048)]),
    "pack": Workload("move", lambda xp, x: xp.pack(x, (8, 16)), lambda n: [n.floats(n(2048) + 3, 2001)]),
    "unpack": Workload(
        "move", lambda xp, x: xp.unpack(x, (x.shape[0] * 8 - 3, 2040)), lambda n: [n.floats(n(256), 128, 8, 16)]
    ),
    "gather_concat": Workload(
        "chain",
        gather_concat,
        lambda n: (
            [n.floats(n(16_384), 13), n.indices(n(60_000), 8, n(16_384))] + [n.floats(n(60_000), 32) for _ in range(8)]
        ),
    ),
    "embedding_bag": Workload(
        "chain",
        lambda xp, table, bags: xp.bag_sum(table, bags),
        lambda n: [n.floats(n(400_000), 64), n.indices(n(400_000), n(4096), 32)],
    ),
    "embed_and_normalise": Workload(
        "chain",
        embed_and_normalise,
        lambda n: [
            n.floats(30_522, 384),
            n.indices(30_522, n(32), 256),
            n.floats(256, 384),
            n.floats(384),
            n.floats(384),
        ],
    ),
    "edge_features": Workload(
        "chain",
        edge_features,
        lambda n: [n.floats(n(50_000), 16), n.indices(n(50_000), n(150_000)), n.indices(n(50_000), n(150_000))],
    ),
    "rotary": Workload("chain", rotary, lambda n: [n.floats(n(64), 512, 128), n.floats(512, 128), n.floats(512, 128)]),
    "image_batch": Workload(
        "chain", image_batch, lambda n: [n.indices(256, n(32), 256, 256, 3, dtype=np.uint8), n.floats(3), n.floats(3)]
    ),
    "patchify": Workload("chain", patchify, lambda n: [n.floats(n(32), 3, 224, 224)]),
    "slice_of_collapse": Workload(
        "chain",
        lambda xp, x: xp.permute(x, (0, 2, 1, 3)).reshape(-1, 3200)[5::3, 100:3100:2],
        lambda n: [n.floats(n(64), 64, 40, 50)],
    ),
    "bias_gelu": Workload(
        "compute", lambda xp, x, bias: xp.gelu(x + bias), lambda n: [n.floats(n(2048), 1536), n.floats(1536)]
    ),
    "softmax": Workload("compute", lambda xp, x: xp.softmax(x), lambda n: [n.floats(n(4096), 1000)]),
    "linear_gelu": Workload(
        "compute",
        lambda xp, x, weights, bias: xp.gelu(x @ weights + bias),
        lambda n: [n.floats(n(1024), 384), n.floats(384, 1536), n.floats(1536)],
    ),
}
