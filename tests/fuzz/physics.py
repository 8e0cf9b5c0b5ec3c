"""Statements for one point that only lanes can vectorise: masks, iterations, calls and blocks."""

from collections.abc import Callable
from random import Random

from fuzz.tree import Expr, Stmt

# In these, # is a value between 0 and about 2, and $0 is another. @ starts a name of their own.
STEPS = [
    "# = 0.8 * exp(-#) + 0.2 * $0;",
    "# = log(1 + fabs(#)) + 0.1 * $0;",
    "# = pow(fabs(#) + 0.1, 1.4) / (1 + $0 * $0);",
    # The square is exact, since a product and the library may round any other differently.
    "# = pow(fabs(#), 0.5 + 0.1 * $0) + 0.1 * pow((double)(float)#, 2);",
    "# = expf(-(float)#) + 0.1f * logf(1.5f + fabsf((float)$0));",
    "if (# > 0.55) # = exp(-#); else if ($0 > 0.5) # = 0.5 * (# + sqrt(fabs($0)));",
    "# = # > 0.6 ? log(0.5 + fabs($0)) + 1 : fmax(#, 0.1 + fabs(sin($0)));",
    "# = # < 0.5 && $0 > 0.4 ? 1 - # : # > 0.7 || exp(#) < 1.5 ? 0.5 * # : #;",
    "for (int @n = 0; # > 0.3 && @n < 5; ++@n) # = 0.6 * # * exp(-0.2 * $0);",
    "{ int @n = 0; do { # = 0.5 * (# + $0 / (1 + # * #));"
    " } while (fabs(# - 0.6) > 0.1 && ++@n < 4); }",
    "for (int @n = 0; @n < 6; ++@n) { if (# < 0.4) break; if (@n == 2) continue; # *= 0.9 * $0; }",
    "{ const int @c = # > 0.5 ? 3 : # > 0.3; for (int @n = 0; @n < @c; ++@n) # = exp(-# * $0); }",
    "{ const int @c = (# > 0.5) + (# > 0.7); for (int @n = @c; @n < 3;"
    " ++@n) # = exp(-0.1 * @n * #); }",
    "{ double @w[3] = {#, $0, 0.5}; @w[# > 0.6 ? 2 : 0] = exp(-#);"
    " # = 0.5 * (@w[0] + @w[1 + (# > 0.4)]); }",
    "{ double @w[4]; for (int @n = 0; @n < 4; ++@n) @w[@n] = exp(-0.3 * @n * #);"
    " for (int @n = 1; @n < 4; ++@n) if (@w[@n] > 0.6) @w[@n] -= 0.3 * @w[@n - 1];"
    " # = 0.3 * (@w[1] + @w[2] * $0 + @w[3]); }",
    "{ const int @c = (# > 0.4) + (# > 0.6) + (# > 0.8); double @w[4]; @w[0] = #;"
    " for (int @n = 1; @n <= @c; ++@n) @w[@n] = exp(-@w[@n - 1] * $0);"
    " for (int @n = @c; @n > 0; --@n) # = 0.5 * (# + @w[@n] * @w[@n - 1]); }",
    "{ const int @c = (int)(10 * fmin(fabs(#), 2.0));"
    " # = 0.05 * (@c / (1 + @c % 3) + (@c >> 1)); }",
]


def physics(random: Random, value: str, term: Callable[[], Expr]) -> tuple[Stmt, ...]:
    """A few statements that change the variable `value`."""
    chosen = random.choices(STEPS, k=random.randint(1, 4))
    return tuple(
        Stmt(step.replace("#", value).replace("@", f"{value}_").replace("$0", "($0)"), (term(),))
        for step in chosen
    )
