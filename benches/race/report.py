"""Prints the JSON of a race as Markdown tables, and draws it as an SVG chart."""

import argparse
import json
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

PRODUCT, FLOOR, BEST = "tensorlift", "copy", "best peer"
# Each entrant's title, colour and marker. The colours stay apart for colour-blind readers.
STYLES = {
    "numpy": ("NumPy", "#56B4E9", "o"),
    "pytorch": ("PyTorch", "#D55E00", "s"),
    "inductor": ("Inductor", "#E69F00", "D"),
    "xla": ("XLA", "#0072B2", "^"),
    "onnxruntime": ("ONNX Runtime", "#009E73", "v"),
    "iree": ("IREE", "#CC79A7", "P"),
    "mlir": ("MLIR + LLVM", "#777777", "X"),
    FLOOR: ("plain copy", "#000000", "|"),
}
COMPILERS = (PRODUCT, "inductor", "xla", "iree", "mlir")

# Seconds per call, by workload and then by entrant.
Times = dict[str, dict[str, float]]


def run_times(workloads: dict[str, Any]) -> Times:
    times: Times = {}
    for name, workload in workloads.items():
        row = {entrant: figures["run_s"] for entrant, figures in workload["entrants"].items() if "run_s" in figures}
        peers = [seconds for entrant, seconds in row.items() if entrant not in (PRODUCT, FLOOR)]
        times[name] = row | ({BEST: min(peers)} if peers else {})
    return times


def ratios(times: Times, entrant: str) -> dict[str, float]:
    return {name: row[entrant] / row[PRODUCT] for name, row in times.items() if entrant in row and PRODUCT in row}


def table(corner: str, entrants: list[str], rows: Iterable[tuple[str, dict[str, float]]]) -> str:
    def cell(number: float | None) -> str:
        return "-" if number is None else f"{number:.0f}" if number >= 100 else f"{number:#.3g}"

    lines = [[corner, *(STYLES.get(entrant, [entrant])[0] for entrant in entrants)], ["---", *["--:"] * len(entrants)]]
    lines += [[label, *(cell(row.get(entrant)) for entrant in entrants)] for label, row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def markdown(workloads: dict[str, Any]) -> str:
    times, entrants = run_times(workloads), list(next(iter(workloads.values()))["entrants"])
    groups: dict[str, Times] = {}
    for name, workload in workloads.items():
        groups.setdefault(workload["group"], {})[name] = times[name]

    def means(group: Times) -> dict[str, float]:
        found = {entrant: ratios(group, entrant).values() for entrant in [*entrants, BEST]}
        return {entrant: statistics.geometric_mean(values) for entrant, values in found.items() if values}

    compiles: dict[str, list[float]] = {}
    failures = ""
    for name, workload in workloads.items():
        for entrant, figures in workload["entrants"].items():
            if "error" in figures:
                failures += f"- {entrant} on `{name}`: {figures['error']}\n"
            elif entrant in COMPILERS:
                compiles.setdefault(entrant, []).append(figures["compile_s"] * 1e3)
    milliseconds = ((f"`{name}`", {e: seconds * 1e3 for e, seconds in row.items()}) for name, row in times.items())
    relative = ((label, means(group)) for label, group in (groups | {"all": times}).items())
    medians = {entrant: statistics.median(values) for entrant, values in compiles.items()}
    sections = [
        table("ms per call", entrants, milliseconds),
        table("time over tensorlift's, geometric mean", [BEST, *entrants[1:]], relative),
        table("ms", list(medians), [("median compile", medians)]),
    ]
    return "\n".join([*sections, failures]).rstrip()


def chart(times: Times, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": PRODUCT, "font.size": 10})
    figure = Figure(figsize=(8.5, 1.5 + 0.27 * len(times)), layout="constrained")
    axes, names = figure.add_subplot(), list(times)
    axes.axvline(1, color="black", linewidth=1.5, label=PRODUCT)
    for entrant, (title, colour, marker) in STYLES.items():
        if points := ratios(times, entrant):
            rows = [names.index(name) for name in points]
            axes.plot(list(points.values()), rows, marker, color=colour, alpha=0.85, label=title)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("time per call, as a multiple of tensorlift's (further right is slower)")
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(color="#E6E6E6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON that race.py wrote")
    parser.add_argument("--chart", type=Path, help="the SVG file to draw")
    options = parser.parse_args()
    workloads = json.loads(options.results.read_text())["workloads"]
    print(markdown(workloads))
    if options.chart:
        chart(run_times(workloads), options.chart)


if __name__ == "__main__":
    main()
