"""Generates loops and boundary guards in their usual spellings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from fuzz.space import Index, Margin, Scope, plus
from fuzz.style import Style, pick
from fuzz.tree import Block, Stmt

Body = Callable[[Scope], Block]


@dataclass(frozen=True)
class Range:
    axis: str
    margin: Margin
    step: int = 1


@dataclass(frozen=True)
class Guard:
    inside: str
    outside: str  # the opposite condition
    scope: Scope  # with the wider margin that holds inside


class Loops:
    def __init__(self, random: Random, style: Style) -> None:
        self.random, self.style = random, style

    def nest(self, scope: Scope, ranges: Sequence[Range], body: Body) -> Block:
        if not ranges:
            return body(scope)
        may_tile = not self.style.unsigned and not self.style.shared_counters
        if may_tile and all(loop.step == 1 for loop in ranges) and self.random.random() < 0.04:
            return self._in_tiles(scope, ranges, body)
        first, *rest = ranges
        scope = scope.at(first.axis, Index(first.axis, first.margin))
        inner = self.nest(scope, rest, body) if rest else self._innermost(scope, body)
        return (self._upward(first, inner) if first.step > 0 else self._downward(first, inner),)

    def at_edge(self, scope: Scope, axis: str, high: bool, depth: int, body: Body) -> Block:
        """Fixes an axis at its first or last point, with `depth` more points beside that."""
        index = Index(f"n{axis}", Margin(depth, 0), -1) if high else Index("", Margin(0, depth))
        return self.if_longer(axis, depth, body(scope.at(axis, index)))

    def guard(self, scope: Scope, axis: str, high: bool) -> Guard:
        """A condition under which there is one more point on one side of a counter."""
        below, above = scope.indices[axis].margin
        size = f"n{axis}"
        if not high:
            spellings = [
                (f"{axis} > {below}", f"{axis} == {below}"),
                (f"{axis} >= {below + 1}", f"{axis} < {below + 1}"),
                (f"{axis} != {below}", f"{axis} <= {below}"),
            ]
            margin = Margin(below + 1, above)
        else:
            last = plus(size, -above - 1)
            spellings = [
                (f"{axis} < {last}", f"{axis} == {last}"),
                (f"{plus(axis, above + 1)} < {size}", f"{plus(axis, above + 1)} >= {size}"),
            ]
            margin = Margin(below, above + 1)
        return Guard(*self.random.choice(spellings), scope.with_margin(axis, margin))

    def any_guard(self, scope: Scope) -> Guard:
        counters = [axis for axis, index in scope.indices.items() if index.symbol == axis]
        return self.guard(scope, self.random.choice(counters), self.random.random() < 0.5)

    def _in_tiles(self, scope: Scope, ranges: Sequence[Range], body: Body) -> Block:
        """The nest, cut by hand into tiles that are counted by their origins or their numbers."""
        tiles, points, names = [], [], []
        for loop in ranges:
            axis, (low, high) = loop.axis, loop.margin
            scope = scope.at(axis, Index(axis, loop.margin))
            end, size = plus(f"n{axis}", -high), self.random.choice((2, 3, 8))
            tile, point = f"{axis}_tile", f"{axis}_point"
            if self.random.random() < 0.5:
                last = f"({tile} + {size} < {end} ? {tile} + {size} : {end})"
                tiles.append(self._header(tile, low, f"{tile} < {end}", f"{tile} += {size}"))
                points.append(self._header(axis, tile, f"{axis} < {last}", f"++{axis}"))
                continue
            left = f"{end} - {low} - {size} * {tile}"
            count = f"({end} - {low} + {size - 1}) / {size}"
            tiles.append(self._header(tile, 0, f"{tile} < {count}", f"++{tile}"))
            length = f"({left} < {size} ? {left} : {size})"
            points.append(self._header(point, 0, f"{point} < {length}", f"++{point}"))
            value = f"{size} * {tile} + {point} + {low}"
            names.append(Stmt(f"const {self.style.counter_type} {axis} = {value};", declares=axis))
        block = (*names, *self._innermost(scope, body))
        for header in reversed(tiles + points):
            block = (Stmt(header, body=block),)
        return block

    def _innermost(self, scope: Scope, body: Body) -> Block:
        style = self.style
        if style.subscripts != "centre" or len(scope.indices) < len(style.axes):
            return body(scope)
        position = style.flat(style.axes, [scope.indices[axis].shifted(0) for axis in style.axes])
        centre = Stmt(f"const {style.counter_type} c = {position};", declares="c")
        return (centre, *body(replace(scope, has_centre=True)))

    def if_longer(self, axis: str, length: int, body: Block) -> Block:
        if self.style.least_size > length:
            return body
        return (Stmt(f"if (n{axis} > {length})", body=body),)

    def _header(self, axis: str, start: object, condition: str, advance: str) -> str:
        declared = "" if self.style.shared_counters else f"{self.style.counter_type} "
        return f"for ({declared}{axis} = {start}; {condition}; {advance})"

    def _upward(self, loop: Range, body: Block) -> Stmt:
        style, axis, (low, high) = self.style, loop.axis, loop.margin
        size = f"n{axis}"
        spelling = pick(
            self.random,
            less=6 * (not style.unsigned or style.least_size >= high),
            at_most=1 * (not style.unsigned or style.least_size > high),
            added=1,
            unequal=1 * (loop.step == 1 and style.least_size >= low + high),
        )
        condition = {
            "less": f"{axis} < {plus(size, -high)}",
            "at_most": f"{axis} <= {plus(size, -high - 1)}",
            "added": f"{plus(axis, high)} < {size}",
            "unequal": f"{axis} != {plus(size, -high)}",
        }[spelling]
        advance = self.random.choice([f"++{axis}", f"{axis}++"])
        if loop.step != 1:
            advance = f"{axis} += {loop.step}"
        return Stmt(self._header(axis, low, condition, advance), body=body)

    def _downward(self, loop: Range, body: Block) -> Stmt:
        axis, (low, high) = loop.axis, loop.margin
        if self.style.unsigned or (loop.step == -1 and self.random.random() < 0.15):
            header = self._header(axis, plus(f"n{axis}", -high), f"{axis}-- > {low}", "")
            counted = (Stmt(header, body=body),)
            wraps = self.style.unsigned and high > 0
            return (self.if_longer(axis, high - 1, counted) if wraps else counted)[0]
        condition = self.random.choice([f"{axis} >= {low}", f"{axis} > {low - 1}"])
        advance = f"--{axis}" if loop.step == -1 else f"{axis} -= {-loop.step}"
        return Stmt(self._header(axis, plus(f"n{axis}", -high - 1), condition, advance), body=body)
