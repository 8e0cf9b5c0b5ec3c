"""Holds the arrays that all variants run on, and calls into harness.cpp."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from ctypes import c_bool, c_char, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

from bench.build import Build
from bench.workloads import FOLDER, Workload


@functools.cache
def load_harness(build: Build) -> ctypes.CDLL:
    harness = ctypes.CDLL(str(build.library("harness", FOLDER / "harness.cpp")))
    field = (c_void_p, c_size_t, c_bool)
    harness.fill_field.argtypes = (*field, c_size_t)
    harness.field_difference.argtypes = (*field, c_void_p)
    harness.field_difference.restype = c_double
    harness.field_is_ordinary.argtypes = field
    harness.field_is_ordinary.restype = c_bool
    return harness


class Fields:
    """A workload's arrays, filled with noise. They have malloc's alignment, as most users' do."""

    def __init__(self, workload: Workload, build: Build) -> None:
        self.workload = workload
        self.harness = load_harness(build)
        self._extent = (workload.points, workload.single)
        self.arrays = [(c_char * workload.field_bytes)() for _ in range(workload.fields)]
        for seed, array in enumerate(self.arrays):
            self.harness.fill_field(array, *self._extent, seed)
        self.results = self.arrays[: workload.results]
        self._initial = self._copy_results()
        self._expected = self._initial

    def _copy_results(self) -> list[ctypes.Array[c_char]]:
        return [type(array).from_buffer_copy(array) for array in self.results]

    def reset(self) -> None:
        for array, initial in zip(self.results, self._initial, strict=True):
            ctypes.memmove(array, initial, len(array))

    def keep_as_expected(self) -> None:
        if not all(self.harness.field_is_ordinary(each, *self._extent) for each in self.results):
            raise ValueError(f"{self.workload.name} gives denormal, infinite or undefined values")
        self._expected = self._copy_results()

    def difference(self) -> float:
        """The largest error, relative to the largest value of its field; 0 for identical bits."""
        pairs = zip(self.results, self._expected, strict=True)
        return max(float(self.harness.field_difference(a, *self._extent, b)) for a, b in pairs)

    def bind(self, library: Path, sizes: Sequence[int] = (), calls: int = 1) -> Callable[[], None]:
        """A function that calls the library's `run` on these arrays."""
        sizes = sizes or self.workload.sizes
        return functools.partial(
            self.harness.repeat,
            ctypes.CDLL(str(library)).run,
            (c_int * len(sizes))(*sizes),
            (c_void_p * len(self.arrays))(*map(ctypes.addressof, self.arrays)),
            calls,
        )
