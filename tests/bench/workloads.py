"""What the benchmark runs.

A workload is an example, a file in calls/ that passes it the harness's fields, and the same
computation in plain/, with `omp parallel for` on each outermost loop that allows it.
"""

import math
from dataclasses import dataclass
from pathlib import Path

from support.toolchain import EXAMPLES

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Workload:
    example: str
    plain: str
    shape: tuple[int, ...]  # outermost axis first
    fields: int  # all that any variant uses, the baseline's work arrays included
    results: int = 1
    steps: int | None = None
    repetitions: int = 21

    @property
    def source(self) -> Path:
        return EXAMPLES / self.example

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def call(self) -> Path:
        return FOLDER / "calls" / f"{self.name}.cpp"

    @property
    def baseline(self) -> Path:
        return FOLDER / "plain" / self.plain

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.shape if self.steps is None else (self.steps, *self.shape)

    @property
    def size_text(self) -> str:
        grid = "\N{MULTIPLICATION SIGN}".join(map(str, reversed(self.shape)))
        return grid if self.steps is None else f"{grid}, {self.steps} steps"


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("hdiff.cpp", "hdiff.cpp", (80, 256, 256), fields=6),
        Workload("hdiff_scratch.c", "hdiff.cpp", (80, 256, 256), fields=6),
        Workload("vadv.cpp", "vadv.cpp", (80, 256, 256), fields=8),
        Workload("jacobi.c", "jacobi.cpp", (4096, 4096), 2, results=2, steps=50, repetitions=7),
        Workload("heat.cpp", "heat.cpp", (256, 256, 256), 2, results=2, steps=20, repetitions=7),
        Workload("add_square.cpp", "add_square.cpp", (4096, 4096), fields=4),
    )
}
