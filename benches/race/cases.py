"""A workload at one scale, on disk: its inputs, NumPy's result and its MLIR."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from namespace import Array, Namespace
from tracing import SPELLINGS, to_mlir
from workloads import WORKLOADS, Draw, Program


class WrongResult(Exception):
    pass


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path

    @property
    def program(self) -> Program:
        return WORKLOADS[self.name].program

    def mlir(self, spelling: str) -> Path:
        return self.folder / f"{spelling}.mlir"

    def input_files(self) -> list[Path]:
        return sorted(self.folder.glob("input*.npy"))

    def inputs(self) -> list[Array]:
        return [np.load(path) for path in self.input_files()]

    def expected(self) -> Array:
        return np.load(self.folder / "expected.npy")

    def write(self, scale: float) -> None:
        arrays = WORKLOADS[self.name].inputs(Draw(scale))
        self.folder.mkdir(parents=True, exist_ok=True)
        for position, array in enumerate(arrays):
            np.save(self.folder / f"input{position:02}.npy", array)
        np.save(self.folder / "expected.npy", np.ascontiguousarray(self.program(Namespace(), *arrays)))
        for spelling in SPELLINGS:
            self.mlir(spelling).write_text(to_mlir(self.program, arrays, spelling))

    def check(self, result: Array) -> None:
        """Moved data must match exactly, and arithmetic to about four digits."""
        expected, slack = self.expected(), 0.0 if WORKLOADS[self.name].group == "move" else 1e-4
        if result.shape != expected.shape or not np.allclose(result, expected, rtol=slack, atol=5 * slack):
            raise WrongResult("differs from NumPy's")
