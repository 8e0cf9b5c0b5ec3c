"""Generated code, with just enough structure to be printed and shrunk.

A node is a piece of text in which $0, $1 and so on stand for its operands.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

CONDITIONAL, SUM, PRODUCT, ATOM = range(4)


@dataclass(frozen=True)
class Expr:
    text: str
    operands: tuple["Expr", ...] = ()
    precedence: int = ATOM
    needs: tuple[int, ...] = ()  # the precedence below which each operand gets parentheses
    guarded: bool = False  # the first operand is in bounds only inside this node

    def __str__(self) -> str:
        texts = [str(operand) for operand in self.operands]
        for n, need in enumerate(self.needs):
            if self.operands[n].precedence < need:
                texts[n] = f"({texts[n]})"
        return _fill(self.text, texts)


@dataclass(frozen=True)
class Stmt:
    text: str
    operands: tuple[Expr, ...] = ()
    body: tuple["Stmt", ...] | None = None
    otherwise: tuple["Stmt", ...] = ()
    declares: str | None = None
    unwraps: bool = False  # the body is still valid without this statement around it
    closing: str = "}"


Block = tuple[Stmt, ...]


def _fill(text: str, operands: Sequence[object]) -> str:
    return re.sub(r"\$(\d)", lambda match: str(operands[int(match[1])]), text)


def binary(left: Expr, operator: str, right: Expr) -> Expr:
    level = SUM if operator in "+-" else PRODUCT
    return Expr(f"$0 {operator} $1", (left, right), level, (level, level + 1))


def assign(target: str, value: Expr, operator: str = "=") -> Stmt:
    return Stmt(f"{target} {operator} $0;", (value,))


def declare(type_name: str, name: str, value: Expr) -> Stmt:
    return Stmt(f"{type_name} {name} = $0;", (value,), declares=name)


def lines(block: Iterable[Stmt]) -> list[str]:
    result = []
    for stmt in block:
        head = _fill(stmt.text, stmt.operands)
        if stmt.body is None:
            result.append(head)
            continue
        result += [f"{head} {{", *indented(stmt.body)]
        if stmt.otherwise:
            result += ["} else {", *indented(stmt.otherwise)]
        result.append(stmt.closing)
    return result


def indented(block: Iterable[Stmt]) -> list[str]:
    return [f"  {line}" for line in lines(block)]


def mentions(code: Iterable[str], name: str) -> bool:
    return re.search(rf"\b{name}\b", "\n".join(code)) is not None


def pruned(block: Block, after: Block = ()) -> Block:
    """Drops empty loops and branches, and declarations that neither the block nor `after` uses."""
    kept: Block = ()
    for stmt in reversed(block):
        if stmt.body is not None:
            stmt = replace(stmt, body=pruned(stmt.body), otherwise=pruned(stmt.otherwise))
            if not stmt.body and not stmt.otherwise:
                continue
        if stmt.declares is None or mentions(lines(kept + after), stmt.declares):
            kept = (stmt, *kept)
    return kept
