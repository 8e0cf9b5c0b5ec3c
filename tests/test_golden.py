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
        if re.match(r" *((for|while) |STENCIL_BY_[A-Z]+|STENCIL_FOR_EACH_FRONT)\(", line):
            around.append(indent)
        deepest = max(deepest, len(around))
    return deepest


@pytest.mark.parametrize(
    ("target", "most"), [("openmp", 4.0), ("cuda", 4.6), ("gridtools", 5.0), ("mpi", 5.0)]
)
def test_the_examples_translate_to_short_code(target, most, tmp_path):
    """At most so many lines for each line of a kernel, in all the files that are written."""
    written = translated = 0
    for name in KERNELS.split():
        source = (EXAMPLES / name).read_text()
        folder = tmp_path / name
        folder.mkdir()
        run(STENCILCC, name, "--target", target, "-o", folder / name, cwd=EXAMPLES)
        lines = [line for file in folder.iterdir() for line in lines_of(file.read_text())]
        written += len(lines_of(source[source.index("#pragma stencil") :]))
        translated += len(lines)
        assert loop_depth(lines) <= 8, name
        # The user's own lines are not broken, though they gain marks.
        long = [line for line in lines if len(line) > 100 and "STENCILCC_EXACT" not in line]
        # Nor is one test of a pragma, which on ranks may count the points of several loops.
        assert [line for line in long if target != "mpi" or not line.endswith("\\")] == []
    assert translated <= most * written


def test_a_guard_lists_each_array_once():
    code = run(STENCILCC, "wave.c", cwd=EXAMPLES).stdout
    views = re.findall(r"STENCIL_(READS|WRITES|VIEW)\((\w+|\(.*?\)),", code)
    assert views == [("READS", "speed"), ("WRITES", "(now, prev, next)")]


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


def test_a_red_black_sweep_has_a_plain_guard_and_counts_its_rows(tmp_path):
    source = tmp_path / "sweep.c"
    source.write_text(
        "#pragma stencil kernel\nvoid sweep(int colour, int nk, int nj, int ni, double* p) {\n"
        "for (int k = 1; k < nk - 1; ++k) for (int j = 1; j < nj - 1; ++j)\n"
        "  for (int i = 1 + (j + k + colour) % 2; i < ni - 1; i += 2) {\n"
        "    const int c = (k * nj + j) * ni + i;\n"
        "    p[c] = p[c - 1] + p[c + ni] + p[c - nj * ni];\n}}"
    )
    code = run(STENCILCC, source).stdout
    assert "stencil_floor_div" not in code
    assert "ni" in re.search(r"stencil_worth_threads\((.*)", code)[1]
