"""Times tensorlift and its peers on the same programs and inputs, checks each result, and writes JSON."""

import argparse
import json
import multiprocessing
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from cases import Case, WrongResult
from peers import PEERS, Call
from tracing import SPELLINGS
from workloads import WORKLOADS

# Either "run_s" and "compile_s", or "error".
Figures = dict[str, Any]


def sample(call: Call, seconds: float, fewest: int) -> list[float]:
    """The time of each call, which includes dropping its result."""
    times: list[float] = []
    began = time.perf_counter()
    while (start := time.perf_counter()) < began + seconds or len(times) < fewest:
        call()
        times.append(time.perf_counter() - start)
    return times


def time_peer(peer: str, case: Case) -> Figures:
    entry = PEERS[peer](case)
    start = time.perf_counter()
    call = entry.compile()
    result = call()  # Some peers compile on the first call.
    cold = time.perf_counter() - start
    case.check(entry.to_numpy(result))
    del result
    sample(call, 0.1, 2)
    warm = statistics.median(sample(call, 0.3, 9))
    return {"run_s": warm, "compile_s": max(cold - warm, 0.0)}


def time_tensorlift(options: argparse.Namespace, case: Case) -> Figures:
    def tensorlift(command: str, *flags: str | Path) -> bytes:
        inputs = [f"--input={path}" for path in case.input_files()]
        return subprocess.check_output([options.tensorlift, command, case.mlir(options.spelling), *inputs, *flags])

    output = case.folder / "result.npy"
    tensorlift("run", "--output", output)
    case.check(np.load(output))
    report = json.loads(tensorlift("bench", "--engine", "native", "--json"))
    return {"run_s": report["native_s"], "compile_s": report["compile_s"]}


def time_entrant(options: argparse.Namespace, entrant: str, cases: list[Case]) -> list[Figures]:
    def attempt(case: Case) -> Figures:
        try:
            return time_peer(entrant, case) if entrant in PEERS else time_tensorlift(options, case)
        except Exception as error:  # A peer that cannot run one workload still runs the others.
            return {"error": f"{type(error).__name__}: {error}".splitlines()[0][:200]}

    return [attempt(case) for case in cases]


def best(rounds: list[Figures]) -> Figures:
    """The lowest median and the first, cold compile time. One wrong result spoils them all."""
    timed = [figures for figures in rounds if "run_s" in figures]
    wrong = [figures for figures in rounds if figures.get("error", "").startswith(WrongResult.__name__)]
    if wrong or not timed:
        return (wrong or rounds)[0]
    return {"run_s": min(figures["run_s"] for figures in timed), "compile_s": timed[0]["compile_s"]}


def race(options: argparse.Namespace, cases: list[Case]) -> dict[str, Figures]:
    entrants = ["tensorlift", *options.peers]
    rounds: dict[str, list[list[Figures]]] = {entrant: [] for entrant in entrants}
    for number in range(1, options.rounds + 1):
        for entrant in entrants:
            print(f"round {number}: {entrant}", file=sys.stderr)
            # A new process for each, so that no entrant meets another's threads or heap.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                rounds[entrant].append(process.submit(time_entrant, options, entrant, cases).result())
    return {
        case.name: {
            "group": WORKLOADS[case.name].group,
            "entrants": {entrant: best([figures[row] for figures in rounds[entrant]]) for entrant in entrants},
        }
        for row, case in enumerate(cases)
    }


def main() -> None:
    groups = sorted({workload.group for workload in WORKLOADS.values()})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tensorlift", help="the binary, built with --release")
    parser.add_argument("output", type=Path, help="the JSON file to write")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--only", nargs="+", choices=[*groups, *WORKLOADS], metavar="WORKLOAD_OR_GROUP")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the batch-like extents")
    parser.add_argument("--spelling", choices=list(SPELLINGS), default="direct", help="the MLIR that tensorlift gets")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=2, metavar="N")
    options = parser.parse_args()

    names = [name for name, workload in WORKLOADS.items() if {name, workload.group} & set(options.only or groups)]
    with tempfile.TemporaryDirectory() as folder:
        # With its usual cache, Inductor would not compile at all.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(Path(folder, "inductor"))
        cases = [Case(name, Path(folder, name)) for name in names]
        for case in cases:
            case.write(options.scale)
        workloads = race(options, cases)
    setting = {"machine": platform.machine(), "cores": os.cpu_count(), "scale": options.scale}
    options.output.write_text(json.dumps({**setting, "spelling": options.spelling, "workloads": workloads}, indent=1))


if __name__ == "__main__":
    main()
