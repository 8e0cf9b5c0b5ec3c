"""Shrinks a failing kernel by deleting statements and simplifying formulas."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from fuzz.kernel import Kernel, has_loop, program_text
from fuzz.runner import Finding, Setup, check, is_well_defined
from fuzz.tree import Block, Expr, Stmt, pruned
from support.toolchain import CommandError

T = TypeVar("T")
Edits = Callable[[Stmt], Iterator[Block]]


def _with(items: tuple[T, ...], position: int, *new: T) -> tuple[T, ...]:
    return (*items[:position], *new, *items[position + 1 :])


def _simpler(expr: Expr) -> Iterator[Expr]:
    yield from expr.operands[1:] if expr.guarded else expr.operands
    for n, operand in enumerate(expr.operands):
        for simpler in _simpler(operand):
            yield replace(expr, operands=_with(expr.operands, n, simpler))


def _deletions(stmt: Stmt) -> Iterator[Block]:
    # Declarations go by themselves, once nothing uses them.
    if stmt.declares is None and not stmt.text.startswith("return"):
        yield ()
    if stmt.unwraps and stmt.body:
        yield stmt.body


def _constants(stmt: Stmt) -> Iterator[Block]:
    for n, operand in enumerate(stmt.operands):
        if operand.operands:
            yield (replace(stmt, operands=_with(stmt.operands, n, Expr("1.5"))),)


def _simplifications(stmt: Stmt) -> Iterator[Block]:
    for n, operand in enumerate(stmt.operands):
        for simpler in _simpler(operand):
            yield (replace(stmt, operands=_with(stmt.operands, n, simpler)),)


def _edited(block: Block, edits: Edits) -> Iterator[Block]:
    for n, stmt in enumerate(block):
        for replacement in edits(stmt):
            yield _with(block, n, *replacement)
        for body in _edited(stmt.body or (), edits):
            yield _with(block, n, replace(stmt, body=body))
        for otherwise in _edited(stmt.otherwise, edits):
            yield _with(block, n, replace(stmt, otherwise=otherwise))


def _candidates(kernel: Kernel, edits: Edits) -> list[Kernel]:
    bodies = [replace(kernel, body=pruned(body)) for body in _edited(kernel.body, edits)]
    prologues = [replace(kernel, prologue=each) for each in _edited(kernel.prologue, edits)]
    # Deleting the early return would break the loops that count on the sizes.
    return bodies if edits is _deletions else bodies + prologues


def shrink(kernel: Kernel, fails: Callable[[Kernel], bool], seconds: float) -> Kernel:
    """The smallest kernel found in the time for which `fails` still holds."""
    deadline = time.monotonic() + seconds
    tried = {program_text([kernel])}

    def is_better(candidate: Kernel) -> bool:
        text = program_text([candidate])
        if text in tried or not has_loop(candidate) or time.monotonic() > deadline:
            return False
        tried.add(text)
        return fails(candidate)

    while True:
        before = kernel
        for edits in (_deletions, _constants, _simplifications):
            # After a success the next edit has moved to this position, so the scan goes on from it.
            position, candidates = 0, _candidates(kernel, edits)
            while position < len(candidates):
                if is_better(candidates[position]):
                    kernel = candidates[position]
                    candidates = _candidates(kernel, edits)
                else:
                    position += 1
        if kernel is before:
            return kernel


def shrink_finding(finding: Finding, setup: Setup, seconds: float) -> Finding:
    """Keeps the kind of failure, and keeps the source free of undefined behaviour."""
    smallest = finding

    def fails(kernel: Kernel) -> bool:
        nonlocal smallest
        try:
            failure = check([kernel], setup)
        except CommandError:  # the edit broke the source
            return False
        if not failure or failure.kind != finding.failure.kind or not is_well_defined([kernel]):
            return False
        smallest = Finding([kernel], failure)
        return True

    if len(finding.kernels) == 1:
        shrink(finding.kernels[0], fails, seconds)
    return smallest
