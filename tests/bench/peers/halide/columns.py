"""Pipelines that solve a tridiagonal system in each column."""

from functools import partial
from typing import Any

import halide as hl

from bench.peers.halide.algorithm import Algorithm, define, images, prefetch_ahead, strip, x, y, z

VOLUME = (x, y, z)


def solve(inputs: list[Any], system: Any, finish: Any) -> Algorithm:
    """`system` has the coefficients below, on and above the diagonal, and the right-hand side."""
    levels = inputs[0].dim(2).extent()
    r = hl.RDom([(1, levels - 1)])
    sweep = define("sweep", VOLUME, (hl.undef(hl.Float(64)), hl.undef(hl.Float(64))))

    _, diagonal, above, source = (system[x, y, 0][n] for n in range(4))
    sweep[x, y, 0] = (above / diagonal, source / diagonal)
    below, diagonal, above, source = (system[x, y, r.x][n] for n in range(4))
    pivot = 1 / (diagonal - below * sweep[x, y, r.x - 1][0])
    sweep[x, y, r.x] = (above * pivot, (source - below * sweep[x, y, r.x - 1][1]) * pivot)
    k = levels - 1 - r.x
    upper, rhs = sweep[x, y, k][0], sweep[x, y, k][1]
    sweep[x, y, k] = (upper, rhs - upper * sweep[x, y, k + 1][1])
    out = define("out", VOLUME, finish(sweep[x, y, z][1]))

    def slabs(rows: int, prefetch: bool, lanes: int) -> None:
        # The output is also an input, so no point may be computed twice.
        guard = hl.TailStrategy.GuardWithIf
        out.split(y, strip, y, rows, guard).reorder(x, y, z, strip).parallel(strip)
        out.vectorize(x, lanes, guard)
        sweep.compute_at(out, strip)
        sweep.update(0).vectorize(x, lanes, guard)
        for update in (sweep.update(1), sweep.update(2)):
            update.reorder(x, y, r.x).vectorize(x, lanes, guard)
        if prefetch:
            prefetch_ahead(sweep.update(1), inputs, r.x, 1)

    schedules: dict[str, Any] = {
        "slabs of 1 row": partial(slabs, 1, False),
        "slabs of 1 row, prefetch": partial(slabs, 1, True),
        "slabs of 2 rows": partial(slabs, 2, False),
        "slabs of 8 rows": partial(slabs, 8, False),
    }
    return Algorithm(inputs, out, schedules)


def vadv() -> Algorithm:
    utens_stage, u_stage, wcon, u_pos, utens = inputs = images(5, 3)
    top = utens.dim(2).extent() - 1
    down, up = hl.max(z - 1, 0), hl.min(z + 1, top)
    below = hl.select(z > 0, hl.f64(-0.125), 0) * (wcon[x + 1, y, z] + wcon[x, y, z])
    above = hl.select(z < top, hl.f64(0.125), 0) * (wcon[x + 1, y, up] + wcon[x, y, up])
    source = 3 * u_pos[x, y, z] + utens[x, y, z] + utens_stage[x, y, z]
    source -= below * (u_stage[x, y, down] - u_stage[x, y, z])
    source -= above * (u_stage[x, y, up] - u_stage[x, y, z])
    system = define("system", VOLUME, (below, 3 - below - above, above, source))
    return solve(inputs, system, lambda solution: 3 * (solution - u_pos[x, y, z]))


def vdiff() -> Algorithm:
    temp, kappa, dz = inputs = images(3, 3)
    top = temp.dim(2).extent() - 1
    down, up = hl.max(z - 1, 0), hl.min(z + 1, top)
    here = dz[x, y, z]
    below = hl.select(z > 0, hl.f64(-0.6), 0) * kappa[x, y, z] / (dz[x, y, down] + here)
    above = hl.select(z < top, hl.f64(-0.6), 0) * kappa[x, y, up] / (here + dz[x, y, up])
    system = define("system", VOLUME, (below, here - below - above, above, here * temp[x, y, z]))
    return solve(inputs, system, lambda solution: solution)
