"""Runs a workload on grids from tiny to huge, to find where the translation does not pay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.build import Build
from bench.harness import Fields
from bench.measure import Measurement, interleave
from bench.variants import OURS, PLAIN, SOURCE, own_variants
from bench.workloads import Workload

EDGES = {2: (8, 16, 32, 64, 128, 256, 512, 1024), 3: (8, 16, 32, 64, 128)}
# A sample repeats a small call until it has updated about this many points.
UPDATES, MOST_CALLS = 10_000_000, 1000
TOLERATED_RATIO, TOLERATED_SECONDS = 1.1, 1e-6


@dataclass(frozen=True)
class Size:
    measurement: Measurement
    calls: int  # in each sample

    def seconds(self, contender: str) -> float:
        return self.measurement.seconds[contender] / self.calls

    def nanoseconds_per_point(self, contender: str) -> float:
        return 1e9 * self.seconds(contender) / updates(self.measurement.workload)

    @property
    def to_beat(self) -> float:
        return min(self.seconds(SOURCE), self.seconds(PLAIN))

    @property
    def too_slow(self) -> bool:
        return self.seconds(OURS) > max(
            TOLERATED_RATIO * self.to_beat, self.to_beat + TOLERATED_SECONDS
        )


def updates(workload: Workload) -> int:
    return workload.points * workload.sweeps


def shapes(workload: Workload, largest: float) -> list[tuple[int, ...]]:
    """Cubes, the usual grid, and one with `largest` times its points, which none may exceed."""
    axes = len(workload.shape)
    top = tuple(round(n * largest ** (1 / axes)) for n in workload.shape)
    smaller = [*((edge,) * axes for edge in EDGES[axes]), workload.shape]
    return [*(shape for shape in smaller if math.prod(shape) < math.prod(top)), top]


def measure_sizes(
    workload: Workload, build: Build, largest: float, repetitions: int | None = None
) -> Iterator[Size]:
    """The caches are not flushed, since a model that is this small lives in them."""
    for shape in shapes(workload, largest):
        sized = replace(workload, shape=shape)
        calls = max(1, min(UPDATES // updates(sized), MOST_CALLS))
        fields = Fields(sized, build)
        runs = repetitions or (3 if updates(sized) > 10 * UPDATES else 11)
        samples = interleave(own_variants(fields, build, calls), fields, runs, flush=False)
        yield Size(Measurement(sized, build.march, samples), calls)
