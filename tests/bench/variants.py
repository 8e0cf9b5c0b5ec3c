"""The ways of running a workload that need no peer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.build import Build
from bench.harness import Fields
from bench.workloads import FOLDER, Workload
from support import gridtools
from support.cuda import files_of
from support.toolchain import STENCILCC, run

SOURCE, PLAIN, OURS, LIMIT = "source", "plain OpenMP", "stencilcc", "limit"
CACHE_LINE = 64
# They change no bits, and the tuned code asks for the same. Without them a select stays scalar.
FREE = ("-fno-trapping-math", "-fno-math-errno")


def nothing() -> None:
    pass


@dataclass(frozen=True)
class Variant:
    """One configuration of a contender. Only `run` is timed.

    One that has a layout of its own copies the fields in `load`, and the results back in `store`.
    """

    contender: str
    configuration: str
    run: Callable[[], object]
    load: Callable[[], None] = nothing
    store: Callable[[], None] = nothing


def libraries(workload: Workload, build: Build) -> dict[str, Path]:
    """The source, which is the oracle, plain OpenMP, and stencilcc's output."""
    is_gridtools = build.target == "gridtools"
    suffix = ".gt.cpp" if is_gridtools else f".omp{workload.source.suffix}"
    output = build.folder / f"{workload.source.stem}{suffix}"
    pipeline = ["--pipeline", build.pipeline] if build.pipeline else []
    run(STENCILCC, workload.source, "-Werror", "--target", build.target, "-o", output, *pipeline)
    flags = gridtools.flags_for("cpu_ifirst") if is_gridtools else []
    name = workload.source.stem
    return {
        SOURCE: build.library(f"{name}.source", workload.source, workload.call, flags=FREE),
        PLAIN: build.library(f"{name}.plain", workload.baseline, flags=FREE),
        OURS: build.library(f"{name}.stencilcc", *files_of(output), workload.call, flags=flags),
    }


def own_variants(fields: Fields, build: Build, calls: int = 1) -> list[Variant]:
    return [
        Variant(name, "", fields.bind(library, calls=calls))
        for name, library in libraries(fields.workload, build).items()
    ]


def limit_variants(fields: Fields, build: Build) -> list[Variant]:
    """A time loop has no limit, since it can work on what is in the caches."""
    workload = fields.workload
    if workload.steps is not None:
        return []
    streams = [f"-DRESULTS={workload.results}", f"-DINPUTS={workload.inputs}"]
    variants = []
    for non_temporal, stores in enumerate(["plain stores", "non-temporal stores"]):
        flags = [*streams, f"-DIN_PLACE={workload.in_place:d}", f"-DNON_TEMPORAL={non_temporal}"]
        library = build.library("limit", FOLDER / "limit.cpp", flags=flags)
        lines = workload.field_bytes // CACHE_LINE
        variants.append(Variant(LIMIT, stores, fields.bind(library, sizes=[lines])))
    return variants
