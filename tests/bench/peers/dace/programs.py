"""The workloads as DaCe programs. The arrays are in the order of the harness's fields."""

import dace
import numpy

T, K, J, I = (dace.symbol(name, positive=True) for name in ("T", "K", "J", "I"))  # noqa: E741
Plane, Volume = dace.float64[J, I], dace.float64[K, J, I]


@dace.program
def add_square(out: Plane, a: Plane, b: Plane):
    out[:] = a + b * b


@dace.program
def hdiff(out: Volume, a: Volume, coeff: Volume):
    for k in dace.map[0:K]:
        lap = numpy.empty((J, I), numpy.float64)
        for j, i in dace.map[1 : J - 1, 1 : I - 1]:
            lap[j, i] = 4.0 * a[k, j, i] - (
                a[k, j, i + 1] + a[k, j, i - 1] + a[k, j + 1, i] + a[k, j - 1, i]
            )
        for j, i in dace.map[2 : J - 2, 2 : I - 2]:
            with dace.tasklet:
                lc << lap[j, i]
                le << lap[j, i + 1]
                lw << lap[j, i - 1]
                ln << lap[j + 1, i]
                ls << lap[j - 1, i]
                ac << a[k, j, i]
                ae << a[k, j, i + 1]
                aw << a[k, j, i - 1]
                an << a[k, j + 1, i]
                as_ << a[k, j - 1, i]
                weight << coeff[k, j, i]
                result >> out[k, j, i]
                east = 0.0 if (le - lc) * (ae - ac) > 0 else le - lc
                west = 0.0 if (lc - lw) * (ac - aw) > 0 else lc - lw
                north = 0.0 if (ln - lc) * (an - ac) > 0 else ln - lc
                south = 0.0 if (lc - ls) * (ac - as_) > 0 else lc - ls
                result = ac - weight * (east - west + north - south)


@dace.program
def vadv(utens_stage: Volume, u_stage: Volume, wcon: Volume, u_pos: Volume, utens: Volume):
    for j in dace.map[0:J]:
        upper = numpy.empty((K, I), numpy.float64)
        rhs = numpy.empty((K, I), numpy.float64)
        for i in dace.map[0 : I - 1]:
            above = 0.125 * (wcon[1, j, i + 1] + wcon[1, j, i])
            source = 3.0 * u_pos[0, j, i] + utens[0, j, i] + utens_stage[0, j, i]
            pivot = 1.0 / (3.0 - above)
            upper[0, i] = above * pivot
            rhs[0, i] = (source - above * (u_stage[1, j, i] - u_stage[0, j, i])) * pivot
        for k in range(1, K - 1):
            for i in dace.map[0 : I - 1]:
                below = -0.125 * (wcon[k, j, i + 1] + wcon[k, j, i])
                above = 0.125 * (wcon[k + 1, j, i + 1] + wcon[k + 1, j, i])
                source = 3.0 * u_pos[k, j, i] + utens[k, j, i] + utens_stage[k, j, i]
                rise = above * (u_stage[k + 1, j, i] - u_stage[k, j, i])
                fall = below * (u_stage[k - 1, j, i] - u_stage[k, j, i] + rhs[k - 1, i])
                pivot = 1.0 / (3.0 - above - below * (1.0 + upper[k - 1, i]))
                upper[k, i] = above * pivot
                rhs[k, i] = (source - rise - fall) * pivot
        for i in dace.map[0 : I - 1]:
            below = -0.125 * (wcon[K - 1, j, i + 1] + wcon[K - 1, j, i])
            source = 3.0 * u_pos[K - 1, j, i] + utens[K - 1, j, i] + utens_stage[K - 1, j, i]
            fall = below * (u_stage[K - 2, j, i] - u_stage[K - 1, j, i] + rhs[K - 2, i])
            solution = (source - fall) / (3.0 - below * (1.0 + upper[K - 2, i]))
            rhs[K - 1, i] = solution
            utens_stage[K - 1, j, i] = 3.0 * (solution - u_pos[K - 1, j, i])
        for k in range(K - 2, -1, -1):
            for i in dace.map[0 : I - 1]:
                solution = rhs[k, i] - upper[k, i] * rhs[k + 1, i]
                rhs[k, i] = solution
                utens_stage[k, j, i] = 3.0 * (solution - u_pos[k, j, i])


@dace.program
def vdiff(temp: Volume, kappa: Volume, dz: Volume):
    for j in dace.map[0:J]:
        upper = numpy.empty((K, I), numpy.float64)
        gamma = numpy.empty((K, I), numpy.float64)
        for i in dace.map[0:I]:
            above = -0.6 * kappa[1, j, i] / (dz[0, j, i] + dz[1, j, i])
            pivot = 1.0 / (dz[0, j, i] - above)
            upper[0, i] = above
            gamma[0, i] = above * pivot
            temp[0, j, i] = dz[0, j, i] * temp[0, j, i] * pivot
        for k in range(1, K - 1):
            for i in dace.map[0:I]:
                below = upper[k - 1, i]
                above = -0.6 * kappa[k + 1, j, i] / (dz[k, j, i] + dz[k + 1, j, i])
                pivot = 1.0 / (dz[k, j, i] - above - below * (1.0 + gamma[k - 1, i]))
                upper[k, i] = above
                gamma[k, i] = above * pivot
                temp[k, j, i] = (dz[k, j, i] * temp[k, j, i] - below * temp[k - 1, j, i]) * pivot
        for i in dace.map[0:I]:
            below = upper[K - 2, i]
            source = dz[K - 1, j, i] * temp[K - 1, j, i] - below * temp[K - 2, j, i]
            temp[K - 1, j, i] = source / (dz[K - 1, j, i] - below * (1.0 + gamma[K - 2, i]))
        for k in range(K - 2, -1, -1):
            for i in dace.map[0:I]:
                temp[k, j, i] = temp[k, j, i] - gamma[k, i] * temp[k + 1, j, i]


