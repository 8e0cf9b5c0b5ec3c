"""Index spaces, and the bookkeeping that keeps every generated access in bounds.

Each index in scope has a margin: the number of points that surely lie below and above it. A field
has one too: the points at its edges that hold nothing of use. An offset is allowed when it leaves
the index outside the field's margin.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Margin(NamedTuple):
    low: int = 0
    high: int = 0


Margins = Mapping[str, Margin]


def plus(symbol: str, constant: int) -> str:
    if not symbol:
        return str(constant)
    return f"{symbol} {'-' if constant < 0 else '+'} {abs(constant)}" if constant else symbol


@dataclass(frozen=True)
class Index:
    """`symbol + constant`: a counter, or a fixed place such as `nk - 1`."""

    symbol: str
    margin: Margin
    constant: int = 0

    def shifted(self, offset: int) -> str:
        return plus(self.symbol, self.constant + offset)


@dataclass
class Field:
    name: str
    element: str
    axes: str
    margins: Margins = field(default_factory=dict)
    undefined_margins: bool = False  # to read them is undefined, and not just unusual
    is_lambda: bool = False
    is_object: bool = False
    member: str = ""  # follows the subscripts, in an array of structs

    def margin(self, axis: str) -> Margin:
        return self.margins.get(axis, Margin())


@dataclass(frozen=True)
class Scope:
    indices: Mapping[str, Index] = field(default_factory=dict)
    has_centre: bool = False  # `c` holds the flat position of the indices
    scalars: tuple[str, ...] = ()

    @staticmethod
    def over(margins: Margins) -> "Scope":
        return Scope({axis: Index(axis, margin) for axis, margin in margins.items()})

    def at(self, axis: str, index: Index) -> "Scope":
        return replace(self, indices={**self.indices, axis: index})

    def with_margin(self, axis: str, margin: Margin) -> "Scope":
        return self.at(axis, replace(self.indices[axis], margin=margin))

    def with_scalar(self, name: str) -> "Scope":
        return replace(self, scalars=(*self.scalars, name))

    def offsets(self, axis: str, avoiding: Margin) -> range:
        margin = self.indices[axis].margin
        return range(avoiding.low - margin.low, margin.high - avoiding.high + 1)

    def reaches(self, target: Field) -> bool:
        return all(
            axis in self.indices and self.offsets(axis, target.margin(axis)) for axis in target.axes
        )
