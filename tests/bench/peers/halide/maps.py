"""Pipelines that compute each point of the output on its own."""

from functools import partial
from typing import Any

import halide as hl

from bench.peers.halide.algorithm import (
    Algorithm,
    define,
    images,
    prefetch_ahead,
    row,
    strip,
    tile,
    x,
    y,
    z,
)

PLANE, VOLUME = (x, y), (x, y, z)


def in_strips(output: Any, stages: list[Any], rows: int, slide: bool, lanes: int) -> None:
    """The stages are computed for a whole strip, or slide down it; all others are inlined."""
    output.split(y, strip, y, rows).parallel(strip).vectorize(x, lanes)
    for stage in stages:
        stage.store_at(output, strip).compute_at(output, y if slide else strip).vectorize(x, lanes)


def add_square() -> Algorithm:
    a, b = inputs = images(2, 2)
    out = define("out", PLANE, a[x, y] + b[x, y] * b[x, y])
    return Algorithm(inputs, out, {"rows": partial(in_strips, out, [], 8, False)})


def hdiff() -> Algorithm:
    a, coeff = inputs = images(2, 3)
    around = a[x + 1, y, z] + a[x - 1, y, z] + a[x, y + 1, z] + a[x, y - 1, z]
    lap = define("lap", VOLUME, 4 * a[x, y, z] - around)

    def flux(name: str, dx: int, dy: int) -> Any:
        value = lap[x + dx, y + dy, z] - lap[x, y, z]
        slope = a[x + dx, y + dy, z] - a[x, y, z]
        return define(name, VOLUME, hl.select(value * slope > 0, hl.f64(0), value))

    flx, fly = flux("flx", 1, 0), flux("fly", 0, 1)
    change = flx[x, y, z] - flx[x - 1, y, z] + fly[x, y, z] - fly[x, y - 1, z]
    out = define("out", VOLUME, a[x, y, z] - coeff[x, y, z] * change)

    def planes(stages: list[Any], rows: int, prefetch: bool, lanes: int) -> None:
        out.parallel(z).split(y, y, row, rows).split(x, x, tile, lanes)
        out.reorder(tile, row, x, y).vectorize(tile).unroll(row)
        for stage in stages:
            stage.store_at(out, z).compute_at(out, y).vectorize(x, lanes)
        if prefetch:
            prefetch_ahead(out, inputs, y, 2)

    def strips(lanes: int) -> None:
        out.parallel(z).split(y, strip, y, 8).vectorize(x, lanes)
        lap.compute_at(out, strip).vectorize(x, lanes)

    schedules: dict[str, Any] = {
        "inlined": partial(planes, [], 1, False),
        "inlined, 4 rows": partial(planes, [], 4, False),
        "inlined, 2 rows, prefetch": partial(planes, [], 2, True),
        "sliding lap": partial(planes, [lap], 1, False),
        "sliding lap, prefetch": partial(planes, [lap], 1, True),
        "sliding lap, 2 rows, prefetch": partial(planes, [lap], 2, True),
        "sliding lap and fly": partial(planes, [lap, fly], 1, False),
        "lap in strips": strips,
    }
    return Algorithm(inputs, out, schedules)


def harris() -> Algorithm:
    (a,) = inputs = images(1, 2, bits=32)
    weights = ((-1, 1), (0, 2), (1, 1))
    gx = define("gx", PLANE, sum(w * (a[x + 1, y + d] - a[x - 1, y + d]) for d, w in weights))
    gy = define("gy", PLANE, sum(w * (a[x + d, y + 1] - a[x + d, y - 1]) for d, w in weights))
    pairs = {"xx": (gx, gx), "yy": (gy, gy), "xy": (gx, gy)}
    products = [define(name, PLANE, f[x, y] * g[x, y]) for name, (f, g) in pairs.items()]
    across = [
        define(f"{f.name()}_row", PLANE, f[x - 1, y] + f[x, y] + f[x + 1, y]) for f in products
    ]
    sxx, syy, sxy = (f[x, y - 1] + f[x, y] + f[x, y + 1] for f in across)
    out = define("out", PLANE, sxx * syy - sxy * sxy - hl.f32(0.04) * (sxx + syy) * (sxx + syy))

    def sliding(stages: list[Any], lanes: int) -> None:
        in_strips(out, stages, 64, True, lanes)
        for stage in stages[1:]:
            stage.compute_with(stages[0], x)

    schedules: dict[str, Any] = {
        "sliding gradients": partial(sliding, [gx, gy]),
        "sliding products": partial(sliding, products),
        "gradients in strips": partial(in_strips, out, [gx, gy], 16, False),
    }
    return Algorithm(inputs, out, schedules)


