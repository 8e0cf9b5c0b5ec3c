"""Each program in programs/ must print the same on every backend of GridTools.

A build takes up to a minute, so each backend gets one program unless GRIDTOOLS_TESTS=all.
"""

import os
import re

import pytest

from support import gridtools
from support.cuda import NVCC, ORDERS
from support.programs import FOLDER, FOR_ALL_TARGETS
from support.toolchain import CLANG, GCC, STENCILCC, TEST_ENVIRONMENT, run

IR_ROUND_TRIP = os.environ.get("IR_ROUND_TRIP", STENCILCC.with_name("ir_round_trip"))
WARNINGS = ("-Wall", "-Wextra", "-Wno-stringop-overflow")
BUILDS = {
    "cpu_ifirst": (GCC, "-O2", "-march=native"),
    "cpu_kfirst": (GCC, "-O1", "-fsanitize=address"),
    "naive": (CLANG, "-O1"),
}
QUICK = {
    "cpu_ifirst": ("stages/extents",),
    "cpu_kfirst": ("stages/windows",),
    "naive": ("stages/powers",),
    "gpu": ("stages/skipped_levels",),
    "nvcc": ("hazards/names",),
}
needs_gridtools = pytest.mark.skipif(bool(gridtools.absence()), reason=gridtools.absence())


def chosen(backend):
    return [
        each
        for each in FOR_ALL_TARGETS
        if gridtools.THOROUGH or each.name.startswith(QUICK[backend])
    ]


def each(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.name)


def translated(program, folder, *flags):
    output = folder / "output.cpp"
    program.translate(*gridtools.TARGET, "-o", output, *flags)
    return output


def flags_of(program):
    return [f"-I{FOLDER}", f"-I{program.path.parent}", *program.flags_for("gridtools")]


@needs_gridtools
@pytest.mark.parametrize(
    ("backend", "program"),
    [(backend, program) for backend in BUILDS for program in chosen(backend)],
    ids=lambda value: getattr(value, "name", value),
)
def test_same_results_on_a_cpu(backend, program, tmp_path):
    compiler, *flags = BUILDS[backend]
    flags += [*(WARNINGS if compiler is GCC else ["-w"]), *flags_of(program)]
    output, binary = translated(program, tmp_path), tmp_path / "program"
    assert gridtools.build_for_cpu(output, backend, *flags, into=binary, compiler=compiler) == ""
    expected = program.expected(compiler, tmp_path)
    for threads in ("1", "3"):
        assert run(binary, env={**TEST_ENVIRONMENT, "OMP_NUM_THREADS": threads}).stdout == expected


@needs_gridtools
@each(chosen("gpu"))
def test_same_results_with_the_caches_of_the_gpu_backend(program, tmp_path):
    output, binary = translated(program, tmp_path), tmp_path / "program"
    flags = ["-O0", "-DSTAND_IN_ALL_MANAGED", *flags_of(program)]
    gridtools.build_gpu_for_stand_in(output, *flags, into=binary)
    expected = program.expected(GCC, tmp_path)
    for order in ORDERS:
        assert run(binary, env={**TEST_ENVIRONMENT, **order}).stdout == expected, order


@needs_gridtools
@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed, so no output is built with it")
@each(chosen("nvcc"))
def test_nvcc_compiles_it_without_warnings(program, tmp_path):
    assert gridtools.compile_with_nvcc(translated(program, tmp_path), *flags_of(program)) == ""


@each([each for each in FOR_ALL_TARGETS if gridtools.THOROUGH or not each.is_one_in(2)])
def test_oir_parses_back(program):
    result = program.translate(*gridtools.TARGET, "--emit", "oir")
    assert run(IR_ROUND_TRIP, stdin=result.stdout).stdout == result.stdout
    assert "computation over(" in result.stdout or gridtools.WARNING in result.stderr


@each(
    [
        each
        for each in FOR_ALL_TARGETS
        if re.match("core/(hdiff|vadv|heat|jacobi|thomas)", each.name)
    ]
)
def test_every_nest_of_the_core_cases_is_a_stage(program, tmp_path):
    assert "GT_FUNCTION static void apply" in translated(program, tmp_path, "-Werror").read_text()


@each([each for each in FOR_ALL_TARGETS if each.marks("gridtools", "explain")])
def test_remarks_and_text(program, tmp_path):
    output = tmp_path / "output.cpp"
    remarks = program.translate(*gridtools.TARGET, "--explain=all", "-Werror", "-o", output).stderr
    code = re.sub(r"// gridtools: .*", "", output.read_text())
    assert [text for text in program.marks("gridtools", "explain") if text not in remarks] == []
    assert [text for text in program.marks("gridtools", "output") if text not in code] == []
