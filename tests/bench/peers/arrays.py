"""Shows the harness's fields as NumPy arrays, and moves them to and from a peer's own storage."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy

from bench.harness import Fields
from bench.variants import Variant

Array: TypeAlias = Any  # of NumPy, which is installed only with the peers


def views(fields: Fields) -> list[Array]:
    """The results and the inputs."""
    workload = fields.workload
    real = numpy.float32 if workload.single else numpy.float64
    arrays = fields.arrays[: workload.results + workload.inputs]
    return [numpy.frombuffer(memoryview(array), real).reshape(workload.shape) for array in arrays]


def views_ijk(fields: Fields) -> list[Array]:
    """The same with three axes, the unit-stride one first."""
    return [numpy.atleast_3d(view.T) for view in views(fields)]


def on_own_storage(
    contender: str,
    configuration: str,
    run: Callable[[], object],
    ours: Sequence[Array],
    theirs: Sequence[Array],
) -> Variant:
    """A variant that finds the results in `theirs` before each run, and leaves them there."""

    def copy(sources: Sequence[Array], targets: Sequence[Array]) -> None:
        for source, target in zip(sources, targets, strict=True):
            target[...] = source

    return Variant(
        contender, configuration, run, lambda: copy(ours, theirs), lambda: copy(theirs, ours)
    )
