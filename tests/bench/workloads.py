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
    kernel: str  # names the computation among the peers
    shape: tuple[int, ...]  # outermost axis first
    results: int = 1
    inputs: int = 0
    work_arrays: int = 0  # as many as any variant needs
    in_place: bool = False  # the results are read too
    single: bool = False  # float, not double
    steps: int | None = None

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
        return FOLDER / "plain" / f"{self.name}.cpp"

    @property
    def fields(self) -> int:
        return self.results + self.inputs + self.work_arrays

    @property
    def points(self) -> int:
        return math.prod(self.shape)

    @property
    def field_bytes(self) -> int:
        return self.points * (4 if self.single else 8)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.shape if self.steps is None else (self.steps, *self.shape)

    @property
    def sweeps(self) -> int:
        """How often the time loop writes a buffer. A Jacobi step goes there and back."""
        return (self.steps or 1) * (2 if self.kernel == "jacobi" else 1)

    @property
    def repetitions(self) -> int:
        return 21 if self.steps is None else 7

    @property
    def size_text(self) -> str:
        grid = "\N{MULTIPLICATION SIGN}".join(map(str, reversed(self.shape)))
        return grid if self.steps is None else f"{grid}, {self.steps} steps"


HEADLINE = {
    "hdiff": Workload("hdiff.cpp", "hdiff", (80, 256, 256), inputs=2, work_arrays=3),
    "hdiff_512": Workload("hdiff.cpp", "hdiff", (80, 512, 512), inputs=2, work_arrays=3),
    "hdiff_scratch": Workload("hdiff_scratch.c", "hdiff", (80, 256, 256), inputs=2, work_arrays=3),
    "vadv": Workload("vadv.cpp", "vadv", (80, 256, 256), inputs=4, work_arrays=3, in_place=True),
    "jacobi": Workload("jacobi.c", "jacobi", (4096, 4096), results=2, steps=50),
    "heat": Workload("heat.cpp", "heat", (256, 256, 256), results=2, steps=20),
    "add_square": Workload("add_square.cpp", "add_square", (4096, 4096), inputs=2, work_arrays=1),
}

# These are summed up by their geometric mean.
OTHERS = {
    "harris": Workload("harris.cpp", "harris", (4096, 4096), inputs=1, work_arrays=3, single=True),
    "wave": Workload("wave.c", "wave", (208, 208, 208), results=3, inputs=1, single=True, steps=12),
    "vdiff": Workload("vdiff.c", "vdiff", (80, 256, 256), inputs=2, in_place=True),
    "shallow": Workload("shallow.c", "shallow", (2048, 2048), 3, work_arrays=9, in_place=True),
    "fdtd": Workload("fdtd.c", "fdtd", (2048, 2048), results=3, inputs=1, steps=40),
    "sor": Workload("sor.c", "sor", (2048, 2048), inputs=1, steps=12),
}

WORKLOADS = HEADLINE | OTHERS
