"""Devito, on storage of its own, with several block sizes where it blocks the loops."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from devito import Buffer, Eq, Function, Grid, Operator, SubDimension, TimeFunction, configuration

from bench.build import Build
from bench.harness import Fields
from bench.peers.arrays import Array, on_own_storage, views
from bench.peers.cache import cached_library, compile_object
from bench.variants import Variant
from bench.workloads import Workload

# By the number of axes: the points in a block, along the outermost axis and the next.
BLOCKS = {2: ((64, 8192),), 3: ((8, 8), (16, 16), (32, 8), (64, 32))}


@dataclass(frozen=True)
class Model:
    equations: list[Any]
    arrays: list[Array]  # Devito's storage, in the order of the harness's fields
    first_time: int = 0


def interior(workload: Workload, halo: int) -> Any:
    """A grid of unit spacing, whose halo is the workload's boundary."""
    shape = tuple(n - 2 * halo for n in workload.shape)
    real = numpy.float32 if workload.single else numpy.float64
    return Grid(shape, extent=tuple(n - 1 for n in shape), dtype=real)


def buffers(function: Any) -> list[Array]:
    return list(numpy.asarray(function.data_with_halo))


def neighbours(u: Any) -> Any:
    return sum(
        u.subs(axis, axis + side * axis.spacing) for axis in u.grid.dimensions for side in (-1, 1)
    )


def jacobi(workload: Workload) -> Model:
    u = TimeFunction(name="u", grid=interior(workload, 1), space_order=1)
    return Model([Eq(u.forward, 0.2 * (u + neighbours(u)))], buffers(u))


def heat(workload: Workload) -> Model:
    u = TimeFunction(name="u", grid=interior(workload, 1), space_order=1)
    return Model([Eq(u.forward, u + 0.1 * (neighbours(u) - 6 * u))], buffers(u))


def wave(workload: Workload) -> Model:
    grid = interior(workload, 4)
    u = TimeFunction(name="u", grid=grid, time_order=2, space_order=(8, 4, 4))
    speed = Function(name="speed", grid=grid, space_order=4)
    update = Eq(u.forward, 2 * u - u.backward + 0.04 * speed**2 * u.laplace)
    return Model([update], [*buffers(u), numpy.asarray(speed.data_with_halo)], first_time=1)


def fdtd(workload: Workload) -> Model:
    """One buffer for each field updates it in place, and moves fewer bytes than two would."""
    grid = interior(workload, 0)
    time, t, (y, x) = grid.time_dim, grid.stepping_dim, grid.dimensions
    ex, ey, hz = (
        TimeFunction(name=name, grid=grid, space_order=0, save=Buffer(1))
        for name in ("ex", "ey", "hz")
    )
    signal = Function(name="signal", dimensions=(time,), shape=(workload.sweeps,), dtype=grid.dtype)
    j, i = (SubDimension.middle(f"{axis}_cell", axis, 0, 1) for axis in (y, x))
    jj, ii = (SubDimension.middle(f"{axis}_face", axis, 1, 1) for axis in (y, x))
    curl = ex[t + 1, j + 1, i] - ex[t + 1, j, i] - ey[t + 1, j, i + 1] + ey[t + 1, j, i]
    equations = [
        Eq(ex[t + 1, 0, i], signal[time]),
        Eq(ex[t + 1, y.symbolic_max, i], 0),
        Eq(ey[t + 1, j, 0], 0),
        Eq(ey[t + 1, j, x.symbolic_max], 0),
        Eq(ex[t + 1, jj, i], ex[t, jj, i] + 0.5 * (hz[t, jj, i] - hz[t, jj - 1, i])),
        Eq(ey[t + 1, j, ii], ey[t, j, ii] - 0.5 * (hz[t, j, ii] - hz[t, j, ii - 1])),
        Eq(hz[t + 1, j, i], hz[t, j, i] + 0.7 * curl),
    ]
    return Model(equations, [*buffers(ex), *buffers(ey), *buffers(hz), numpy.asarray(signal.data)])


MODELS = {model.__name__: model for model in (jacobi, heat, wave, fdtd)}


def load(build: Build, operator: Any) -> Any:
    def make(folder: Path) -> list[Path]:
        source = folder / "operator.c"
        source.write_text(str(operator))
        return [compile_object(build, source, folder, "-fopenmp")]

    library = cached_library(build, f"devito.{operator.name}", [str(operator)], make)
    function = getattr(ctypes.CDLL(str(library)), operator.name)
    function.argtypes = [parameter._C_ctype for parameter in operator.parameters]
    return function


def bind(function: Any, operator: Any, **overrides: int) -> Callable[[], object]:
    """Leaves out the work that `Operator.apply` does in Python on each call."""
    arguments = operator.arguments(**overrides)
    return lambda: function(*(arguments[parameter.name] for parameter in operator.parameters))


def runs(
    build: Build, workload: Workload, model: Model
) -> Iterator[tuple[str, Callable[[], object]]]:
    grid = model.equations[0].lhs.function.grid
    times = {"time_m": model.first_time, "time_M": model.first_time + workload.sweeps - 1}
    # A plane is blocked only on request.
    for block_inner in (False, True) if grid.dim == 2 else (False,):
        options = ("advanced", {"blockinner": block_inner})
        operator = Operator(
            model.equations, name=workload.kernel, subs=grid.spacing_map, opt=options
        )
        function = load(build, operator)
        sizes = [each.name for each in operator.parameters if each.name.endswith("_blk0_size")]
        if not sizes:
            yield "unblocked", bind(function, operator, **times)
        for block in BLOCKS[grid.dim] if sizes else ():
            # Devito's x is the outermost axis.
            fitted = dict(zip("xy", map(min, block, (n - 2 for n in grid.shape)), strict=False))
            run = bind(function, operator, **times, **{size: fitted[size[0]] for size in sizes})
            yield "blocks of {y}\N{MULTIPLICATION SIGN}{x}".format(**fitted), run


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    if workload.kernel not in MODELS:
        return
    configuration["log-level"] = "ERROR"
    configuration["language"] = "openmp"
    model = MODELS[workload.kernel](workload)
    ours, results = views(fields), workload.results
    for source, target in zip(ours[results:], model.arrays[results:], strict=True):
        target[...] = source.ravel()[: target.size].reshape(target.shape)

    for name, run in runs(build, workload, model):
        yield on_own_storage(
            "Devito", f"{name}, own storage", run, ours[:results], model.arrays[:results]
        )
