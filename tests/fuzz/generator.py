"""Generates kernels from the patterns that an optimiser fuses, inlines, interchanges and tiles."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from random import Random

from fuzz.formulas import Formulas
from fuzz.kernel import Alias, Kernel
from fuzz.loops import Body, Loops, Range
from fuzz.physics import physics
from fuzz.space import Field, Index, Margin, Margins, Scope
from fuzz.spelling import Spelling
from fuzz.style import Style, pick
from fuzz.symbols import SHARED_SCALAR, Symbols
from fuzz.tree import PRODUCT, Block, Expr, Stmt, assign, binary, declare

BATCH_SIZE = 12  # kernels in a file, as starting a compiler costs more than a kernel does


class Generator:
    def __init__(self, random: Random, cxx: bool, spelling: Spelling) -> None:
        self.random = random
        self.style = Style.choose(random, cxx, spelling)
        self.axes = self.style.axes
        self.symbols = Symbols(random, self.style)
        self.loops = Loops(random, self.style)
        self.formulas = Formulas(random, self.style, self.symbols, self.loops)
        # Nests fuse most readily when they share a loop order and leave some axis without offsets.
        self.order = self._shuffled(self.axes) if self._chance(0.2) else self.axes
        self.stencil_axes = [axis for axis in self.axes if self._chance(0.7)] or [self.axes[-1]]

    def kernel(self, name: str, aliased: bool) -> Kernel:
        count = self.random.choice([1, 1, 1, 2, 2, 3])
        body = tuple(stmt for _ in range(count) for stmt in self._pattern())
        returns = SHARED_SCALAR if self._chance(0.2) else None
        prologue = tuple(self.symbols.prologue)
        if least := self.style.least_size:
            condition = " || ".join(f"n{axis} < {least}" for axis in self.axes)
            prologue = (Stmt(f"if ({condition}) return{' 0' if returns else ''};"), *prologue)
        return Kernel(
            name=name,
            suffix=".cpp" if self.style.cxx else ".c",
            rank=len(self.axes),
            parameters=tuple(self.symbols.parameters),
            macro=self.style.macro,
            prologue=prologue,
            body=body,
            returns=returns,
            scop=self._chance(0.15),
            alias=self._alias() if aliased else None,
            spelling=self.style.spelling,
        )

    def _pattern(self) -> Block:
        patterns: dict[Callable[[], Block], float] = {
            self._chain: 10,
            self._level_sweeps: 3,
            self._column_sweeps: 3,
            self._time_loop: 6,
            self._window: 1,
            self._column_sums: 1,
            self._in_place: 2,
            self._two_outputs: 1.5,
            self._edges: 1,
            self._counts: 0.5,
            self._running_scalar: 1.2,
            self._pivots: 0.7,
            self._repeated_terms: 1,
            self._fluxes: 3,
            self._upwind: 2,
            self._physics: 3,
            self._reused_work: 2,
        }
        return self.random.choices(list(patterns), list(patterns.values()))[0]()

    def _alias(self) -> Alias | None:
        pairs = [
            (written.name, other.name)
            for written in self.symbols.outputs
            for other in self.symbols.inputs + self.symbols.outputs
            if other is not written
            and (other.element, other.axes) == (written.element, written.axes)
        ]
        if not pairs:
            return None
        name, base = self.random.sample(self.random.choice(pairs), 2)
        return Alias(name, base, self.random.choice([0, 0, 1, 2, 7, 25]))

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _shuffled(self, axes: str) -> str:
        return "".join(self.random.sample(axes, len(axes)))

    def _margins(self, sources: Sequence[Field] = ()) -> dict[str, Margin]:
        """Margins that keep clear of the sources', with lopsided room for offsets."""

        def room(axis: str) -> int:
            return self.random.choice([0, 0, 0, 1, 1, 1, 1, 2]) if axis in self.stencil_axes else 0

        return {
            axis: Margin(
                max((each.margin(axis).low for each in sources), default=0) + room(axis),
                max((each.margin(axis).high for each in sources), default=0) + room(axis),
            )
            for axis in self.axes
        }

    def _nest(
        self, margins: Margins, body: Body, scope: Scope | None = None, dense: bool = False
    ) -> Block:
        """Loops over the axes of `margins` that the scope lacks; over every point if `dense`."""
        scope = scope or Scope()
        order = self._shuffled(self.axes) if self._chance(0.1) else self.order
        steps, weights = [1, -1, 2, 3, -2], [60, 4, *([0, 0, 0] if dense else [2, 1, 0.5])]
        ranges = [
            Range(axis, margins[axis], self.random.choices(steps, weights)[0])
            for axis in order
            if axis in margins and axis not in scope.indices
        ]
        return self.loops.nest(scope, ranges, body)

    def _stage(self, target: Field, sources: Sequence[Field]) -> Block:
        margins = self._margins(sources)
        if self._chance(0.05) and not any(each.undefined_margins for each in sources):
            # The consumer's domain is wider than its producers have covered.
            margins, sources = self._margins(), [replace(each, margins={}) for each in sources]
        side = self.symbols.output() if self._chance(0.25) else None

        def body(scope: Scope) -> Block:
            own = self.formulas.store(target, scope, sources)
            if side is None or side is target:
                return own
            # The nest has a second result, often made from its first.
            is_first = self._chance(0.3)
            terms = [] if is_first else [self.formulas.read_at(target, scope)]
            second = assign(self.style.access(side, scope), self.formulas.mean(scope, (), *terms))
            return (second, *own) if is_first else (*own, second)

        nest = self._nest(margins, body, dense=target.undefined_margins)
        if target not in self.symbols.outputs:
            target.margins = margins
        return nest

    def _lambda(self, sources: Sequence[Field]) -> Field:
        margins, name = self._margins(sources), self.symbols.name("derived")
        scope = Scope.over(margins)
        value = self.formulas.mean(scope, sources or [self.symbols.input()])
        body: Block = (Stmt("return $0;", (value,)),)
        if self._chance(0.3):
            limited = self.formulas.mean(scope.with_scalar("value"), (), Expr("value"))
            body = (declare("const auto", "value", value), Stmt("return $0;", (limited,)))
        indices = ", ".join(f"{self.style.counter_type} {axis}" for axis in self.axes)
        head = f"auto {name} = [&]({indices})"
        self.symbols.prologue.append(Stmt(head, body=body, declares=name, closing="};"))
        return Field(name, "", self.axes, margins, undefined_margins=True, is_lambda=True)

    def _chain(self, first: Sequence[Field] = (), last: Field | None = None) -> Block:
        """Producers and consumers, as in horizontal diffusion."""
        if last is None and self._chance(0.15):
            # The last stage overwrites what the first has read, so recomputing would be wrong.
            last = self.symbols.output()
            first = [last]
        lambdas = self.random.choice([0, 0, 0.5, 1]) if self.style.cxx else 0
        nests: Block = ()
        produced, unread = list(first), list(first)
        for _ in range(self.random.choice([1, 1, 2, 2, 3, 4])):
            sources = self.random.sample(produced, min(len(produced), self.random.randint(1, 2)))
            if self._chance(lambdas):
                target = self._lambda(sources)
            else:
                target = self.symbols.temporary(self.axes, may_be_undefined=True)
                nests += self._stage(target, sources)
            produced.append(target)
            unread = [each for each in unread if each not in sources] + [target]
        return nests + self._stage(last or self.symbols.output(), unread)

    def _in_place(self) -> Block:
        """An update from the same point, or from neighbours as in Gauss-Seidel."""
        target, neighbours = self.symbols.output(), self._chance(0.5)

        def body(scope: Scope) -> Block:
            sources = [target] if neighbours else []
            return self.formulas.store(target, scope, sources, self.formulas.read_at(target, scope))

        return self._nest(self._margins(), body)

    def _two_outputs(self) -> Block:
        first, second = self.symbols.output(), self.symbols.output()

        def body(scope: Scope) -> Block:
            head = self.formulas.store(first, scope, [])
            return head + self.formulas.store(second, scope, [first])

        return self._nest(self._margins(), body)

    def _edges(self, target: Field | None = None) -> Block:
        """A boundary condition on one or both ends of an axis."""
        if len(self.axes) == 1:
            # A kernel needs some loop, and the ends of a line have none.
            return self._in_place()
        field, axis = target or self.symbols.output(), self.random.choice(self.axes)
        margins = dict.fromkeys(self.axes, Margin())

        def face(scope: Scope) -> Block:
            return self._nest(margins, lambda at: self.formulas.store(field, at, [field]), scope)

        ends = self.random.choice([[False], [True], [False, True]])
        return tuple(s for high in ends for s in self.loops.at_edge(Scope(), axis, high, 1, face))

    def _ghost_cells(self, field: Field) -> Block:
        """Fills one or both ends of some axes from the opposite ends."""
        margins = dict.fromkeys(self.axes, Margin())

        def fill(axis: str, high: bool) -> Block:
            far = Index("", Margin(), 1) if high else Index(f"n{axis}", Margin(), -2)

            def copy(at: Scope) -> Block:
                opposite = replace(at.at(axis, far), has_centre=False)
                return (
                    assign(self.style.access(field, at), self.formulas.read_at(field, opposite)),
                )

            return self.loops.at_edge(
                Scope(), axis, high, 1, lambda at: self._nest(margins, copy, at)
            )

        axes = self.random.sample(self.axes, self.random.randint(1, len(self.axes)))
        ends = self.random.choice([[False], [True], [False, True], [False, True]])
        return tuple(stmt for axis in axes for high in ends for stmt in fill(axis, high))

    def _watched(self, field: Field) -> Block:
        """Finds a field's extreme, which only a scalar's later value shows."""
        most = self.symbols.name("most")
        update = self.random.choice(
            [
                "if ($0 > #) # = $0;",
                "# = # < $0 ? # : $0;",
                "# = fmax(#, $0);",
                "if (fabs($0) > #) # = fabs($0);",
            ]
        ).replace("#", most)

        def fold(at: Scope) -> Block:
            return (Stmt(update, (self.formulas.read(field, at),)),)

        return (
            declare(self.style.real, most, Expr("1")),
            *self._nest(self._margins(), fold),
            Stmt(f"{SHARED_SCALAR} = 0.5 * ({SHARED_SCALAR} + {most});"),
        )

    def _star(self, target: Field, source: Field) -> Block:
        """The mean of a point and its nearest neighbours."""

        def body(at: Scope) -> Block:
            value = self.formulas.read_at(source, at)
            for axis in self.axes:
                for offset in (-1, 1):
                    value = binary(value, "+", self.formulas.read_at(source, at, **{axis: offset}))
            mean = binary(self.formulas.constant(0.14), "*", value)
            return (assign(self.style.access(target, at), mean),)

        return self._nest(dict.fromkeys(self.axes, Margin(1, 1)), body)

    def _repeated_terms(self) -> Block:
        """One formula written out at several rows, times a factor that is read before each row."""
        if len(self.axes) == 1:
            return self._in_place()
        source, target, read = self.symbols.input(), self.symbols.output(), self.formulas.read_at
        rows, columns = self.axes[-2], self.axes[-1]
        margins = dict.fromkeys(self.axes, Margin()) | dict.fromkeys((rows, columns), Margin(1, 2))
        factor, weights = self.symbols.name("factor"), self.random.choice([source, source, target])

        def term(at: Scope, row: int) -> Expr:
            here, ahead = (read(source, at, **{rows: row + n, columns: n}) for n in (0, 1))
            return binary(binary(here, "*", ahead), "+", binary(here, "-", ahead))

        def point(at: Scope) -> Block:
            value = binary(binary(term(at, -1), "-", term(at, 0)), "+", term(at, 1))
            return (assign(self.style.access(target, at), binary(Expr(factor), "*", value)),)

        def row(at: Scope) -> Block:
            first = replace(at.at(columns, Index("", Margin(), 1)), has_centre=False)
            weight = binary(self.formulas.constant(0.1), "*", read(weights, first))
            return (declare(self.style.real, factor, weight), *self._nest(margins, point, at))

        outer = {axis: margin for axis, margin in margins.items() if axis != columns}
        return self.loops.if_longer(columns, 1, self._nest(outer, row))

    def _fluxes(self) -> Block:
        """Dear formulas, each at neighbouring points along an axis, and made of smaller ones."""
        source, target, read = self.symbols.input(), self.symbols.output(), self.formulas.read_at
        source = target if self._chance(0.05) else source
        one = self.formulas.constant(1.5)

        def slope(at: Scope, axis: str, point: dict[str, int]) -> Expr:
            here, ahead = (read(source, at, **point | {axis: point[axis] + n}) for n in (0, 1))
            return binary(binary(ahead, "-", here), "/", binary(binary(here, "*", here), "+", one))

        def difference(at: Scope, axis: str) -> Expr:
            across, is_nested = self.random.choice(self.axes), self._chance(0.4)

            def flux(offset: int) -> Expr:
                point = dict.fromkeys(self.axes, 0) | {axis: offset}
                value = slope(at, across, point)
                if is_nested:
                    behind = slope(at, across, point | {across: point[across] - 1})
                    value = binary(value, "*", behind)
                return binary(value, "/", binary(binary(value, "*", value), "+", one))

            offsets = self.random.choice([(0, -1), (1, 0), (1, 0, -1), (1, -1)])
            return reduce(lambda left, right: binary(left, "-", right), map(flux, offsets))

        def body(at: Scope) -> Block:
            axes = [axis for axis in self.axes if self._chance(0.8)] or [self.axes[0]]
            value = reduce(lambda a, b: binary(a, "+", b), (difference(at, axis) for axis in axes))
            scaled = binary(self.formulas.constant(0.1), "*", value)
            return (assign(self.style.access(target, at), scaled, self.random.choice(["=", "+="])),)

        return self._nest(dict.fromkeys(self.axes, Margin(2, 2)), body)

    def _upwind(self) -> Block:
        """Reads the neighbour that the data or the position choose, and may then overwrite it."""
        overwrites = self._chance(0.4)
        axis = self.random.choice(self.axes)
        source = self.symbols.output() if overwrites else self.symbols.input()
        target, chosen = self.symbols.output(), self.symbols.name("from")

        def body(at: Scope) -> Block:
            behind, ahead = (at.indices[axis].shifted(n) for n in (-1, 1))
            kind, test = self.style.counter_type, (self.formulas.mean(at),)
            kept = self.style.access(target, at)
            choice = self.random.choice(
                [
                    f"{kind} {chosen} = ($0) > 0.6 ? {behind} : {ahead};",
                    f"{kind} {chosen} = {ahead}; if (($0) > 0.6) {chosen} = {behind};",
                    f"{kind} {chosen} = {behind} > 2 ? {behind} : {ahead};",
                    f"{kind} {chosen}; if (($0) > 0.6) {{ {kept} *= 0.5f; {chosen} = {behind}; }} "
                    f"else {{ {chosen} = {ahead}; {kept} += {chosen} > 3; }}",
                ]
            )
            there = replace(at.at(axis, Index(chosen, Margin())), has_centre=False)
            value = self.formulas.read_at(self.random.choice([source, source, target]), there)
            store = assign(kept, self.formulas.mean(at, (), value), "+=" if "{" in choice else "=")
            return (Stmt(choice, test, declares=chosen), store)

        nest = self._nest(self._margins() | {axis: Margin(1, 1)}, body)
        return (*nest, *self._stage(source, [target])) if overwrites else nest

    def _physics(self) -> Block:
        """Points that branch, iterate and call the maths library, perhaps along a recurrence."""
        target, value = self.symbols.output(), self.symbols.name("value")
        side = self.symbols.output() if self._chance(0.4) else None
        sources = [target] if self._chance(0.3) else []

        def body(at: Scope) -> Block:
            steps = physics(self.random, value, lambda: self.formulas.mean(at))
            if side is not None:
                store = (assign(self.style.access(side, at), Expr(f"exp(-{value})")),)
                steps += (Stmt(f"if ({value} > 0.5)", body=store),)
            start = declare(self.style.real, value, self.formulas.mean(at, sources))
            return (start, *steps, assign(self.style.access(target, at), Expr(value)))

        return self._nest(self._margins(), body)

    def _reused_work(self) -> Block:
        """Two work arrays that feed each other in turn, perhaps in either branch on a setting."""
        work = [self.symbols.temporary(self.axes) for _ in "ab"]
        nests = self._stage(work[0], [])
        if self._chance(0.4):
            margins = work[0].margins or self._margins()
            other = self._nest(margins, lambda at: self.formulas.store(work[0], at, []), dense=True)
            nests = (Stmt("if (steps % 2 == 0)", body=nests), Stmt("if (steps % 2)", body=other))
        count = self.random.randint(2, 3)
        for turn in range(1, count + 1):
            nests += self._stage(work[turn % 2], [work[1 - turn % 2]])
        return nests + self._stage(self.symbols.output(), [work[count % 2]])

    def _counts(self) -> Block:
        target = self.symbols.new_output("int", self.axes)

        def body(scope: Scope) -> Block:
            old = self.formulas.read(target, scope)
            count = Expr(f"({old} + ($0 > 0.6)) % 4", (self.formulas.mean(scope),), PRODUCT)
            return (assign(self.style.access(target, scope), count),)

        return self._nest(self._margins(), body)

    def _running_scalar(self) -> Block:
        """A scalar that each point hands to the next, which a later nest then reads."""
        held, target = Expr(SHARED_SCALAR), self.symbols.output()
        update = self.random.choice(
            [
                "# = 0.5 * (# + $0);",
                "# += 0.001 * $0;",
                "if ($0 > #) # = $0;",
                "# = $0 < # ? $0 : #;",
                "if ($0 > 0.9) # = $0;",
                "if ($0 > #) # = 0.5 * (# + $0);",
            ]
        ).replace("#", SHARED_SCALAR)
        stored = [self.symbols.output()] if self._chance(0.5) else []

        def fold(scope: Scope) -> Block:
            folded = (Stmt(update, (self.formulas.mean(scope, stored),)),)
            store = self.formulas.store(stored[0], scope, []) if stored else ()
            return store + folded if self._chance(0.7) else folded + store

        first = self._nest(self._margins(), fold)

        def body(scope: Scope) -> Block:
            return (assign(self.style.access(target, scope), self.formulas.mean(scope, (), held)),)

        return first + self._nest(self._margins(), body)

    def _sweep_axis(self) -> str:
        return self.axes[0] if self._chance(0.7) else self.random.choice(self.axes)

    def _sweep(self, scope: Scope, axis: str, step: int, level: Callable[[Scope], Block]) -> Block:
        """Runs `level` along an axis: its first point in a loop of its own, or behind a guard."""
        if self._chance(0.5):
            return self.loops.nest(scope, [Range(axis, Margin(), step)], level)
        margin = Margin(1, 0) if step > 0 else Margin(0, 1)
        first = self.loops.at_edge(scope, axis, step < 0, 0, level)
        return first + self.loops.nest(scope, [Range(axis, margin, step)], level)

    def _recurrence(
        self, scope: Scope, axis: str, step: int, target: Field, previous: Field, *terms: Expr
    ) -> Block:
        """Computes the target from the level before in `previous`, wherever there is one."""
        formulas, index = self.formulas, scope.indices[axis]

        def update(at: Scope) -> Block:
            before = formulas.read_at(previous, at, **{axis: -step})
            return (assign(self.style.access(target, at), formulas.mean(at, (), before, *terms)),)

        if index.margin.low if step > 0 else index.margin.high:
            return update(scope)
        start = (assign(self.style.access(target, scope), formulas.mean(scope, (), *terms)),)
        if index.symbol != axis:
            return start
        guard = self.loops.guard(scope, axis, high=step < 0)
        return (formulas.branch(guard.inside, guard.outside, update(guard.scope), start),)

    def _level_sweeps(self) -> Block:
        """A solver written level by level: one sweep into temporaries, and one back."""
        axis, step = self._sweep_axis(), self.random.choice([1, 1, 1, -1])
        margins, others = self._margins(), self.axes.replace(axis, "")
        work = [self.symbols.temporary(self.axes, True) for _ in range(self.random.randint(1, 2))]
        target = self.symbols.output()
        plane = self.symbols.temporary(others, True) if others and self._chance(0.4) else None

        def eliminate(scope: Scope) -> Block:
            steps = [self._recurrence(scope, axis, step, each, work[-1]) for each in work]
            return tuple(stmt for block in steps for stmt in block)

        def substitute(scope: Scope) -> Block:
            terms = [self.formulas.read_at(each, scope) for each in work]
            if plane is None:
                return self._recurrence(scope, axis, -step, target, target, *terms)
            solved = self._recurrence(scope, axis, -step, plane, plane, *terms)
            # A break would leave the rest of the plane undefined for the next level.
            return solved + self.formulas.store(
                target, scope, [], self.formulas.read_at(plane, scope), may_break=False
            )

        def levels(direction: int, body: Body) -> Block:
            return self._sweep(
                Scope(), axis, direction, lambda at: self._nest(margins, body, at, dense=True)
            )

        return levels(step, eliminate) + levels(-step, substitute)

    def _column_sweeps(self) -> Block:
        """The same column by column, with a work column and a scalar carried along it."""
        axis, step = self._sweep_axis(), self.random.choice([1, 1, 1, -1])
        formulas, target = self.formulas, self.symbols.output()
        column = self.symbols.temporary(axis, may_be_undefined=True)
        carry = SHARED_SCALAR if self._chance(0.3) else self.symbols.name("carry")

        def eliminate(scope: Scope) -> Block:
            stored = self._recurrence(scope, axis, step, column, column, Expr(carry))
            carried = (assign(carry, formulas.mean(scope, (), Expr(carry))),)
            return stored + carried if self._chance(0.5) else carried + stored

        def substitute(scope: Scope) -> Block:
            terms = [formulas.read_at(column, scope), *([Expr(carry)] if self._chance(0.3) else [])]
            return self._recurrence(scope, axis, -step, target, target, *terms)

        def solve(scope: Scope) -> Block:
            value = formulas.mean(scope) if scope.indices and self._chance(0.5) else Expr("0.5")
            start = declare(self.style.real, carry, value)
            if carry == SHARED_SCALAR:
                start = assign(carry, value)
            down = self._sweep(scope, axis, step, eliminate)
            return (start, *down, *self._sweep(scope, axis, -step, substitute))

        margins = {other: margin for other, margin in self._margins().items() if other != axis}
        return self._nest(margins, solve)

    def _relaxed(self, target: Field, *terms: Expr) -> Block:
        """A sweep in place, from the target's own neighbours."""
        return self._nest(
            self._margins(), lambda at: self.formulas.store(target, at, [target], *terms)
        )

    def _time_step(self) -> Block:
        now, following, older = (self.symbols.new_output(self.style.real, self.axes) for _ in "123")
        ending = pick(self.random, swap=3, rotate=1, back=2, copy=1, in_place=2)
        if ending == "in_place":
            return self._relaxed(now) + (self._relaxed(now) if self._chance(0.3) else ())
        sources = [now, older] if ending == "rotate" else [now]
        body = self._edges(now) if self._chance(0.2) else ()
        if len(self.axes) > 1 and self._chance(0.25):
            body += self._ghost_cells(now)
        if self._chance(0.2):
            body += self._star(following, now)
        elif self._chance(0.3):
            body += self._chain(sources, following)
        else:
            body += self._stage(following, sources)
        if self._chance(0.3):
            body += self._edges(following)
        if self._chance(0.25):
            body += self._watched(following)
        if ending == "swap":
            return (*body, self.symbols.swap(now, following))
        if ending == "rotate":
            return (*body, self.symbols.swap(older, now), self.symbols.swap(now, following))
        if ending == "back":
            return body + self._stage(now, [following])
        access, read = self.style.access, self.formulas.read_at
        return body + self._nest(
            self._margins(), lambda at: (assign(access(now, at), read(following, at)),)
        )

    def _time_loop(self) -> Block:
        body = self._time_step()
        if self._chance(0.25):
            # A forcing that depends on the step, by way of a scalar that each step hands on.
            forced, clock = self.symbols.output(), Expr(f"0.01 * {SHARED_SCALAR}", (), PRODUCT)
            tick = Stmt(f"{SHARED_SCALAR} = 0.5 * {SHARED_SCALAR} + 0.1 * t;")
            force = self._nest(
                self._margins(), lambda at: (assign(self.style.access(forced, at), clock, "+="),)
            )
            if self._chance(0.3):
                force = (Stmt("if (t % 2 == 1)", body=force, unwraps=True),)
            body = self.random.choice([(tick, *force, *body), (*body, *force, tick)])
        header = self.random.choice(
            [*3 * ["t = 0; t < steps; ++t"], "t = 1; t <= steps; t++", "t = steps; t > 0; --t"]
        )
        return (Stmt(f"for (int {header})", body=body),)

    def _column_sums(self) -> Block:
        """Sums along one axis, into the first element of each column."""
        axis, target = self.random.choice(self.axes), self.symbols.output()
        margins = self._margins() | {axis: Margin(1, 0)}

        def body(scope: Scope) -> Block:
            top = replace(scope.at(axis, Index("", Margin(0, 1))), has_centre=False)
            term = binary(Expr("0.01"), "*", self.formulas.mean(scope, [target]))
            return (assign(self.style.access(target, top), term, "+="),)

        return self._nest(margins, body)

    def _pivots(self) -> Block:
        """Updates each row from its own first or last element, as an elimination does."""
        axis, target = self.axes[-1], self.symbols.output()
        end = self.random.choice([Index("", Margin()), Index(f"n{axis}", Margin(), -1)])

        def body(scope: Scope) -> Block:
            pivot = self.formulas.read_at(target, replace(scope.at(axis, end), has_centre=False))
            return self.formulas.store(target, scope, [], pivot)

        return self._nest(self._margins(), body)

    def _window(self) -> Block:
        """A stencil written as a loop over its offsets."""
        axis, radius = self.random.choice(self.axes), self.random.choice([1, 1, 2])
        source, target = self.symbols.temporary(self.axes), self.symbols.output()
        first = self._stage(source, [])
        margins = self._margins([source])
        margins[axis] = Margin(margins[axis].low + radius, margins[axis].high + radius)

        def body(scope: Scope) -> Block:
            total, index = self.symbols.name("sum"), scope.indices[axis]
            moved = replace(scope.at(axis, replace(index, symbol=f"{axis} + d")), has_centre=False)
            add = assign(total, self.formulas.read_at(source, moved), "+=")
            result = self.formulas.mean(scope, (), Expr(f"0.2 * {total}", (), PRODUCT))
            return (
                declare(self.style.real, total, Expr("0")),
                Stmt(f"for (int d = {-radius}; d <= {radius}; ++d)", body=(add,)),
                assign(self.style.access(target, scope), result),
            )

        return first + self._nest(margins, body)


def generate_batch(
    seed: int, numbers: range, respelled: bool, kind: type[Generator]
) -> list[Kernel]:
    """Kernels for one file. Languages alternate, and in every fifth batch arguments overlap."""
    batch = numbers.start // BATCH_SIZE
    cxx, aliased = (seed + batch) % 2 == 0, batch % 5 == 2

    def kernel(n: int) -> Kernel:
        spelling = Spelling.choose(Random(f"spelling {seed} {n}"), cxx) if respelled else Spelling()
        return kind(Random(f"{seed} {n}"), cxx, spelling).kernel(f"kernel{n}", aliased)

    return [kernel(n) for n in numbers]


def generate_batches(
    seed: int, count: int, respelled: bool = False, kind: type[Generator] = Generator
) -> list[list[Kernel]]:
    starts = range(0, count, BATCH_SIZE)
    return [
        generate_batch(seed, range(n, min(n + BATCH_SIZE, count)), respelled, kind) for n in starts
    ]
