"""Declares a kernel's parameters and function-top variables as the generator asks for them."""

from collections import Counter
from random import Random

from fuzz.kernel import Parameter, Role
from fuzz.space import Field
from fuzz.style import Style, pick
from fuzz.tree import Expr, Stmt, declare

SHARED_SCALAR = "held"


class Symbols:
    def __init__(self, random: Random, style: Style) -> None:
        self.random, self.style = random, style
        self._counts: Counter[str] = Counter()
        self.inputs: list[Field] = []
        self.outputs: list[Field] = []
        self.temporaries: list[Field] = []  # those that hold a value everywhere

        sizes = [*(f"n{axis}" for axis in style.axes), "ld"]
        self.parameters = [
            *(Parameter(n, f"{style.size_type} {n}", Role.VALUE, f"s.{n}") for n in sizes),
            Parameter("steps", "int steps", Role.VALUE, "s.steps"),
            Parameter("alpha", f"{style.real} alpha", Role.VALUE, "0.3"),
        ]
        self.prologue = [declare("double", SHARED_SCALAR, Expr("0.25"))]
        if style.spelling.capture:
            copy = "const auto first_alpha = [=] { return alpha; }; alpha *= 2;"
            self.prologue.append(Stmt(copy, declares="first_alpha"))
        if style.shared_counters:
            self.prologue += [Stmt(f"{style.counter_type} {a};", declares=a) for a in style.axes]

    def name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def real(self) -> str:
        return (
            self.style.real if self.random.random() < 0.9 else pick(self.random, float=1, double=1)
        )

    def _dimensions(self, axes: str) -> str:
        return "".join(f"[{length}]" for length in self.style.lengths(axes))

    def parameter(self, stem: str, role: Role, element: str, axes: str) -> Field:
        name = self.name(stem)
        declarator = f" {name}{self._dimensions(axes)}"
        if self.style.subscripts != "vla":
            declarator = f"* {name}"
        const = "const " if role is Role.INPUT and self.random.random() < 0.8 else ""
        length = " * ".join(f"s.{length}" for length in self.style.lengths(axes))
        made = ""
        if field_class := self.style.spelling.field_class:
            rows, row = ["1", *(f"s.{each}" for each in self.style.lengths(axes))][-2:]
            made = f"{field_class}<{element}> {name}_object({name}, {length}, {rows}, {row});"
            declarator = f"& {name}"
        held = f"{field_class}<{element}>" if made else element
        self.parameters.append(
            Parameter(name, const + held + declarator, role, length, element, made)
        )
        return Field(name, element, axes, is_object=bool(made))

    def new_input(self, element: str, axes: str) -> Field:
        self.inputs.append(self.parameter("in", Role.INPUT, element, axes))
        return self.inputs[-1]

    def new_output(self, element: str, axes: str) -> Field:
        self.outputs.append(self.parameter("out", Role.OUTPUT, element, axes))
        return self.outputs[-1]

    def input(self) -> Field:
        """An input of full rank."""
        known = [each for each in self.inputs if each.axes == self.style.axes]
        return self.random.choice(known) if known else self.new_input(self.real(), self.style.axes)

    def output(self) -> Field:
        """A floating output of full rank, often one that an earlier nest has written."""
        known = [f for f in self.outputs if f.axes == self.style.axes and f.element != "int"]
        if known and self.random.random() < 0.4:
            return self.random.choice(known)
        return self.new_output(self.real(), self.style.axes)

    def temporary(self, axes: str, may_be_undefined: bool = False) -> Field:
        """Work space. With `may_be_undefined`, the caller must write all that it reads."""
        style, element = self.style, self.real()
        known = [each for each in self.temporaries if each.axes == axes]
        local_arrays = may_be_undefined and not style.cxx and style.least_size > 0
        kind = pick(
            self.random,
            scratch=2,
            vector=4 * style.cxx,
            array=3 * local_arrays,
            reused=0.5 * bool(known),
            visible=0.4,
        )
        if kind == "reused":
            return self.random.choice(known)
        if kind == "visible":
            return self.new_output(element, axes)
        if kind == "scratch":
            self.temporaries.append(self.parameter("work", Role.SCRATCH, element, axes))
            return self.temporaries[-1]

        name, length = self.name("tmp"), " * ".join(style.lengths(axes))
        if kind == "array":
            shape = self._dimensions(axes) if style.subscripts == "vla" else f"[{length}]"
            self.prologue.append(Stmt(f"{element} {name}{shape};", declares=name))
            return Field(name, element, axes, undefined_margins=True)
        fill = ", 0.75" if self.random.random() < 0.2 else ""
        self.prologue.append(Stmt(f"std::vector<{element}> {name}({length}{fill});", declares=name))
        self.temporaries.append(Field(name, element, axes))
        return self.temporaries[-1]

    def swap(self, first: Field, second: Field) -> Stmt:
        a, b = first.name, second.name
        if first.is_object or (self.style.cxx and self.random.random() < 0.7):
            return Stmt(f"std::swap({a}, {b});")
        pointer = f"{first.element}* old"
        if self.style.subscripts == "vla":
            rows = "".join(f"[{length}]" for length in self.style.lengths(first.axes)[1:])
            pointer = f"{first.element} (*old){rows}"
        return Stmt(f"{{ {pointer} = {a}; {a} = {b}; {b} = old; }}")
