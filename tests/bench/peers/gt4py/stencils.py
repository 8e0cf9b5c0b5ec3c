"""The workloads in GTScript. Results come first, as among the harness's fields."""

from gt4py.cartesian.gtscript import BACKWARD, FORWARD, PARALLEL, Field, computation, interval
from numpy import float64

Real = Field[float64]


def add_square(out: Real, a: Real, b: Real):
    with computation(PARALLEL), interval(...):
        out = a + b * b


def jacobi(out: Real, a: Real):
    with computation(PARALLEL), interval(...):
        out = 0.2 * (a + a[-1, 0, 0] + a[1, 0, 0] + a[0, -1, 0] + a[0, 1, 0])


def heat(out: Real, a: Real):
    with computation(PARALLEL), interval(...):
        out = a + 0.1 * (
            a[-1, 0, 0] + a[1, 0, 0] + a[0, -1, 0] + a[0, 1, 0] + a[0, 0, -1] + a[0, 0, 1] - 6.0 * a
        )


def hdiff(out: Real, a: Real, coeff: Real):
    with computation(PARALLEL), interval(...):
        lap = 4.0 * a - (a[1, 0, 0] + a[-1, 0, 0] + a[0, 1, 0] + a[0, -1, 0])
        along_i = lap[1, 0, 0] - lap
        flx = 0.0 if along_i * (a[1, 0, 0] - a) > 0.0 else along_i
        along_j = lap[0, 1, 0] - lap
        fly = 0.0 if along_j * (a[0, 1, 0] - a) > 0.0 else along_j
        out = a - coeff * (flx - flx[-1, 0, 0] + fly - fly[0, -1, 0])


def vadv(utens_stage: Real, u_stage: Real, wcon: Real, u_pos: Real, utens: Real):
    with computation(FORWARD):
        with interval(0, 1):
            above = 0.125 * (wcon[1, 0, 1] + wcon[0, 0, 1])
            source = 3.0 * u_pos + utens + utens_stage - above * (u_stage[0, 0, 1] - u_stage)
            pivot = 1.0 / (3.0 - above)
            upper = above * pivot
            rhs = source * pivot
        with interval(1, -1):
            below = -0.125 * (wcon[1, 0, 0] + wcon)
            above = 0.125 * (wcon[1, 0, 1] + wcon[0, 0, 1])
            source = 3.0 * u_pos + utens + utens_stage - above * (u_stage[0, 0, 1] - u_stage)
            pivot = 1.0 / (3.0 - above - below * (1.0 + upper[0, 0, -1]))
            upper = above * pivot
            rhs = (source - below * (u_stage[0, 0, -1] - u_stage + rhs[0, 0, -1])) * pivot
        with interval(-1, None):
            below = -0.125 * (wcon[1, 0, 0] + wcon)
            source = 3.0 * u_pos + utens + utens_stage
            pivot = 1.0 / (3.0 - below * (1.0 + upper[0, 0, -1]))
            rhs = (source - below * (u_stage[0, 0, -1] - u_stage + rhs[0, 0, -1])) * pivot
    with computation(BACKWARD):
        with interval(-1, None):
            utens_stage = 3.0 * (rhs - u_pos)
        with interval(0, -1):
            rhs = rhs - upper * rhs[0, 0, 1]
            utens_stage = 3.0 * (rhs - u_pos)


def vdiff(temp: Real, kappa: Real, dz: Real):
    with computation(FORWARD):
        with interval(0, 1):
            upper = -0.6 * kappa[0, 0, 1] / (dz + dz[0, 0, 1])
            pivot = 1.0 / (dz - upper)
            gamma = upper * pivot
            temp = dz * temp * pivot
        with interval(1, -1):
            upper = -0.6 * kappa[0, 0, 1] / (dz + dz[0, 0, 1])
            pivot = 1.0 / (dz - upper - upper[0, 0, -1] * (1.0 + gamma[0, 0, -1]))
            gamma = upper * pivot
            temp = (dz * temp - upper[0, 0, -1] * temp[0, 0, -1]) * pivot
        with interval(-1, None):
            pivot = 1.0 / (dz - upper[0, 0, -1] * (1.0 + gamma[0, 0, -1]))
            temp = (dz * temp - upper[0, 0, -1] * temp[0, 0, -1]) * pivot
    with computation(BACKWARD), interval(0, -1):
        temp = temp - gamma * temp[0, 0, 1]
