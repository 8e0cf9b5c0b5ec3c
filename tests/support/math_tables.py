"""Prints share/include/stencil/math_tables.h, from logarithms and powers to 60 digits."""

import struct
from decimal import Decimal, getcontext

getcontext().prec = 60
ROWS = 128
LN2 = Decimal(2).ln()
# The bits of the least fraction. They put 1 in the middle of a row, where ln c is 0.
LEAST_FRACTION = 0x3FE6B00000000000


def from_bits(bits: int) -> Decimal:
    return Decimal(struct.unpack("<d", struct.pack("<Q", bits))[0])


def in_two(value: Decimal) -> tuple[float, float]:
    """A multiple of 2^-42, so that k ln 2 - ln c is exact, and the rest."""
    high = round(value * 2**42) / 2**42
    return high, float(value - Decimal(high))


def power_row(row: int) -> tuple[float, ...]:
    exponent = LN2 * row / ROWS
    power = float(exponent.exp())
    return power, float(exponent - Decimal(power).ln())


def logarithm_row(row: int) -> tuple[float, ...]:
    low, high = (from_bits(LEAST_FRACTION + (end << 45)) for end in (row, row + 1))
    scale = 128 if high <= 1 else 256
    c = Decimal(1) if low < 1 < high else Decimal(round(2 * scale / (low + high))) / scale
    reach = max(abs(low * c - 1), abs(high * c - 1))
    assert reach < Decimal(1) / 128, "c z - 1 must be exact"
    assert c == 1 or reach <= abs(c.ln()), "its sum with the logarithm must split exactly"
    return (float(c), *in_two(-c.ln()))


def table(name: str, rows: list[tuple[float, ...]]) -> str:
    lines = "".join("    " + " ".join(f"{number!r}," for number in row) + "\n" for row in rows)
    return f"static const double {name}[] __attribute__((__unused__)) = {{\n{lines}}};"


def header() -> str:
    short, short_rest = in_two(LN2)
    return f"""\
// Part of lane_math.h. It is printed by tests/support/math_tables.py.
#ifndef STENCIL_MATH_TABLES_H
#define STENCIL_MATH_TABLES_H
#pragma GCC system_header

#define STENCIL_LN2_ {float(LN2)!r}
#define STENCIL_LN2_REST_ {float(LN2 - Decimal(float(LN2)))!r}
#define STENCIL_SHORT_LN2_ {short!r}
#define STENCIL_SHORT_LN2_REST_ {short_rest!r}
#define STENCIL_LEAST_FRACTION_ {LEAST_FRACTION:#x}UL

// clang-format off
// 2^(n / 128), and the logarithm of what its rounding has lost.
{table("stencil_powers_of_two", [power_row(row) for row in range(ROWS)])}

// c, and -ln c in two parts.
{table("stencil_logarithms", [logarithm_row(row) for row in range(ROWS)])}
// clang-format on

#endif
"""


if __name__ == "__main__":
    print(header(), end="")
