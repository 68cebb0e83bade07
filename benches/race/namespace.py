"""The array operations that workloads are written in, and their NumPy, JAX and PyTorch versions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# An array of whichever library runs the workload. All have `shape`, `reshape`, slicing and arithmetic.
Array = Any
Widths = Sequence[tuple[int, int]]


class Namespace:
    """NumPy's way. The compound operations are made of the others, unless a library has a tuned one."""

    lib: Any = np

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        return self.lib.take(x, indices, axis)

    def take_points(self, x: Array, points: Array) -> Array:
        return x[tuple(points[:, axis] for axis in range(points.shape[1]))]

    def put_rows(self, x: Array, indices: Array, rows: Array) -> Array:
        updated = x.copy()
        updated[indices] = rows
        return updated

    def concat(self, parts: Sequence[Array], axis: int) -> Array:
        return self.lib.concatenate(parts, axis)

    def permute(self, x: Array, order: Sequence[int]) -> Array:
        return self.lib.transpose(x, order)

    def pad(self, x: Array, widths: Widths) -> Array:
        return self.lib.pad(x, widths)

    def to_float(self, x: Array) -> Array:
        return x.astype(np.float32)

    def math(self, function: str, x: Array) -> Array:
        return getattr(self.lib, function)(x)

    def sum(self, x: Array, axis: int) -> Array:
        return x.sum(axis)

    def max(self, x: Array, axis: int) -> Array:
        return x.max(axis)

    def column(self, x: Array) -> Array:
        """`x` with a last dimension of extent 1."""
        return x[..., None]

    def split_tiles(self, x: Array, tile: Sequence[int]) -> Array:
        return x.reshape(-1, tile[0], x.shape[1] // tile[1], tile[1])

    def pack(self, x: Array, tile: Sequence[int]) -> Array:
        whole = self.pad(x, [(0, -extent % size) for extent, size in zip(x.shape, tile, strict=True)])
        return self.permute(self.split_tiles(whole, tile), (0, 2, 1, 3))

    def unpack(self, x: Array, shape: Sequence[int]) -> Array:
        whole = self.permute(x, (0, 2, 1, 3)).reshape(x.shape[0] * x.shape[2], -1)
        return whole[: shape[0], : shape[1]]

    def bag_sum(self, table: Array, bags: Array) -> Array:
        return self.sum(self.take(table, bags, 0), 1)

    def softmax(self, x: Array) -> Array:
        last = len(x.shape) - 1
        powers = self.math("exp", x - self.column(self.max(x, last)))
        return powers / self.column(self.sum(powers, last))

    def gelu(self, x: Array) -> Array:
        return 0.5 * x * (1.0 + self.math("tanh", 0.7978845608 * (x + 0.044715 * x * x * x)))

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        def mean(values: Array) -> Array:
            return self.column(self.sum(values, len(x.shape) - 1)) / float(x.shape[-1])

        deviation = x - mean(x)
        return deviation / self.math("sqrt", mean(deviation * deviation) + 1e-5) * gain + bias


class Jax(Namespace):
    def __init__(self) -> None:
        import jax.numpy

        self.lib = jax.numpy

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        # Clipping is XLA's quickest way with indices, and changes none of ours.
        return self.lib.take(x, indices, axis, mode="clip")

    def put_rows(self, x: Array, indices: Array, rows: Array) -> Array:
        return x.at[indices].set(rows, unique_indices=True)


class Torch(Namespace):
    def __init__(self) -> None:
        import torch

        torch.set_grad_enabled(False)
        self.lib, self.functional = torch, torch.nn.functional

    def take(self, x: Array, indices: Array, axis: int) -> Array:
        shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
        return x.index_select(axis, indices.reshape(-1)).reshape(shape)

    def put_rows(self, x: Array, indices: Array, rows: Array) -> Array:
        return x.index_copy(0, indices, rows)

    def concat(self, parts: Sequence[Array], axis: int) -> Array:
        return self.lib.cat(parts, axis)

    def permute(self, x: Array, order: Sequence[int]) -> Array:
        return x.permute(order)

    def pad(self, x: Array, widths: Widths) -> Array:
        return self.functional.pad(x, [amount for pair in widths[::-1] for amount in pair])

    def to_float(self, x: Array) -> Array:
        return x.float()

    def bag_sum(self, table: Array, bags: Array) -> Array:
        return self.functional.embedding_bag(bags, table, mode="sum")

    def softmax(self, x: Array) -> Array:
        return x.softmax(-1)

    def gelu(self, x: Array) -> Array:
        return self.functional.gelu(x, approximate="tanh")

    def layer_norm(self, x: Array, gain: Array, bias: Array) -> Array:
        return self.functional.layer_norm(x, gain.shape, gain, bias)


class TorchToOnnx(Torch):
    def bag_sum(self, table: Array, bags: Array) -> Array:
        # The exporter writes `embedding_bag` as a loop, which ONNX Runtime runs slowly.
        return Namespace.bag_sum(self, table, bags)
