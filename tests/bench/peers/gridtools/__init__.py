"""GridTools, on the harness's arrays and on storage of its own. The stencils are in C++."""

import ctypes
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import gridtools_cpp
import numpy

from bench.build import Build
from bench.harness import Fields
from bench.peers.arrays import Array, on_own_storage, views_ijk
from bench.peers.cache import cached_library, compile_object
from bench.variants import Variant
from bench.workloads import Workload

HERE = Path(__file__).parent
HALOS = {"hdiff": 2, "vadv": 0, "vdiff": 0, "jacobi": 1, "heat": 1, "add_square": 0}


class Strided(ctypes.Structure):
    """As in backend.h."""

    _fields_ = (("data", ctypes.c_void_p), ("strides", ctypes.c_int * 3))


def load(build: Build, kernel: str, backend: str, form: str) -> ctypes.CDLL:
    sources = [HERE / f"{kernel}.cpp", HERE / "storage.cpp"]
    flags = ["-fopenmp", f"-D{backend.upper()}", f"-D{form.upper()}", "-fvisibility=hidden"]
    include = f"-isystem{gridtools_cpp.get_include_dir()}"
    library = cached_library(
        build,
        f"gridtools.{kernel}.{backend}",
        [*sources, *sorted(HERE.glob("*.h")), flags],
        lambda folder: [compile_object(build, each, folder, *flags, include) for each in sources],
    )
    return ctypes.CDLL(str(library))


def own_copy(library: ctypes.CDLL, array: Array, halo: int) -> Array:
    """A copy in GridTools' storage, which lasts as long as the array that is returned."""
    library.allocate.restype = ctypes.c_void_p
    strided = Strided()
    store = ctypes.c_void_p(library.allocate(*array.shape, halo, ctypes.byref(strided)))
    strides = [stride * array.itemsize for stride in strided.strides]
    size = sum((n - 1) * stride for n, stride in zip(array.shape, strides, strict=True))
    memory = (ctypes.c_char * (size + array.itemsize)).from_address(strided.data)
    weakref.finalize(memory, library.release, store)
    copy = numpy.ndarray(array.shape, array.dtype, memory, strides=strides)
    copy[...] = array
    return copy


def bind(library: ctypes.CDLL, arrays: Sequence[Array], steps: int) -> Callable[[], object]:
    described = (Strided * len(arrays))(
        *(
            Strided(a.ctypes.data, tuple(stride // a.itemsize for stride in a.strides))
            for a in arrays
        )
    )
    return lambda: library.run(steps, *arrays[0].shape, described)


def configurations(workload: Workload) -> list[tuple[str, str]]:
    backends = ["cpu_ifirst", "cpu_kfirst"] if len(workload.shape) == 3 else ["cpu_ifirst"]
    forms = ["staged", "fused"] if workload.kernel == "hdiff" else ["fused"]
    return [(backend, form) for backend in backends for form in forms]


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    if workload.kernel not in HALOS:
        return
    ours, steps, results = views_ijk(fields), workload.steps or 0, workload.results
    for backend, form in configurations(workload):
        library = load(build, workload.kernel, backend, form)
        if backend == "cpu_ifirst":
            yield Variant("GridTools", f"{backend}, {form}", bind(library, ours, steps))
        theirs = [own_copy(library, array, HALOS[workload.kernel]) for array in ours]
        name, run = f"{backend}, {form}, own storage", bind(library, theirs, steps)
        yield on_own_storage("GridTools", name, run, ours[:results], theirs[:results])
