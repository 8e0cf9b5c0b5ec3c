"""Halide, with hand schedules and its autoschedulers, on the harness's arrays."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

from bench.build import Build
from bench.harness import Fields
from bench.peers.arrays import Array, on_own_storage, views
from bench.peers.halide import columns, maps, sweeps
from bench.peers.halide.algorithm import Algorithm
from bench.peers.halide.buffers import describe
from bench.peers.halide.compiler import AUTOSCHEDULERS, Domain, compiled
from bench.variants import Variant
from bench.workloads import WORKLOADS, Workload

Call = tuple[Any, Sequence[Array], Sequence[Array]]  # a pipeline, its inputs and its outputs

# Each algorithm, and the points that its output leaves out at the ends of x, y and z.
ALGORITHMS: dict[str, tuple[Callable[..., Algorithm], list[tuple[int, int]]]] = {
    "add_square": (maps.add_square, [(0, 0)] * 2),
    "hdiff": (maps.hdiff, [(2, 2), (2, 2), (0, 0)]),
    "harris": (maps.harris, [(2, 2)] * 2),
    "shallow": (maps.shallow, [(1, 1)] * 2),
    "wave": (maps.wave, [(4, 4)] * 3),
    "vadv": (columns.vadv, [(0, 1), (0, 0), (0, 0)]),
    "vdiff": (columns.vdiff, [(0, 0)] * 3),
    "jacobi": (sweeps.jacobi, [(1, 1)] * 2),
    "heat": (sweeps.heat, [(1, 1)] * 3),
}
# How many sweeps to fuse into one pipeline. An even number keeps each boundary with its buffer.
FUSED_SWEEPS = {"jacobi": (4, 8), "heat": (2,)}
PADDING = 16


def pipeline(build: Build, workload: Workload, schedule: str, *options: int) -> Any:
    make, margins = ALGORITHMS[workload.kernel]
    # A schedule may need its estimated size at least, and also serves any larger one.
    shape = tuple(map(min, workload.shape, WORKLOADS[workload.kernel].shape))
    return compiled(build, make, schedule, Domain(shape[::-1], margins), *options)


def bind(workload: Workload, calls: Sequence[Call], padding: int = 0) -> Callable[[], None]:
    _, margins = ALGORITHMS[workload.kernel]
    around = [(-padding, -padding)] * len(margins)
    described = [
        (
            function,
            [
                *(describe(a, around) for a in inputs),
                *(describe(each, margins) for each in outputs),
            ],
        )
        for function, inputs, outputs in calls
    ]

    def run() -> None:
        for function, buffers in described:
            function(*map(ctypes.byref, buffers))

    return run


def spare_like(array: Array) -> Array:
    """A copy in the same kind of memory as the harness's arrays."""
    return numpy.frombuffer(bytearray(array.data), array.dtype).reshape(array.shape)


def single_sweeps(function: Any, first: Array, a: Array, b: Array, count: int) -> list[Call]:
    """Sweeps from `first`, which may stand in for `a`, to `b`; and then back and forth."""
    sources = [first, *((a, b)[sweep % 2] for sweep in range(1, count))]
    return [(function, [each, b], [(b, a)[n % 2]]) for n, each in enumerate(sources)]


def plain_variant(fields: Fields, schedule: str, function: Any, spares: list[Array]) -> Variant:
    workload, arrays = fields.workload, views(fields)
    results, inputs = arrays[: workload.results], arrays[workload.results :]
    calls: list[Call]
    if workload.kernel in FUSED_SWEEPS:
        calls = single_sweeps(function, arrays[0], arrays[0], arrays[1], workload.sweeps)
    elif workload.steps is not None:
        turns = [results[t % 3 :] + results[: t % 3] for t in range(workload.steps)]
        calls = [(function, [before, now, *inputs], [after]) for before, now, after in turns]
    elif not workload.in_place:
        calls = [(function, inputs, results)]
    elif workload.kernel != "shallow" and schedule not in AUTOSCHEDULERS:
        calls = [(function, arrays, results)]
    else:
        # These schedules cannot work in place. A model would swap the buffers, at no cost.
        run = bind(workload, [(function, arrays, spares)])
        return on_own_storage("Halide", f"{schedule}, out of place", run, results, spares)
    return Variant("Halide", schedule, bind(workload, calls))


def padded(array: Array, padding: int) -> Array:
    return numpy.pad(array, padding)[(slice(padding, -padding),) * array.ndim]


def fused_variants(fields: Fields, build: Build) -> Iterator[Variant]:
    """The fused sweeps go between `a` and a spare buffer. Single ones then fill `b` and `a`."""
    workload, ours = fields.workload, views(fields)
    make, _ = ALGORITHMS[workload.kernel]
    a, b, spare = (padded(ours[n], PADDING) for n in (0, 1, 0))
    for schedule in make().schedules:
        single = pipeline(build, workload, schedule)
        for depth in FUSED_SWEEPS[workload.kernel]:
            fused = pipeline(build, workload, schedule, depth)
            count, turn = (workload.sweeps - 2) // depth, (a, spare)
            calls: list[Call] = [(fused, [turn[n % 2], b], [turn[1 - n % 2]]) for n in range(count)]
            calls += single_sweeps(single, turn[count % 2], a, b, workload.sweeps - count * depth)
            name = f"{depth} sweeps fused, {schedule}, own storage"
            yield on_own_storage("Halide", name, bind(workload, calls, PADDING), ours, [a, b])


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    if workload.kernel not in ALGORITHMS:
        return
    make, _ = ALGORITHMS[workload.kernel]
    spares = [spare_like(each) for each in views(fields)[: workload.results]]
    for schedule in (*make().schedules, *AUTOSCHEDULERS):
        # It is meant for gradients, and would spend most of a time loop's budget.
        if schedule == "Li2018" and workload.steps:
            continue
        yield plain_variant(fields, schedule, pipeline(build, workload, schedule), spares)
    if workload.kernel in FUSED_SWEEPS:
        yield from fused_variants(fields, build)
