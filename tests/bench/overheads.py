"""What a call from Python costs, and what the launcher adds where it has nothing to do."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from support.toolchain import EXAMPLES, GCC, ROOT, STENCILCC, run

CALLS = 10_000
NO_KERNEL = (
    "#include <iostream>\n#include <vector>\nint main() { std::cout << std::vector{1}[0]; }\n"
)


def medians(jobs: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """In seconds. The jobs take turns."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def python_calls(rounds: int) -> list[str]:
    """On domains of a few points, so that the kernel's own work is next to nothing."""
    import numpy

    import stencilcc

    fields = [numpy.ones((2, 5, 5)) for _ in range(5)]
    calls = {
        "hdiff": (2, 5, 5, *fields[:3]),
        "vadv": (2, 5, 5, 3.0, *fields),
    }
    rows = []
    for name, arguments in calls.items():
        kernel = getattr(stencilcc.load(EXAMPLES / f"{name}.cpp"), name)

        def many(
            kernel: Callable[..., object] = kernel, given: Sequence[object] = arguments
        ) -> None:
            for _ in range(CALLS):
                kernel(*given)

        (seconds,) = medians([many], rounds)
        rows.append(f"| A call of {name} from Python | {1e6 * seconds / CALLS:.1f} µs |")
    return rows


def launches(rounds: int) -> list[str]:
    source = Path("plain.cpp")
    source.write_text(NO_KERNEL)
    command = [GCC.cxx, "-O2", "-c", str(source)]
    jobs = [lambda: run(*command), lambda: run(STENCILCC, "--launch", *command)]
    alone, launched = medians(jobs, rounds)
    added = f"{1e3 * (launched - alone):.0f} ms more than its {1e3 * alone:.0f} ms"
    return [f"| The launcher, on a C++ file with no kernel | {added} |"]


def main() -> None:
    sys.path.insert(0, str(ROOT / "share/python"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(STENCILCC=str(STENCILCC), STENCILCC_CACHE=folder)
        rows = [*python_calls(rounds=21), *launches(rounds=21)]
    print("| Medians of 21 rounds | Time |\n| --- | --- |", *rows, sep="\n")


if __name__ == "__main__":
    main()