def shallow() -> Algorithm:
    h, u, v = inputs = images(3, 2)
    dt, rdx, g, f, nu = map(hl.f64, (0.001, 0.8, 9.81, 0.1, 0.3))
    fu = define("fu", PLANE, (h[x - 1, y] + h[x, y]) * u[x, y] / 2)
    fv = define("fv", PLANE, (h[x, y - 1] + h[x, y]) * v[x, y] / 2)
    vort = define("vort", PLANE, rdx * (v[x, y] - v[x - 1, y] - u[x, y] + u[x, y - 1]))
    depth = h[x - 1, y - 1] + h[x, y - 1] + h[x - 1, y] + h[x, y]
    pv = define("pv", PLANE, 4 * (f + vort[x, y]) / depth)
    squares = sum(w * w for w in (u[x, y], u[x + 1, y], v[x, y], v[x, y + 1]))
    head = define("head", PLANE, g * h[x, y] + squares / 4)
    dvg = define("dvg", PLANE, rdx * (u[x + 1, y] - u[x, y] + v[x, y + 1] - v[x, y]))
    north = fv[x - 1, y] + fv[x, y] + fv[x - 1, y + 1] + fv[x, y + 1]
    east = fu[x, y - 1] + fu[x, y] + fu[x + 1, y - 1] + fu[x + 1, y]
    du = (pv[x, y] + pv[x, y + 1]) * north / 8 - rdx * (head[x, y] - head[x - 1, y])
    dv = -(pv[x, y] + pv[x + 1, y]) * east / 8 - rdx * (head[x, y] - head[x, y - 1])
    du += nu * rdx * (dvg[x, y] - dvg[x - 1, y] - vort[x, y + 1] + vort[x, y])
    dv += nu * rdx * (dvg[x, y] - dvg[x, y - 1] + vort[x + 1, y] - vort[x, y])
    dh = -rdx * (fu[x + 1, y] - fu[x, y] + fv[x, y + 1] - fv[x, y])
    out = define("out", PLANE, (h[x, y] + dt * dh, u[x, y] + dt * du, v[x, y] + dt * dv))
    schedules: dict[str, Any] = {
        "inlined": partial(in_strips, out, [], 32, True),
        "sliding pv": partial(in_strips, out, [pv], 32, True),
        "all in strips": partial(in_strips, out, [fu, fv, vort, pv, head, dvg], 4, False),
    }
    return Algorithm(inputs, out, schedules)


def wave() -> Algorithm:
    """One step."""
    previous, now, speed = inputs = images(3, 3, bits=32)
    lap = hl.f32(-205 / 24) * now[x, y, z]
    for r, weight in enumerate((8 / 5, -1 / 5, 8 / 315, -1 / 560), start=1):
        around = (now[x + d, y, z] + now[x, y + d, z] + now[x, y, z + d] for d in (-r, r))
        lap += hl.f32(weight) * sum(around)
    pull = hl.f32(0.04) * speed[x, y, z] * speed[x, y, z] * lap
    out = define("out", VOLUME, 2 * now[x, y, z] - previous[x, y, z] + pull)

    def planes(lanes: int) -> None:
        out.parallel(z).vectorize(x, lanes)

    def pencils(lanes: int) -> None:
        out.split(y, strip, y, 25).reorder(x, y, z, strip).parallel(strip).vectorize(x, lanes)

    return Algorithm(inputs, out, {"planes": planes, "blocks of rows": pencils})
