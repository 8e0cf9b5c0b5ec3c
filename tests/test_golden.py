"""The translations of some examples are kept in golden/, so that a review shows how they change.

UPDATE_GOLDEN=1 rewrites the files. The other tests here keep the output short.
"""

import os
import re

import pytest

from support.toolchain import EXAMPLES, ROOT, STENCILCC, run

GOLDEN = sorted((ROOT / "tests/golden").glob("*.expected"))


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda path: path.stem)
def test_translation(golden):
    code = run(STENCILCC, golden.stem, "-Werror", cwd=EXAMPLES).stdout
    if os.environ.get("UPDATE_GOLDEN") == "1":
        golden.write_text(code)
    assert code == golden.read_text(), "if the change is meant, run again with UPDATE_GOLDEN=1"


KERNELS = (
    "add_square.cpp fdtd.c harris.cpp hdiff.cpp hdiff_scratch.c heat.cpp jacobi.c shallow.c sor.c "
    "vadv.cpp vdiff.c wave.c"
)


def lines_of(text):
    return [line for line in text.splitlines() if line.strip()]


def loop_depth(lines):
    deepest, around = 0, []
    for line in lines:
        if line.lstrip().startswith(("#", "//")):
            continue
        indent = len(line) - len(line.lstrip())
        around = [outer for outer in around if outer < indent]
        if re.match(r" *((for|while) |STENCIL_BY_LINES|STENCIL_FOR_EACH_FRONT)\(", line):
            around.append(indent)
        deepest = max(deepest, len(around))
    return deepest


def test_the_examples_translate_to_short_code():
    written = translated = 0
    for name in KERNELS.split():
        source = (EXAMPLES / name).read_text()
        lines = lines_of(run(STENCILCC, name, cwd=EXAMPLES).stdout)
        written += len(lines_of(source[source.index("#pragma stencil") :]))
        translated += len(lines)
        assert loop_depth(lines) <= 8, name

        start = next(n for n, line in enumerate(lines) if "STENCIL_ENTER" in line)
        end = next(n for n, line in enumerate(lines) if "stencil_ready" in line)
        guard = [
            line for line in lines[start : end + 1] if re.match(r" *(stencil_|if )", line, re.I)
        ]
        views = [line for line in guard if re.match(r" *STENCIL_(READS|WRITES|VIEW)", line)]
        tests = [line for line in guard if line not in views and line[2] != " "]
        assert len(tests) <= 4, name
    assert translated <= 5.1 * written


def test_equivalent_spellings_get_one_schedule():
    """A lambda with a hoisted factor, a macro in exchanged loops, and a work array."""
    program = ROOT / "tests/programs/passes/spellings.cpp"
    text = run(STENCILCC, program, f"-I{program.parents[1]}", "--emit", "oir").stdout
    loops = re.findall(r"^( *for .*) \{", text, re.MULTILINE)
    nests = re.split(r"^(?=  for )", "\n".join(loops) + "\n", flags=re.MULTILINE)[1:]
    hoisted, expanded, stored = nests[:3]
    assert "threads" in hoisted
    assert "by_lines" in hoisted
    assert hoisted == expanded == stored
