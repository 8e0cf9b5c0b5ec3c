"""Generates what is computed at one point.

Formulas are weighted means, and multiply only by inputs, so values stay near 1 through long sweeps:
an infinity would hide a wrong result.
"""

from collections.abc import Sequence
from random import Random

from fuzz.loops import Loops
from fuzz.space import Field, Margin, Scope
from fuzz.style import Style, pick
from fuzz.symbols import SHARED_SCALAR, Symbols
from fuzz.tree import ATOM, CONDITIONAL, PRODUCT, SUM, Block, Expr, Stmt, assign, binary, declare


class Formulas:
    def __init__(self, random: Random, style: Style, symbols: Symbols, loops: Loops) -> None:
        self.random, self.style, self.symbols, self.loops = random, style, symbols, loops

    def read(self, source: Field, scope: Scope) -> Expr:
        """Reads at a random offset; now and then, where the field's producer has not written."""
        stray = not source.undefined_margins and self.random.random() < 0.05
        moved = self.random.choice(source.axes)
        offsets = {}
        for axis in source.axes:
            allowed = scope.offsets(axis, Margin() if stray else source.margin(axis))
            if axis == moved or self.random.random() < 0.2:
                offsets[axis] = self.random.choice([allowed[0], allowed[-1], *allowed])
            else:
                offsets[axis] = min(allowed, key=abs)
        return self.read_at(source, scope, **offsets)

    def read_at(self, source: Field, scope: Scope, **offsets: int) -> Expr:
        return Expr(self.style.access(source, scope, offsets))

    def constant(self, value: float) -> Expr:
        single = (self.style.real == "float") != (self.random.random() < 0.1)
        return self.style.spelling.literal(value, single)

    def _input(self, scope: Scope) -> Expr:
        reachable = [each for each in self.symbols.inputs if scope.reaches(each)]
        if not reachable or (len(reachable) < 4 and self.random.random() < 0.15):
            axes = [axis for axis in self.style.axes if axis in scope.indices]
            if reachable and len(axes) > 1 and self.random.random() < 0.5:
                axes = [a for a in axes if self.random.random() < 0.5] or [axes[0]]
            element = "int" if reachable and self.random.random() < 0.15 else self.symbols.real()
            reachable = [self.symbols.new_input(element, "".join(axes))]
        return self.read(self.random.choice(reachable), scope)

    def _leaf(self, scope: Scope) -> Expr:
        written = [f for f in self.symbols.outputs + self.symbols.temporaries if scope.reaches(f)]
        kind = pick(
            self.random,
            input=12,
            written=0.8 * bool(written),
            scalar=4 * bool(scope.scalars),
            counter=0.5,
            parameter=0.7,
        )
        if kind == "input":
            return self._input(scope)
        if kind == "written":
            return self.read(self.random.choice(written), scope)
        if kind == "scalar":
            return Expr(self.random.choice(scope.scalars))
        if kind == "counter":
            index = self.random.choice(list(scope.indices.values()))
            return binary(self.constant(0.02), "*", Expr(index.shifted(0), precedence=SUM))
        is_copy = self.style.spelling.capture and self.random.random() < 0.7
        return Expr("first_alpha()" if is_copy else "alpha")

    def _decorated(self, value: Expr, scope: Scope) -> Expr:
        fabs, sqrt = self.style.function("fabs"), self.style.function("sqrt")
        kind = pick(
            self.random, plain=14, scaled=2, divided=1, root=0.4, limited=1, clamped=0.6, cast=0.3
        )
        if kind == "scaled":
            return binary(self._input(scope), "*", value)
        if kind == "divided":
            operands = (value, self._leaf(scope))
            return Expr(f"$0 / (1 + {fabs}(0.5 * $1))", operands, PRODUCT, (PRODUCT, PRODUCT))
        if kind == "root":
            return Expr(f"{sqrt}({fabs}(0.5 + $0))", (value,), needs=(PRODUCT,))
        if kind == "clamped" and self.style.cxx:
            name = self.random.choice(["min", "max"])
            return Expr(f"std::{name}<{self.style.real}>($0, $1)", (value, self._leaf(scope)))
        if kind in ("limited", "clamped"):
            limiter = (value, self._input(scope), self._leaf(scope))
            return Expr("$0 * $1 > 0.6 ? $2 : $0", limiter, CONDITIONAL, (PRODUCT, ATOM, SUM))
        if kind == "cast":
            return Expr("(float)($0)", (value,))
        return value

    def _guarded_term(self, scope: Scope, sources: Sequence[Field]) -> Expr:
        guard = self.loops.any_guard(scope)
        inner = self.read(sources[0], guard.scope) if sources else self._input(guard.scope)
        text = self.random.choice([f"{guard.inside} ? $0 : $1", f"{guard.outside} ? $1 : $0"])
        return Expr(text, (inner, self._leaf(scope)), CONDITIONAL, (SUM, SUM), guarded=True)

    def mean(self, scope: Scope, sources: Sequence[Field] = (), *terms: Expr) -> Expr:
        """A formula that holds the terms, and reads each source at least once."""
        random = self.random
        parts = [self.read(each, scope) for each in sources for _ in range(random.randint(1, 3))]
        parts += terms
        parts += [self._leaf(scope) for _ in range(random.randint(0 if parts else 1, 2))]
        parts = [self._decorated(part, scope) for part in parts]
        if self._has_counter(scope) and random.random() < 0.12:
            parts.append(self._guarded_term(scope, sources))
        random.shuffle(parts)
        weight = self.constant(random.uniform(0.7, 1) / len(parts))
        while len(parts) > 1:
            n = 0 if random.random() < 0.7 else random.randrange(len(parts) - 1)
            parts[n : n + 2] = [binary(parts[n], random.choice("+++-"), parts[n + 1])]
        return self.style.spelling.product(weight, parts[0])

    def store(
        self,
        target: Field,
        scope: Scope,
        sources: Sequence[Field],
        *terms: Expr,
        may_break: bool = True,
    ) -> Block:
        """Statements that compute the target at one point, and write it if they must."""
        place = self.style.access(target, scope)
        optional = not target.undefined_margins
        kind = pick(
            self.random,
            plain=10,
            local=3,
            shared=2,
            boundary=2 * self._has_counter(scope),
            branches=1,
            sometimes=0.7 * optional,
            skipped=0.5 * optional * self._has_counter(scope),
            twice=0.7,
        )
        value = self.mean(scope, sources, *terms)
        if kind in ("local", "shared"):
            name = self.symbols.name("v") if kind == "local" else SHARED_SCALAR
            first = declare(target.element, name, value) if kind == "local" else assign(name, value)
            if kind == "local" and self.style.spelling.pairs:
                both = f"const auto [{name}, {name}_half] = with_half<{target.element}>($0);"
                first = Stmt(both, (value,), declares=name)
            limiter = self._if_data(scope, assign(name, self._leaf(scope)))
            limited = (limiter,) if kind == "shared" and self.random.random() < 0.5 else ()
            return (
                first,
                *limited,
                assign(place, self.mean(scope.with_scalar(name), (), Expr(name))),
            )
        if kind == "boundary":
            guard = self.loops.any_guard(scope)
            inside = assign(place, self.mean(guard.scope, sources, *terms))
            return (self.branch(guard.inside, guard.outside, (inside,), (assign(place, value),)),)
        if kind == "branches":
            return (self._if_data(scope, assign(place, value), assign(place, self.mean(scope))),)
        if kind == "sometimes":
            return (self._if_data(scope, assign(place, value)),)
        if kind == "skipped":
            jump = self.random.choice(["continue", "break" if may_break else "continue"])
            return (
                Stmt(f"if ($0 > 1.2) {jump};", (self._condition(scope),)),
                assign(place, value),
            )
        if kind == "twice":
            operator = self.random.choice(["+=", "-="])
            correction = binary(self.constant(0.1), "*", self._input(scope))
            return (assign(place, value), assign(place, correction, operator))
        return (assign(place, value),)

    def branch(self, condition: str, opposite: str, then: Block, otherwise: Block) -> Stmt:
        if self.random.random() < 0.5:
            return Stmt(f"if ({condition})", body=then, otherwise=otherwise)
        return Stmt(f"if ({opposite})", body=otherwise, otherwise=then)

    def _condition(self, scope: Scope) -> Expr:
        return self._input(scope) if self.random.random() < 0.7 else self._leaf(scope)

    def _if_data(self, scope: Scope, then: Stmt, *otherwise: Stmt) -> Stmt:
        text = f"if ($0 {self.random.choice(['<', '>', '>='])} 0.9)"
        return Stmt(text, (self._condition(scope),), (then,), otherwise, unwraps=True)

    @staticmethod
    def _has_counter(scope: Scope) -> bool:
        return any(index.symbol == axis for axis, index in scope.indices.items())
