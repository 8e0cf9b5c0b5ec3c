"""Each program in programs/ must print the same once it is translated.

docs/development.md lists the `// name: value` lines that a program may hold.
"""

import os
import re
import shlex

import pytest

from support.diagnostics import parse_diagnostics
from support.toolchain import (
    CLANG,
    GCC,
    ROOT,
    SANITIZE,
    STENCILCC,
    TEST_ENVIRONMENT,
    run,
    sources_in,
)

FOLDER = ROOT / "tests/programs"
IR_ROUND_TRIP = os.environ.get("IR_ROUND_TRIP", STENCILCC.with_name("ir_round_trip"))
WARNINGS = ("-Wall", "-Wextra", "-Werror")
BUILDS = {
    "optimised": (GCC, "-O3", "-march=native", *WARNINGS),
    "sanitised": (GCC, "-O1", *SANITIZE),
    "clang": (CLANG, "-O2", "-march=native"),
}
SHOW_TEAMS = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team of %N"}
DIRECTIVE = re.compile(r"^\s*// (expect|(?:build-)?flags|(?:explain|output)(?:-not)?): (.*)$", re.M)


class Program:
    def __init__(self, path):
        self.path = path
        self.name = str(path.relative_to(FOLDER))
        self.text = path.read_text()
        self.expects = set(self.words("expect"))
        self.build_flags = [f"-I{FOLDER}", f"-iquote{path.parent}", *self.words("build-flags")]

    def lines(self, directive):
        return [value.strip() for name, value in DIRECTIVE.findall(self.text) if name == directive]

    def words(self, directive):
        return shlex.split(" ".join(self.lines(directive)))

    def translate(self, *flags, check=True):
        own = self.words("flags")
        if "--pipeline" in flags and "--pipeline" in own:
            position = own.index("--pipeline")
            del own[position : position + 2]
        command = [STENCILCC, self.path, f"-I{FOLDER}", *flags, *own]
        return run(*command, check=check, cwd=self.path.parent, timeout=60)

    def translate_into(self, folder, *flags):
        output = folder / f"output{self.path.suffix}"
        self.translate("-Werror", "-o", output, *flags)
        return output

    def expected(self, compiler, folder):
        flags = ["-O1", "-w", f"-I{ROOT}/share/include", *self.build_flags]
        source = compiler.build_source(self.path, *flags, into=folder / "source")
        printed = run(source).stdout
        assert printed, "the program prints nothing"
        return printed

    def check_output(self, output, expected, compiler, *flags):
        """Builds and runs a translation. Returns whether a team of threads started."""
        # Either keeps small calls on the tuned code.
        strict = "-DSTENCIL_MIN_WORK=0" if "fallback" in self.expects else "-DSTENCIL_STRICT"
        binary = compiler.build_output(
            output, *flags, strict, *self.build_flags, into=output.with_suffix("")
        )
        for threads in ("1", "2", "5"):
            result = run(binary, env={**TEST_ENVIRONMENT, **SHOW_TEAMS, "OMP_NUM_THREADS": threads})
            # GCC's run-time library reports teams on standard error, Clang's on standard output.
            printed = re.sub(r"team of \d+\n", "", result.stdout)
            assert printed == expected, f"wrong result on {threads} threads"
        return re.search(r"team of [2-5]", result.stdout + result.stderr) is not None


PROGRAMS = [Program(path) for path in sources_in(FOLDER)]
VALID = [program for program in PROGRAMS if "error" not in program.expects]
INVALID = [program for program in PROGRAMS if "error" in program.expects]


def each(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.name)


def parallel_regions(code):
    return len(re.findall(r"^\s*#\s*pragma\s+omp\s+parallel", code, re.M))


def check_text(program, directive, text):
    for wanted in program.lines(directive):
        assert wanted in text, f"`{wanted}` is missing from:\n{text}"
    for unwanted in program.lines(f"{directive}-not"):
        assert unwanted not in text, f"`{unwanted}` occurs in:\n{text}"


@each(VALID)
def test_same_results(program, tmp_path):
    output = program.translate_into(tmp_path)
    # A program may depend on its compiler, so each output is compared with its compiler's source.
    expected = {compiler: program.expected(compiler, tmp_path) for compiler in (GCC, CLANG)}
    for build, (compiler, *flags) in BUILDS.items():
        print(f"build: {build}")
        team_started = program.check_output(output, expected[compiler], compiler, *flags)
        assert team_started or "parallel" not in program.expects, "no team of threads started"

    print("build: --pipeline none")
    output = program.translate_into(tmp_path, "--pipeline", "none")
    program.check_output(output, expected[GCC], GCC, "-O1", *WARNINGS)


@each(VALID)
def test_text(program, tmp_path):
    code = program.translate_into(tmp_path).read_text()
    again = tmp_path / "again"
    remarks = program.translate("-Werror", "--explain", "-o", again).stderr
    assert again.read_text() == code, "two runs wrote different bytes"
    if "parallel" in program.expects:
        assert parallel_regions(code) > parallel_regions(program.text), "no new parallel region"
    # The directives are copied with the rest of the file, and would always match themselves.
    check_text(program, "output", DIRECTIVE.sub("", code))
    check_text(program, "explain", DIRECTIVE.sub("", remarks))


@each(VALID)
def test_stages_parse_back(program):
    for stage in ("defir", "gtir", "oir"):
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
