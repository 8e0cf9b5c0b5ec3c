"""Schedules a pipeline, by hand or automatically, and compiles it ahead of time."""

import ctypes
import functools
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import halide as hl

from bench.build import Build
from bench.peers.cache import cached_library, compile_object, predefined_macros
from bench.peers.halide.algorithm import Algorithm

HERE = Path(__file__).parent
# With its default beam of 32, Adams2019 searches for minutes on each of the longer pipelines.
AUTOSCHEDULERS = {"Adams2019": {"beam_size": "4"}, "Mullapudi2016": {}, "Li2018": {}}
# Halide's names for what a -march offers, by a macro that it defines.
FEATURES = {
    "__SSE4_1__": "sse41",
    "__AVX__": "avx",
    "__AVX2__": "avx2",
    "__FMA__": "fma",
    "__F16C__": "f16c",
    "__AVX512VL__": "avx512_skylake",
}


@dataclass(frozen=True)
class Domain:
    """What an autoscheduler tunes for, innermost axis first. Hand schedules take any size."""

    extents: Sequence[int]
    margins: Sequence[tuple[int, int]]


def target_of(build: Build) -> Any:
    if build.march == "native" or "__x86_64__" not in predefined_macros(build):
        return hl.get_host_target()
    features = [name for macro, name in FEATURES.items() if macro in predefined_macros(build)]
    return hl.Target("-".join(["x86-64-linux", *features]))


@functools.cache
def load_autoscheduler(name: str) -> None:
    hl.load_plugin(str(next(Path(hl.__file__).parent.rglob(f"libautoschedule_{name.lower()}.so"))))


def cores() -> int:
    return len(os.sched_getaffinity(0))


def scheduled(algorithm: Algorithm, schedule: str, target: Any, domain: Domain) -> Any:
    pipeline = hl.Pipeline(algorithm.output)
    if schedule not in AUTOSCHEDULERS:
        algorithm.schedules[schedule](target.natural_vector_size(algorithm.inputs[0].type()))
        return pipeline
    for each in algorithm.inputs:
        each.set_estimates([(0, n) for n in domain.extents])
    axes = zip(domain.extents, domain.margins, strict=True)
    algorithm.output.set_estimates([(start, n - start - end) for n, (start, end) in axes])
    load_autoscheduler(schedule)
    parameters = {"parallelism": str(cores()), **AUTOSCHEDULERS[schedule]}
    pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(schedule, parameters))
    return pipeline


def compiled(
    build: Build, make: Callable[..., Algorithm], schedule: str, domain: Domain, *options: int
) -> Any:
    """A function of the input buffers and then the output buffers."""

    def make_objects(folder: Path) -> list[Path]:
        algorithm, target, code = make(*options), target_of(build), folder / "pipeline.o"
        pipeline = scheduled(algorithm, schedule, target, domain)
        pipeline.compile_to_object(str(code), algorithm.inputs, "pipeline", target)
        return [code, compile_object(build, HERE / "openmp_pool.cpp", folder, "-fopenmp")]

    files = [
        Path(inspect.getfile(make)),
        Path(__file__),
        HERE / "algorithm.py",
        HERE / "openmp_pool.cpp",
    ]
    estimates = (domain, cores()) if schedule in AUTOSCHEDULERS else ()
    key = [*files, schedule, options, estimates]
    return ctypes.CDLL(
        str(cached_library(build, f"halide.{make.__name__}", key, make_objects))
    ).pipeline
