"""Pipelines that take one or several sweeps of a time loop, in overlapped tiles.

The inputs are the buffer that the first sweep reads, and the one that holds the boundary of every
odd sweep. For several sweeps both need the same padding on all sides, which spares any clamping.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import halide as hl

from bench.peers.halide.algorithm import Algorithm, define, images, strip, tile, x, y, z


def repeated(stencil: Callable[[Any], Any], axes: tuple[Any, ...], sweeps: int) -> Algorithm:
    inputs = images(2, len(axes))
    stages = [inputs[0]]
    last = [inputs[0].dim(n).max() + inputs[0].dim(n).min() - 1 for n in range(len(axes))]
    sides = [(v < 1) | (v > most) for v, most in zip(axes, last, strict=True)]
    outside = functools.reduce(operator.or_, sides)
    for sweep in range(1, sweeps):
        value = hl.select(outside, inputs[sweep % 2][axes], hl.likely(stencil(stages[-1])))
        stages.append(define(f"sweep{sweep}", axes, value))
    out = define("out", axes, stencil(stages[-1]))
    *_, inner, outer = axes

    def tiles(length: int, width: int, lanes: int) -> None:
        guard = hl.TailStrategy.GuardWithIf
        out.split(outer, strip, outer, length, guard).split(inner, tile, inner, width, guard)
        out.reorder(*axes, tile, strip).parallel(strip).vectorize(x, lanes, guard)
        for stage in stages[1:]:
            stage.compute_at(out, tile).vectorize(x, lanes)

    sizes = [(32, 512), (64, 256)] if len(axes) == 2 else [(16, 16), (128, 32)]
    name = "tiles of {1}\N{MULTIPLICATION SIGN}{0}"
    return Algorithm(
        inputs, out, {name.format(*size): functools.partial(tiles, *size) for size in sizes}
    )


def jacobi(sweeps: int = 1) -> Algorithm:
    def stencil(a: Any) -> Any:
        return hl.f64(0.2) * (a[x, y] + a[x - 1, y] + a[x + 1, y] + a[x, y - 1] + a[x, y + 1])

    return repeated(stencil, (x, y), sweeps)


def heat(sweeps: int = 1) -> Algorithm:
    def stencil(a: Any) -> Any:
        around = sum(a[x + d, y, z] + a[x, y + d, z] + a[x, y, z + d] for d in (-1, 1))
        return a[x, y, z] + hl.f64(0.1) * (around - 6 * a[x, y, z])

    return repeated(stencil, (x, y, z), sweeps)
