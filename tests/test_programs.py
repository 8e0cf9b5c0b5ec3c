"""Each program in programs/ must print the same once it is translated.

docs/development.md lists the `// name: value` lines that a program may hold.
"""

import functools
import os
import re
import zlib

import pytest

from support.diagnostics import parse_diagnostics
from support.programs import DIRECTIVE, INVALID, VALID
from support.toolchain import CLANG, GCC, SANITIZE, STENCILCC, TEST_ENVIRONMENT, run

IR_ROUND_TRIP = os.environ.get("IR_ROUND_TRIP", STENCILCC.with_name("ir_round_trip"))
WARNINGS = ("-Wall", "-Wextra", "-Werror")
BUILDS = {
    "optimised": ("1 2 5", GCC, "-O3", "-march=native", *WARNINGS),
    "sanitised": ("5", GCC, "-O1", *SANITIZE),
    "clang": ("1 2", CLANG, "-O2", "-march=native"),
}
THOROUGH = os.environ.get("PROGRAM_TESTS") == "all"
ABOUT_PASSES = ("core/", "hazards/", "passes/")
SHOW_TEAMS = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team of %N"}


def check_output(program, output, expected, counts, compiler, *flags):
    """Builds and runs a translation. Returns whether a team of threads started."""
    # Either keeps small calls on the tuned code.
    strict = "-DSTENCIL_MIN_WORK=0" if "fallback" in program.expects else "-DSTENCIL_STRICT"
    binary = compiler.build_output(
        output, *flags, strict, *program.build_flags, into=output.with_suffix("")
    )
    for threads in counts.split():
        result = run(binary, env={**TEST_ENVIRONMENT, **SHOW_TEAMS, "OMP_NUM_THREADS": threads})
        # GCC's run-time library reports teams on standard error, Clang's on standard output.
        printed = re.sub(r"team of \d+\n", "", result.stdout)
        # A program may depend on its compiler, and must then match that compiler's source.
        if printed != expected(GCC):
            assert printed == expected(compiler), f"wrong result on {threads} threads"
    return re.search(r"team of [2-5]", result.stdout + result.stderr) is not None


def some_of(choices, program):
    """One of them, which is always the same for a program, unless PROGRAM_TESTS=all."""
    return choices if THOROUGH else [choices[zlib.crc32(program.name.encode()) % len(choices)]]


def builds_for(program):
    """Their names. The last has no passes."""
    if not (THOROUGH or program.name.startswith(ABOUT_PASSES) or program.is_one_in(4)):
        return ["optimised"]
    others = ["sanitised", *([] if "gcc" in program.expects else ["clang"]), "none"]
    return ["optimised", *some_of(others, program)]


def each(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.name)


def parallel_regions(code):
    return len(re.findall(r"^\s*#\s*pragma\s+omp\s+parallel", code, re.M))


def check_text(program, directive, text):
    for wanted in program.lines(directive):
        assert wanted in text, f"`{wanted}` is missing from:\n{text}"
    for unwanted in program.lines(f"{directive}-not"):
        assert unwanted not in text, f"`{unwanted}` occurs in:\n{text}"


def check_translation(program, output):
    """Translates it into `output`."""
    remarks = program.translate("-Werror", "--explain=all", "-o", output).stderr
    code = output.read_text()
    if THOROUGH or program.is_one_in(5):
        assert program.translate().stdout == code, "two runs wrote different bytes"
    if "parallel" in program.expects:
        assert parallel_regions(code) > parallel_regions(program.text), "no new parallel region"
    # The directives are copied with the rest of the file, and would always match themselves.
    check_text(program, "output", DIRECTIVE.sub("", code))
    check_text(program, "explain", DIRECTIVE.sub("", remarks))


@each(VALID)
def test_same_results(program, tmp_path):
    output = tmp_path / f"output{program.path.suffix}"
    check_translation(program, output)
    expected = functools.cache(lambda compiler: program.expected(compiler, tmp_path))
    for build in builds_for(program):
        if build == "none":
            plain = program.translate_into(tmp_path, "--pipeline", "none")
            check_output(program, plain, expected, "2", GCC, "-O1", *WARNINGS)
            continue
        print(f"build: {build}")
        team_started = check_output(program, output, expected, *BUILDS[build])
        assert team_started or "parallel" not in program.expects, "no team of threads started"


@each(VALID)
def test_stages_parse_back(program):
    for stage in some_of(["defir", "gtir", "oir"], program):
        text = program.translate("--emit", stage).stdout
        assert text, f"--emit {stage} printed nothing"
        assert run(IR_ROUND_TRIP, stdin=text).stdout == text, f"{stage} changed"


@each(INVALID)
def test_refused(program, tmp_path):
    output = tmp_path / f"output{program.path.suffix}"
    output.write_text("earlier")
    result = program.translate("-o", output, check=False)
    assert result.returncode == 1, result.stderr
    assert output.read_text() == "earlier"
    line = program.text[: program.text.index("<- here")].count("\n") + 1
    places = [(d.file, d.line, d.severity) for d in parse_diagnostics(result.stderr)]
    assert (program.path.name, line, "error") in places, result.stderr
