"""Writes a workload as MLIR, by running it on arrays that record each op. Nothing is fused."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from namespace import Array, Namespace, Widths
from workloads import Program

ELEMENT_TYPES = {"float16": "f16", "float32": "f32", "int32": "i32", "int64": "i64", "uint8": "i8"}


def joined(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def listed(items: Iterable[object]) -> str:
    return f"[{joined(items)}]"


def loops(positions: Iterable[int]) -> list[str]:
    return [f"d{position}" for position in positions]


def operator(op: str, reflected: bool = False) -> Callable[[Traced, Traced | float], Traced]:
    return lambda this, other: this.tracer.map(op, *((other, this) if reflected else (this, other)))


@dataclass(frozen=True)
class Traced:
    """An SSA value. It formats as its name."""

    tracer: Tracer
    name: str
    shape: tuple[int, ...]
    element: str

    __add__, __radd__ = operator("arith.addf"), operator("arith.addf", reflected=True)
    __mul__, __rmul__ = operator("arith.mulf"), operator("arith.mulf", reflected=True)
    __sub__, __truediv__ = operator("arith.subf"), operator("arith.divf")

    def __str__(self) -> str:
        return self.name

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"

    @property
    def typed(self) -> str:
        return f"{self} : {self.type}"

    def derive(self, text: str, shape: Iterable[int]) -> Traced:
        return self.tracer.tensor(text, shape, self.element)

    def __neg__(self) -> Traced:
        return self.tracer.map("arith.negf", self)

    def __matmul__(self, right: Traced) -> Traced:
        sums = self.tracer.filled((self.shape[0], right.shape[1]), "0.0")
        inputs = f"{self}, {right} : {self.type}, {right.type}"
        return self.derive(f"linalg.matmul ins({inputs}) outs({sums.typed}) ->", sums.shape)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Traced:
        slices = [*(key if isinstance(key, tuple) else [key]), *[slice(None)] * self.rank]
        picks = [range(extent)[part] for extent, part in zip(self.shape, slices, strict=False)]
        offsets, sizes, strides = zip(*((pick.start, len(pick), pick.step) for pick in picks), strict=True)
        window = f"{listed(offsets)} {listed(sizes)} {listed(strides)}"
        return self.derive(f"tensor.extract_slice {self}{window} : {self.type} to", sizes)

    def expand(self, groups: Iterable[Iterable[int]], shape: Sequence[int]) -> Traced:
        split = f"{listed(map(listed, groups))} output_shape {listed(shape)}"
        return self.derive(f"tensor.expand_shape {self} {split} : {self.type} into", shape)

    def reshape(self, *shape: int) -> Traced:
        count, flat = math.prod(self.shape), self
        if self.rank > 1:
            flat = self.derive(f"tensor.collapse_shape {self} [{listed(range(self.rank))}] : {self.type} into", [count])
        extents = [count // -math.prod(shape) if extent < 0 else extent for extent in shape]
        return flat.expand([range(len(extents))], extents) if len(extents) > 1 else flat


class Tracer(Namespace):
    """Spells ops as front ends do, with no gather, scatter, pack or unpack: all that MLIR and IREE can run."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def define(self, text: str) -> str:
        name = f"%{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def tensor(self, text: str, shape: Iterable[int], element: str) -> Traced:
        """Adds an op whose text ends in its result type."""
        result = Traced(self, f"%{len(self.lines)}", tuple(shape), element)
        self.define(f"{text} {result.type}")
        return result

    def empty(self, shape: Iterable[int], element: str = "f32") -> Traced:
        return self.tensor("tensor.empty() :", shape, element)

    def number(self, literal: str, type: str = "f32") -> str:
        return self.define(f"arith.constant {literal} : {type}")

    def filled(self, shape: Sequence[int], literal: str) -> Traced:
        value, init = self.number(literal), self.empty(shape)
        return init.derive(f"linalg.fill ins({value} : f32) outs({init.typed}) ->", shape)

    def generic(
        self, operands: Sequence[tuple[Traced, list[str]]], body: Sequence[str], reduced: int | None = None
    ) -> Traced:
        """The last operand is the output. Operand `k` is `%ek` in the body, which defines `%r`."""
        *inputs, init = (tensor for tensor, _ in operands)
        nest = range(init.rank + (reduced is not None))
        maps = listed(f"affine_map<({joined(loops(nest))}) -> ({joined(indices)})>" for _, indices in operands)
        kinds = listed('"reduction"' if loop == reduced else '"parallel"' for loop in nest)
        elements = joined(f"%e{k}: {tensor.element}" for k, (tensor, _) in enumerate(operands))
        lines = [
            f"linalg.generic {{indexing_maps = {maps}, iterator_types = {kinds}}}",
            f"ins({joined(inputs)} : {joined(tensor.type for tensor in inputs)}) outs({init.typed}) {{",
            f"^bb0({elements}):",
            *body,
            f"linalg.yield %r : {init.element}\n  }} ->",
        ]
        return init.derive("\n    ".join(lines), init.shape)

    def map(self, op: str, *arguments: Traced | float, types: str = "f32") -> Traced:
        shape = np.broadcast_shapes(*(argument.shape for argument in arguments if isinstance(argument, Traced)))
        operands: list[tuple[Traced, list[str]]] = []
        names = []
        for argument in arguments:
            if isinstance(argument, Traced):
                aligned = enumerate(argument.shape, len(shape) - argument.rank)
                names.append(f"%e{len(operands)}")
                operands.append((argument, [f"d{loop}" if extent == shape[loop] else "0" for loop, extent in aligned]))
            else:
                names.append(self.number(f"{argument:.9e}"))
        operands.append((self.empty(shape), loops(range(len(shape)))))
        return self.generic(operands, [f"%r = {op} {joined(names)} : {types}"])

    def reduce(self, op: str, identity: str, x: Traced, axis: int) -> Traced:
        others = [loop for loop in range(x.rank) if loop != axis]
        init = self.filled([x.shape[loop] for loop in others], identity)
        return self.generic([(x, loops(range(x.rank))), (init, loops(others))], [f"%r = {op} %e0, %e1 : f32"], axis)

    def sum(self, x: Traced, axis: int) -> Traced:
        return self.reduce("arith.addf", "0.0", x, axis)

    def max(self, x: Traced, axis: int) -> Traced:
        return self.reduce("arith.maximumf", "0xFF800000", x, axis)

    def math(self, function: str, x: Traced) -> Traced:
        return self.map(f"math.{function}", x)

    def to_float(self, x: Traced) -> Traced:
        return self.map("arith.uitofp", x, types=f"{x.element} to f32")

    def column(self, x: Traced) -> Traced:
        groups = [[axis] for axis in range(x.rank)]
        groups[-1].append(x.rank)
        return x.expand(groups, (*x.shape, 1))

    def split_tiles(self, x: Traced, tile: Sequence[int]) -> Traced:
        return x.expand([[0, 1], [2, 3]], [x.shape[0] // tile[0], tile[0], x.shape[1] // tile[1], tile[1]])

    def permute(self, x: Traced, order: Sequence[int]) -> Traced:
        init = self.empty([x.shape[axis] for axis in order], x.element)
        name = self.define(f"linalg.transpose ins({x.typed}) outs({init.typed}) permutation = {listed(order)}")
        return Traced(self, name, init.shape, x.element)

    def concat(self, parts: Sequence[Traced], axis: int) -> Traced:
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        types = joined(part.type for part in parts)
        return parts[0].derive(f"tensor.concat dim({axis}) {joined(parts)} : ({types}) ->", shape)

    def pad(self, x: Traced, widths: Widths) -> Traced:
        (low, high), zero = zip(*widths, strict=True), self.number("0.0")
        body = f"^bb0({joined(f'%p{axis}: index' for axis in range(x.rank))}): tensor.yield {zero} : f32"
        shape = map(sum, zip(low, x.shape, high, strict=True))
        return x.derive(f"tensor.pad {x} low{listed(low)} high{listed(high)} {{ {body} }} : {x.type} to", shape)

    def gather(self, x: Traced, tuples: Traced, axes: Sequence[int], shape: Sequence[int]) -> Traced:
        batch = loops(range(tuples.rank - 1))
        free = [axis for axis in range(x.rank) if axis not in axes]
        body = [f"%p{axis} = arith.index_cast %e{k} : {tuples.element} to index" for k, axis in enumerate(axes)]
        body += [f"%p{axis} = linalg.index {loop} : index" for loop, axis in enumerate(free, len(batch))]
        body += [f"%r = tensor.extract {x}{listed(f'%p{axis}' for axis in range(x.rank))} : {x.type}"]
        coordinates = [(tuples, [*batch, str(k)]) for k in range(len(axes))]
        return self.generic([*coordinates, (self.empty(shape, x.element), loops(range(len(shape))))], body)

    def take(self, x: Traced, indices: Traced, axis: int) -> Traced:
        picked = self.gather(x, self.column(indices), [axis], indices.shape + x.shape[:axis] + x.shape[axis + 1 :])
        # A gather puts the batch first, where `take` leaves it in the place of the axis.
        order = list(range(indices.rank, picked.rank))
        order[axis:axis] = range(indices.rank)
        return self.permute(picked, order) if axis > 0 else picked

    def take_points(self, x: Traced, points: Traced) -> Traced:
        return self.gather(x, points, range(points.shape[1]), points.shape[:1] + x.shape[points.shape[1] :])

    def put_rows(self, x: Traced, indices: Traced, rows: Traced) -> Traced:
        first, count, step = (self.number(str(bound), "index") for bound in (0, rows.shape[0], 1))
        one_row, row_type = f"[1, {x.shape[1]}] [1, 1]", f"tensor<1x{x.shape[1]}x{x.element}>"
        lines = [
            f"scf.for %k = {first} to {count} step {step} iter_args(%table = {x}) -> ({x.type}) {{",
            f"%stored = tensor.extract {indices}[%k] : {indices.type}",
            f"%place = arith.index_cast %stored : {indices.element} to index",
            f"%row = tensor.extract_slice {rows}[%k, 0] {one_row} : {rows.type} to {row_type}",
            f"%updated = tensor.insert_slice %row into %table[%place, 0] {one_row} : {row_type} into {x.type}",
            f"scf.yield %updated : {x.type}\n  }}",
        ]
        return Traced(self, self.define("\n    ".join(lines)), x.shape, x.element)


class DirectTracer(Tracer):
    """Uses the op that MLIR has for each job."""

    def gather(self, x: Traced, tuples: Traced, axes: Sequence[int], shape: Sequence[int]) -> Traced:
        return x.derive(
            f"tensor.gather {x}[{tuples}] gather_dims({listed(axes)}) : ({x.type}, {tuples.type}) ->", shape
        )

    def put_rows(self, x: Traced, indices: Traced, rows: Traced) -> Traced:
        tuples = self.column(indices)
        types = f"({rows.type}, {x.type}, {tuples.type})"
        return x.derive(f"tensor.scatter {rows} into {x}[{tuples}] scatter_dims([0]) unique : {types} ->", x.shape)

    def retile(self, head: str, x: Traced, tile: Sequence[int], shape: Sequence[int]) -> Traced:
        tiling = f"inner_dims_pos = [0, 1] inner_tiles = {listed(tile)}"
        return x.derive(f"{head} {tiling} into {self.empty(shape, x.element)} : {x.type} ->", shape)

    def pack(self, x: Traced, tile: Sequence[int]) -> Traced:
        counts = [math.ceil(extent / size) for extent, size in zip(x.shape, tile, strict=True)]
        return self.retile(f"linalg.pack {x} padding_value({self.number('0.0')} : f32)", x, tile, [*counts, *tile])

    def unpack(self, x: Traced, shape: Sequence[int]) -> Traced:
        return self.retile(f"linalg.unpack {x}", x, x.shape[2:], shape)


SPELLINGS = {"direct": DirectTracer, "portable": Tracer}


def to_mlir(program: Program, arrays: Sequence[Array], spelling: str) -> str:
    tracer = SPELLINGS[spelling]()
    inputs = [Traced(tracer, f"%in{k}", array.shape, ELEMENT_TYPES[array.dtype.name]) for k, array in enumerate(arrays)]
    result = program(tracer, *inputs)
    header = f"func.func @main({joined(f'{tensor}: {tensor.type}' for tensor in inputs)}) -> {result.type} {{"
    return "\n".join([header, *tracer.lines, f"  return {result.typed}", "}", ""])
