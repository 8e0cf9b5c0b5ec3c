"""The habits of a kernel's imagined author: language, types, and how subscripts are spelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from fuzz.space import Field, Scope, plus
from fuzz.spelling import Spelling


def pick(random: Random, **weights: float) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


@dataclass(frozen=True)
class Style:
    cxx: bool
    axes: str  # outermost first
    real: str
    size_type: str
    counter_type: str
    subscripts: str  # inline, macro, centre or vla
    padded: bool
    shared_counters: bool  # declared once, at the top of the function
    least_size: int  # the kernel returns early if any size is smaller
    spelling: Spelling

    @staticmethod
    def choose(random: Random, cxx: bool, spelling: Spelling) -> "Style":
        size_type = pick(random, int=12, long=2, size_t=2, unsigned=1)
        axes = pick(random, i=1, ji=4, kji=5)
        return Style(
            cxx=cxx,
            axes=axes,
            real=pick(random, double=4, float=1),
            size_type=size_type,
            counter_type="long" if size_type == "int" and random.random() < 0.1 else size_type,
            subscripts=pick(random, inline=1, macro=2, centre=2, vla=0 if cxx else 5),
            padded=len(axes) > 1 and random.random() < 0.25,
            shared_counters=random.random() < (0.1 if cxx else 0.4),
            least_size=random.choice([0, 0, 0, 1, 1, 2, 3]),
            spelling=spelling,
        )

    @property
    def unsigned(self) -> bool:
        return self.counter_type in ("size_t", "unsigned")

    def function(self, name: str) -> str:
        return f"std::{name}" if self.cxx else name

    def lengths(self, axes: str) -> list[str]:
        padded = self.padded and axes == self.axes
        return ["ld" if padded and axis == "i" else f"n{axis}" for axis in axes]

    def flat(self, axes: str, indices: list[str]) -> str:
        position = indices[0]
        for length, index in zip(self.lengths(axes)[1:], indices[1:], strict=True):
            outer = f"({position})" if " " in position else position
            position = f"{outer} * {length} + {index}"
        return position

    @property
    def macro(self) -> str:
        position = self.flat(self.axes, [f"({axis})" for axis in self.axes])
        return f"#define AT({', '.join(self.axes)}) ({position})"

    def access(self, target: Field, scope: Scope, offsets: Mapping[str, int] | None = None) -> str:
        return self._item(target, scope, offsets or {}) + target.member

    def _item(self, target: Field, scope: Scope, offsets: Mapping[str, int]) -> str:
        shifts = [offsets.get(axis, 0) for axis in target.axes]
        indices = [scope.indices[a].shifted(n) for a, n in zip(target.axes, shifts, strict=True)]
        if target.is_lambda or target.is_object:
            return f"{target.name}({', '.join(indices)})"
        if self.subscripts == "vla":
            return target.name + "".join(f"[{index}]" for index in indices)
        if target.axes == self.axes and self.subscripts == "macro":
            return f"{target.name}[AT({', '.join(indices)})]"
        if target.axes == self.axes and scope.has_centre:
            return f"{target.name}[{self._from_centre(shifts)}]"
        return f"{target.name}[{self.flat(target.axes, indices)}]"

    def _from_centre(self, shifts: list[int]) -> str:
        position = "c"
        for n, shift in enumerate(shifts[:-1]):
            if shift:
                factor = [str(abs(shift))] if abs(shift) > 1 else []
                stride = " * ".join(factor + self.lengths(self.axes)[n + 1 :])
                position += f" {'-' if shift < 0 else '+'} {stride}"
        return plus(position, shifts[-1])
