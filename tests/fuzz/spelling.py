"""How an author who likes classes, macros and helpers would write the same kernel."""

from dataclasses import dataclass
from random import Random

from fuzz.tree import Expr, binary

# In spellings.h.
FIELD_CLASSES = ("Private", "Owning", "Inherited", "Asserting")
# The output has locals and helpers of these names.
OUR_NAMES = ("entry", "call", "stencil_min", "stencil_enter", "stencil_view_out1", "scalars")
MODES = 8  # four ways to round, each with and without flushing to zero


@dataclass(frozen=True)
class Spelling:
    field_class: str = ""
    literals: str = "plain"  # plain, macro or suffix
    products: str = "plain"  # plain, macro or helper
    pairs: bool = False  # a helper returns two values
    capture: bool = False  # a lambda holds a copy of `alpha`, which then changes
    alpha: str = "alpha"
    mode: int = 0

    @staticmethod
    def choose(random: Random, cxx: bool) -> "Spelling":
        return Spelling(
            field_class=random.choice(FIELD_CLASSES) if cxx and random.random() < 0.8 else "",
            literals=random.choice(["plain", "macro", "suffix" if cxx else "macro"]),
            products=random.choice(["plain", "macro", "helper"]),
            pairs=cxx and random.random() < 0.5,
            capture=cxx and random.random() < 0.5,
            alpha=random.choice(OUR_NAMES),
            mode=random.randrange(MODES),
        )

    def literal(self, value: float, single: bool) -> Expr:
        # Whether a product with 1 flushes a subnormal depends on how the source is optimised.
        value = 0.99 if round(value, 2) == 1 else value
        text = f"{value:.2f}{'f' if single else ''}"
        if self.literals == "suffix" and not single:
            return Expr(f"{round(100 * value)}_percent")
        return Expr(f"WEIGHT({text})" if self.literals == "macro" else text)

    def product(self, weight: Expr, value: Expr) -> Expr:
        if self.products == "plain":
            return binary(weight, "*", value)
        return Expr(
            f"{'SCALED' if self.products == 'macro' else 'scaled'}($0, $1)", (weight, value)
        )
