"""Generates kernels with arrays of structs, periodic stores and grids of two resolutions."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from fuzz.generator import Generator
from fuzz.kernel import Kernel, Role
from fuzz.loops import Body
from fuzz.space import Index, Margin, Scope
from fuzz.spelling import Spelling
from fuzz.tree import Block, Stmt, assign, declare

# Of driver.h's Cell.
MEMBERS = {".depth": "double", ".flux[0]": "float", ".flux[2]": "float", ".heat": "double"}


class LayoutGenerator(Generator):
    def __init__(self, random: Random, cxx: bool, spelling: Spelling) -> None:
        super().__init__(random, cxx, replace(spelling, field_class=""))
        # The frontend follows structs in a C array of variable length to two axes.
        is_too_deep = self.style.subscripts == "vla" and len(self.axes) > 2
        self.has_structs = self._chance(0.4) and not is_too_deep
        for role, known in ((Role.INPUT, self.symbols.inputs), (Role.OUTPUT, self.symbols.outputs)):
            if self.has_structs and (role is Role.OUTPUT or self._chance(0.5)):
                cells = self.symbols.parameter("cells", role, "Cell", self.axes)
                known += [replace(cells, element=t, member=name) for name, t in MEMBERS.items()]

    def kernel(self, name: str, aliased: bool) -> Kernel:
        return super().kernel(name, aliased and not self.has_structs)

    def _pattern(self) -> Block:
        patterns: dict[Callable[[], Block], float] = {
            super()._pattern: 8 if self.has_structs else 1,
            self._push: 3,
            self._ghosts_on_the_way: 1,
            self._wide_ghosts: 2,
            self._restriction: 2,
            self._prolongation: 2,
            self._fine_loops: 2,
        }
        return self.random.choices(list(patterns), list(patterns.values()))[0]()

    def _some_axes(self) -> str:
        return "".join(axis for axis in self.axes if self._chance(0.6)) or self.axes[-1]

    def _moved(self, scope: Scope, subscripts: dict[str, str], room: int = 0) -> Scope:
        for axis, subscript in subscripts.items():
            scope = scope.at(axis, Index(subscript, Margin(room, room)))
        return replace(scope, has_centre=False)

    def _wrapped(self, axis: str) -> str:
        size = f"n{axis}"
        return self.random.choice(
            [
                f"({axis} + 1) % {size}",
                f"({axis} + 2) % {size}",
                f"({axis} + {size} - 1) % {size}",
                f"({axis} + 1 == {size} ? 0 : {axis} + 1)",
                f"({axis} > 0 ? {axis} - 1 : {size} - 1)",
            ]
        )

    def _push(self) -> Block:
        """Stores to periodic neighbours, as the streaming of a lattice Boltzmann method does."""
        targets = [self.symbols.output() for _ in range(self.random.randint(1, 2))]

        def body(at: Scope) -> Block:
            stores: Block = ()
            for target in targets:
                there = self._moved(at, {a: self._wrapped(a) for a in self._some_axes()[-2:]})
                operator = self.random.choice(["=", "=", "+="])
                store = assign(self.style.access(target, there), self.formulas.mean(at), operator)
                if self._chance(0.2):
                    store = Stmt("if (($0) > 0.6)", (self.formulas.mean(at),), body=(store,))
                stores += (store,)
            return stores

        return self._nest(self._margins(), body)

    def _ghosts_on_the_way(self) -> Block:
        """The first or last inner point is also stored to the opposite ghost cell."""
        target, axis = self.symbols.output(), self.random.choice(self.axes)
        value = self.symbols.name("value")
        ends = [(f"{axis} == 1", f"n{axis} - 1"), (f"{axis} + 2 == n{axis}", "0")]

        def body(at: Scope) -> Block:
            def store(where: Scope) -> Stmt:
                return Stmt(f"{self.style.access(target, where)} = {value};")

            ghosts = [
                Stmt(f"if ({condition})", body=(store(self._moved(at, {axis: ghost})),))
                for condition, ghost in self.random.sample(ends, self.random.randint(1, 2))
            ]
            return (declare(self.style.real, value, self.formulas.mean(at)), store(at), *ghosts)

        return self._nest(self._margins() | {axis: Margin(1, 1)}, body)

    def _wide_ghosts(self) -> Block:
        """Fills as many ghost cells as `steps` says, periodically or from their mirror images."""
        target, axis = self.symbols.output(), self.random.choice(self.axes)
        size = f"n{axis}"
        copies = self.random.choice(
            [
                {"g": f"{size} - 2 * steps + g", f"{size} - steps + g": "steps + g"},
                {"steps - 1 - g": "steps + g", f"{size} - steps + g": f"{size} - steps - 1 - g"},
            ]
        )

        def body(at: Scope) -> Block:
            return tuple(
                assign(
                    self.style.access(target, self._moved(at, {axis: ghost})),
                    self.formulas.read_at(target, self._moved(at, {axis: inner})),
                )
                for ghost, inner in copies.items()
            )

        def ghosts(inner: Block) -> Block:
            return (Stmt("for (int g = 0; g < steps; ++g)", body=inner),)

        others = {other: margin for other, margin in self._margins().items() if other != axis}
        if others and self._chance(0.5):
            nest = self._nest(others, lambda at: ghosts(body(at)))
        else:
            nest = ghosts(self._nest(others, body) if others else body(Scope()))
        return (Stmt(f"if ((long){size} >= 2 * steps)", body=nest),)

    def _coarse_nest(self, halved: str, body: Body) -> Block:
        """Each halved counter has two more points on either side of twice its value."""
        scope = Scope.over(self._margins() | dict.fromkeys(halved, Margin(1, 1)))
        block = body(scope)
        for axis in reversed(self.order):
            low, high = scope.indices[axis].margin
            bound = f"n{axis} / 2" if axis in halved else f"n{axis}"
            head = f"{self.style.counter_type} {axis} = {low}; {axis} + {high} < {bound}; ++{axis}"
            block = (Stmt(f"for ({head})", body=block),)
        return block

    def _restriction(self) -> Block:
        halved, coarse = self._some_axes(), self.symbols.new_output(self.style.real, self.axes)
        fine = self.random.choice([self.symbols.input(), *self.symbols.outputs[:-1]])

        def body(at: Scope) -> Block:
            there = self._moved(at, {axis: f"2 * {axis}" for axis in halved}, room=2)
            terms = [self.formulas.read(fine, there) for _ in range(self.random.randint(1, 4))]
            value = self.formulas.mean(at, (), *terms) if self._chance(0.2) else terms[0]
            return (assign(self.style.access(coarse, at), value),)

        return self._coarse_nest(halved, body)

    def _prolongation(self) -> Block:
        halved, fine = self._some_axes(), self.symbols.output()
        coarse = self.symbols.new_input(self.style.real, self.axes)
        self.symbols.inputs.remove(coarse)

        def body(at: Scope) -> Block:
            there = self._moved(at, {axis: f"2 * {axis}" for axis in halved})
            first = self.random.choice([-1, 0, 0, 1])
            return tuple(
                assign(
                    self.style.access(fine, there, {halved[-1]: first + n}),
                    self.formulas.read(coarse, at),
                    self.random.choice(["=", "+="]),
                )
                for n in range(self.random.randint(1, 2))
            )

        return self._coarse_nest(halved, body)

    def _fine_loops(self) -> Block:
        """Each point of the fine grid reads the coarse points around it."""
        halved, fine = self._some_axes(), self.symbols.output()
        coarse = self.symbols.new_input(self.style.real, self.axes)
        self.symbols.inputs.remove(coarse)
        quotients = self.random.choice([["# / 2", "(# + 1) / 2", "(# >> 1)"], ["# / 3"]])

        def body(at: Scope) -> Block:
            def near() -> Scope:
                return self._moved(
                    at, {axis: self.random.choice(quotients).replace("#", axis) for axis in halved}
                )

            terms = [self.formulas.read_at(coarse, near()) for _ in "12"]
            return (assign(self.style.access(fine, at), self.formulas.mean(at, (), *terms), "+="),)

        return self._nest(self._margins(), body)
