"""A generated kernel, and the text of a whole program that calls a batch of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from fuzz.spelling import Spelling
from fuzz.tree import Block, Stmt, indented, lines, mentions, pruned


class Role(Enum):
    VALUE = auto()
    INPUT = auto()
    OUTPUT = auto()
    SCRATCH = auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    declaration: str
    role: Role
    argument: str  # a value's argument, or an array's length, in terms of driver.h's `Shape s`
    element: str = ""
    made: str = ""  # declares NAME_object, if that is passed in the array's place


@dataclass(frozen=True)
class Alias:
    """The caller passes `base + shift` for the parameter `name`."""

    name: str
    base: str
    shift: int


@dataclass(frozen=True)
class Kernel:
    name: str
    suffix: str
    rank: int
    parameters: tuple[Parameter, ...]
    macro: str  # the definition of AT
    prologue: Block
    body: Block
    returns: str | None
    scop: bool  # marks the body as a region, if no parameter needs a `scratch` clause
    alias: Alias | None
    spelling: Spelling


def _statements(kernel: Kernel) -> tuple[list[str], list[str]]:
    body = pruned(kernel.body)
    result = (Stmt(f"return {kernel.returns};"),) if kernel.returns else ()
    return indented(pruned(kernel.prologue, after=body + result)), indented(body)


def _used_parameters(kernel: Kernel, code: list[str]) -> list[Parameter]:
    used: list[Parameter] = []
    for parameter in reversed(kernel.parameters):
        if mentions([*code, *(later.declaration for later in used)], parameter.name):
            used.insert(0, parameter)
    return used


def _definition(kernel: Kernel) -> tuple[list[str], list[Parameter]]:
    prologue, body = _statements(kernel)
    macro = [kernel.macro] if mentions(prologue + body, "AT") else []
    parameters = _used_parameters(kernel, macro + prologue + body)

    scratch = ", ".join(each.name for each in parameters if each.role is Role.SCRATCH)
    pragma = [f"#pragma stencil kernel scratch({scratch})" if scratch else "#pragma stencil kernel"]
    if kernel.scop and not scratch:
        pragma, body = [], ["#pragma scop", *body, "#pragma endscop"]
    if kernel.returns:
        body.append(f"  return {kernel.returns};")

    declarations = ", ".join(each.declaration for each in parameters) or "void"
    head = f"{'double' if kernel.returns else 'void'} {kernel.name}({declarations}) {{"
    undefine = ["#undef AT"] if macro else []
    code = [*macro, *pragma, head, *prologue, *body, "}", *undefine]
    return [re.sub(r"\balpha\b", kernel.spelling.alpha, line) for line in code], parameters


def _caller(kernel: Kernel, parameters: list[Parameter]) -> list[str]:
    arrays = {each.name: each for each in parameters if each.role is not Role.VALUE}
    alias = kernel.alias
    if alias and not (alias.name in arrays and alias.base in arrays):
        alias = None

    code = []
    if any("[" in each.declaration for each in parameters):
        code.append("if (!s.nk || !s.nj || !s.ni) return;  // C has no empty array.")
    for name, each in arrays.items():
        # The seed does not depend on the other parameters, which shrinking removes.
        seed = kernel.parameters.index(each)
        length = each.argument + (f" + {alias.shift}" if alias and alias.base == name else "")
        code.append(f"{each.element}* {name} = new_{each.element}({length}, {seed});")
    if alias:
        code.append(f"{alias.name} = {alias.base} + {alias.shift};")

    code += [each.made for each in arrays.values() if each.made]

    def argument(parameter: Parameter) -> str:
        if parameter.made:
            return f"{parameter.name}_object"
        if parameter.role is Role.VALUE:
            return parameter.argument
        return f"(void*){parameter.name}" if "[" in parameter.declaration else parameter.name

    call = f"{kernel.name}({', '.join(map(argument, parameters))});"
    code.append(f"double result = {call}" if kernel.returns else call)
    if mode := kernel.spelling.mode:
        code[-1:] = [f"set_mode({mode});", code[-1], "set_mode(0);"]
        code.insert(0, f"tiny_values = {mode // 4};")
        code.append("tiny_values = 0;")
    code += [f"{name}_object.finish();" for name, each in arrays.items() if each.made]
    if kernel.returns:
        code.append(f'show_double("{kernel.name} result", s, &result, 1);')
    code += [
        f'show_{each.element}("{kernel.name} {name}", s, {name}, {each.argument});'
        for name, each in arrays.items()
        if each.role is Role.OUTPUT
    ]
    return [f"static void check_{kernel.name}(Shape s) {{", *(f"  {line}" for line in code), "}"]


def kernel_text(kernel: Kernel) -> str:
    return "\n".join(_definition(kernel)[0])


def has_loop(kernel: Kernel) -> bool:
    return mentions(lines(pruned(kernel.body)), "for")


_HEADERS = {
    "std::max": "algorithm",
    "std::min": "algorithm",
    "std::sqrt": "cmath",
    "std::fabs": "cmath",
    "std::swap": "utility",
    "std::vector": "vector",
    "(?<!::)sqrt": "math.h",
    "(?<!::)fabs": "math.h",
}


def program_text(kernels: Sequence[Kernel]) -> str:
    code = []
    for kernel in kernels:
        definition, parameters = _definition(kernel)
        code += [*definition, "", *_caller(kernel, parameters), ""]
    calls = [f"  for_each_shape({kernel.rank}, check_{kernel.name});" for kernel in kernels]
    # Only the headers in use, as they are most of the time that a small program takes to build.
    headers = sorted({header for name, header in _HEADERS.items() if mentions(code, name)})
    includes = [*(f"#include <{header}>" for header in headers), '#include "driver.h"', ""]
    if any(kernel.spelling != Spelling() for kernel in kernels):
        includes.insert(-1, '#include "spellings.h"')
    return "\n".join([*includes, *code, "int main(void) {", *calls, "}", ""])
