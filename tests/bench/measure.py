"""Takes the measurements: run times through harness.cpp, and the time of a translation."""

import functools
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from bench.variants import OURS, VARIANTS, Build
from bench.workloads import FOLDER, Workload
from support.toolchain import CLANG, STENCILCC, Argument, Compiler, run


@dataclass(frozen=True)
class Measurement:
    workload: Workload
    march: str
    seconds: dict[str, float]  # the median of each variant
    wrong: list[str]  # the variants whose bits differ from the source's

    def speed_up(self, over: str) -> float:
        return self.seconds[over] / self.seconds[OURS]


@functools.cache
def build_harness(compiler: Compiler, folder: Path) -> Path:
    source, harness = FOLDER / "harness.cpp", folder / "harness"
    run(*compiler.command(source), "-O2", "-fopenmp", source, "-o", harness, "-ldl")
    return harness


def measure(workload: Workload, build: Build, repetitions: int | None = None) -> Measurement:
    libraries = [make(workload, build) for make in VARIANTS.values()]
    counts = (repetitions or workload.repetitions, workload.points, workload.fields)
    arguments = [*map(str, counts), str(workload.results), ",".join(map(str, workload.sizes))]
    harness = build_harness(build.compiler, build.folder)
    lines = run(harness, *arguments, *libraries, timeout=None).stdout.splitlines()
    rows = dict(zip(VARIANTS, map(str.split, lines), strict=True))
    return Measurement(
        workload,
        build.march,
        seconds={name: float(seconds) for name, (seconds, _) in rows.items()},
        wrong=[name for name, (_, identical) in rows.items() if identical != "1"],
    )


def measure_translation(source: Path, repetitions: int = 11) -> tuple[float, float]:
    """The median seconds that stencilcc takes on a file, and that Clang takes to parse it."""

    def seconds(*command: Argument) -> float:
        start = time.perf_counter()
        run(*command)
        return time.perf_counter() - start

    ours, parse = [], []
    for _ in range(repetitions):
        ours.append(seconds(STENCILCC, source))
        parse.append(seconds(*CLANG.command(source), "-fsyntax-only", source))
    return statistics.median(ours), statistics.median(parse)