@dace.program
def jacobi_sweep(a: Plane, b: Plane):
    for j, i in dace.map[1 : J - 1, 1 : I - 1]:
        b[j, i] = 0.2 * (a[j, i] + a[j, i - 1] + a[j, i + 1] + a[j - 1, i] + a[j + 1, i])


@dace.program
def jacobi(a: Plane, b: Plane):
    for _ in range(T):
        jacobi_sweep(a, b)
        jacobi_sweep(b, a)


@dace.program
def heat_step(a: Volume, b: Volume):
    for k, j, i in dace.map[1 : K - 1, 1 : J - 1, 1 : I - 1]:
        in_plane = a[k, j, i - 1] + a[k, j, i + 1] + a[k, j - 1, i] + a[k, j + 1, i]
        b[k, j, i] = a[k, j, i] + 0.1 * (
            in_plane + a[k - 1, j, i] + a[k + 1, j, i] - 6.0 * a[k, j, i]
        )


@dace.program
def heat(a: Volume, b: Volume):
    """Takes an even number of steps."""
    for _ in range(T // 2):
        heat_step(a, b)
        heat_step(b, a)


@dace.program
def shallow(h: Plane, u: Plane, v: Plane):
    fu, fv, vort = numpy.empty_like(h), numpy.empty_like(h), numpy.empty_like(h)
    pv, head, dvg = numpy.empty_like(h), numpy.empty_like(h), numpy.empty_like(h)
    for j, i in dace.map[0:J, 1:I]:
        fu[j, i] = 0.5 * (h[j, i - 1] + h[j, i]) * u[j, i]
    for j, i in dace.map[1:J, 0:I]:
        fv[j, i] = 0.5 * (h[j - 1, i] + h[j, i]) * v[j, i]
    for j, i in dace.map[1:J, 1:I]:
        curl = 0.8 * (v[j, i] - v[j, i - 1] - u[j, i] + u[j - 1, i])
        vort[j, i] = curl
        pv[j, i] = 4.0 * (0.1 + curl) / (h[j - 1, i - 1] + h[j - 1, i] + h[j, i - 1] + h[j, i])
    for j, i in dace.map[0 : J - 1, 0 : I - 1]:
        squares = u[j, i] ** 2 + u[j, i + 1] ** 2 + v[j, i] ** 2 + v[j + 1, i] ** 2
        head[j, i] = 9.81 * h[j, i] + 0.25 * squares
        dvg[j, i] = 0.8 * (u[j, i + 1] - u[j, i] + v[j + 1, i] - v[j, i])
    for j, i in dace.map[1 : J - 1, 1 : I - 1]:
        north = fv[j, i - 1] + fv[j, i] + fv[j + 1, i - 1] + fv[j + 1, i]
        east = fu[j - 1, i] + fu[j, i] + fu[j - 1, i + 1] + fu[j, i + 1]
        du = 0.125 * (pv[j, i] + pv[j + 1, i]) * north - 0.8 * (head[j, i] - head[j, i - 1])
        dv = -0.125 * (pv[j, i] + pv[j, i + 1]) * east - 0.8 * (head[j, i] - head[j - 1, i])
        drag_u = 0.24 * (dvg[j, i] - dvg[j, i - 1] - vort[j + 1, i] + vort[j, i])
        drag_v = 0.24 * (dvg[j, i] - dvg[j - 1, i] + vort[j, i + 1] - vort[j, i])
        h[j, i] = h[j, i] - 0.0008 * (fu[j, i + 1] - fu[j, i] + fv[j + 1, i] - fv[j, i])
        u[j, i] = u[j, i] + 0.001 * (du + drag_u)
        v[j, i] = v[j, i] + 0.001 * (dv + drag_v)


@dace.program
def fdtd(ex: Plane, ey: Plane, hz: Plane, signal: dace.float64[T]):
    for t in range(T):
        ex[0, :-1] = signal[t]
        ex[J - 1, :-1] = 0.0
        ey[:-1, 0] = 0.0
        ey[:-1, I - 1] = 0.0
        for j, i in dace.map[1 : J - 1, 0 : I - 1]:
            ex[j, i] = ex[j, i] + 0.5 * (hz[j, i] - hz[j - 1, i])
        for j, i in dace.map[0 : J - 1, 1 : I - 1]:
            ey[j, i] = ey[j, i] - 0.5 * (hz[j, i] - hz[j, i - 1])
        for j, i in dace.map[0 : J - 1, 0 : I - 1]:
            hz[j, i] = hz[j, i] + 0.7 * (ex[j + 1, i] - ex[j, i] - ey[j, i + 1] + ey[j, i])


@dace.program
def sor(p: Plane, rhs: Plane):
    for _ in range(T):
        for j in range(1, J - 1):
            for i in range(1, I - 1):
                around = p[j - 1, i] + p[j + 1, i] + p[j, i + 1] - 0.01 * rhs[j, i]
                p[j, i] = (0.375 * around - 0.5 * p[j, i]) + 0.375 * p[j, i - 1]
