"""GT4Py's Cartesian stencils, on the harness's arrays and on storage of its own."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gt4py.storage
from gt4py.cartesian import config, gtscript

from bench.build import Build
from bench.harness import Fields
from bench.peers.arrays import Array, on_own_storage, views_ijk
from bench.peers.cache import cache_folder, flags
from bench.peers.gt4py import stencils
from bench.variants import Variant
from bench.workloads import Workload

BACKENDS = ("gt:cpu_ifirst", "dace:cpu")
# The points that are left out along i, j and k: at the start, and at the end.
MARGINS = {
    "hdiff": ((2, 2, 0), (2, 2, 0)),
    "vadv": ((0, 0, 0), (1, 0, 0)),
    "vdiff": ((0, 0, 0), (0, 0, 0)),
    "jacobi": ((1, 1, 0), (1, 1, 0)),
    "heat": ((1, 1, 1), (1, 1, 1)),
    "add_square": ((0, 0, 0), (0, 0, 0)),
}


def compile_stencil(build: Build, kernel: str, backend: str) -> Any:
    """GT4Py has a cache of its own, keyed on the stencil."""
    os.environ.update(CC=build.compiler.c, CXX=build.compiler.cxx)
    config.cache_settings["root_path"] = str(cache_folder(build))
    # DaCe's headers need a later standard than GT4Py asks for.
    config.build_settings["extra_compile_args"]["cxx"] = [*flags(build), "-g0", "-w", "-std=c++20"]
    # A process loads a name only once, whatever its flags.
    name = f"{kernel}_{cache_folder(build).name.rpartition('-')[2]}"
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return gtscript.stencil(backend, getattr(stencils, kernel), name=name)


def bind(stencil: Any, workload: Workload, arrays: Sequence[Array]) -> Callable[[], None]:
    start, end = MARGINS[workload.kernel]
    domain = tuple(n - a - b for n, a, b in zip(arrays[0].shape, start, end, strict=True))
    names = list(stencil.field_info)
    # A frozen stencil does not check its arguments on each call.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        frozen = stencil.freeze(origin=dict.fromkeys(names, start), domain=domain)
    if workload.steps is None:
        calls = [arrays]
    else:
        calls = [arrays if sweep % 2 else arrays[::-1] for sweep in range(workload.sweeps)]

    def run() -> None:
        for arguments in calls:
            frozen(**dict(zip(names, arguments, strict=True)))

    return run


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    if workload.kernel not in MARGINS:
        return
    ours, results = views_ijk(fields), workload.results
    start, _ = MARGINS[workload.kernel]
    for backend in BACKENDS:
        stencil = compile_stencil(build, workload.kernel, backend)
        if backend == "gt:cpu_ifirst":
            yield Variant("GT4Py", backend, bind(stencil, workload, ours))
        theirs = [gt4py.storage.from_array(a, backend=backend, aligned_index=start) for a in ours]
        name, run = f"{backend}, own storage", bind(stencil, workload, theirs)
        yield on_own_storage("GT4Py", name, run, ours[:results], theirs[:results])
