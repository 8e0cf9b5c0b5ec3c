"""Each program in programs/ must build with nvcc, and print the same on the stand-in for CUDA.

These two take minutes, so they are for a few programs unless CUDA_TESTS=all. With that, each also
runs without optimisation, and with each grid cut into small parts.
"""

import os

import pytest

from support.cuda import NVCC, ORDERS, TARGET, THOROUGH, build_for_stand_in, build_with_nvcc
from support.programs import FOLDER, FOR_CUDA, VALID
from support.toolchain import GCC, STENCILCC, TEST_ENVIRONMENT, run

IR_ROUND_TRIP = os.environ.get("IR_ROUND_TRIP", STENCILCC.with_name("ir_round_trip"))
QUICK = ("device/", "thomas_", "older_c")
CHOSEN = [each for each in FOR_CUDA if THOROUGH or any(part in each.name for part in QUICK)]
PLANE = "for (int j = 1; j < n; ++j) for (int i = 1; i < n; ++i)"
REFUSED = [program for program in VALID if program.cuda_refusal]


def each(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.name)


def flags_of(program):
    return [f"-I{FOLDER}", f"-I{program.path.parent}", *program.flags_for("cuda")]


@each(CHOSEN)
def test_same_results_on_the_stand_in(program, tmp_path):
    expected = program.expected(GCC, tmp_path)
    ways = [((), ())]
    if THOROUGH:
        ways += [(("--pipeline", "none"), ()), ((), ("-DSTENCIL_MAX_BLOCKS=2",))]
    for translation, build in ways:
        output = program.translate_into(tmp_path, *TARGET, *translation)
        binary = tmp_path / "program"
        flags = [
            "-O1",
            "-Wall",
            "-Wextra",
            "-Wno-stringop-overflow",
            *build,
            *flags_of(program),
        ]
        assert build_for_stand_in(output, *flags, into=binary) == ""
        for order in ORDERS:
            assert run(binary, env={**TEST_ENVIRONMENT, **order}).stdout == expected, order


@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed, so no output is built with it")
@each(CHOSEN if THOROUGH else CHOSEN[::2])
def test_nvcc_builds_it_without_warnings(program, tmp_path):
    output = program.translate_into(tmp_path, *TARGET)
    assert build_with_nvcc(output, *flags_of(program), into=tmp_path / "program") == ""


@each([program for program in FOR_CUDA if THOROUGH or program.is_one_in(2)])
def test_oir_parses_back_and_has_threads(program):
    text = program.translate(*TARGET, "--emit", "oir").stdout
    assert run(IR_ROUND_TRIP, stdin=text).stdout == text
    if "parallel" in program.expects and "sequential" not in program.lines("cuda"):
        assert " spread(" in text


@each([program for program in FOR_CUDA if program.cuda_remarks])
def test_remarks(program, tmp_path):
    remarks = program.translate(*TARGET, "--explain=all", "-o", tmp_path / "output.cu").stderr
    assert [text for text in program.cuda_remarks if text not in remarks] == []


@each(REFUSED)
def test_refused_with_the_cause(program, tmp_path):
    result = program.translate(*TARGET, "-Werror", "-o", tmp_path / "output.cu", check=False)
    assert result.returncode == 1
    assert "cannot move to a device" in result.stderr
    assert program.cuda_refusal in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("body", "is_hot"),
    [
        ("for (int i = 1; i < n; ++i) a[i] += a[i - 1];", True),
        (f"{PLANE} a[j * n + i] += a[j * n + i - 1] + a[(j - 1) * n + i];", True),
        (
            f"for (int t = 0; t < n; ++t) {{ {PLANE} a[j * n + i] *= 2; {PLANE} *b += a[i]; }}",
            True,
        ),
        (f"{PLANE} a[j * n + i] *= 2; for (int i = 1; i < n; ++i) b[i] += b[i - 1];", False),
        (
            "for (int i = 0; i < n; ++i) a[i] *= 2; for (int i = 1; i < 4; ++i) b[i] += b[i - 1];",
            False,
        ),
    ],
)
def test_a_hot_nest_on_one_thread_is_a_warning(body, is_hot, tmp_path):
    source = tmp_path / "kernel.cpp"
    source.write_text(f"#pragma stencil kernel\nvoid f(int n, double* a, double* b) {{\n{body}\n}}")
    messages = run(STENCILCC, source, *TARGET).stderr
    assert ("warning: this nest runs on one GPU thread" in messages) == is_hot


@pytest.mark.parametrize(
    ("first", "is_a_loop"),
    [("1", False), ("1 + (j + c) % 2", False), ("j & 1", False), ("j", False), ("at[j]", True)],
)
def test_a_row_is_a_loop_only_if_the_host_cannot_bound_its_length(first, is_a_loop, tmp_path):
    source = tmp_path / "kernel.c"
    source.write_text(
        "#pragma stencil kernel\nvoid f(int n, int c, const int* restrict at, double a[n][n]) {\n"
        f"for (int j = 0; j < n; ++j) for (int i = {first}; i < n; i += 2) a[j][i] = 1; }}"
    )
    run(STENCILCC, source, *TARGET, "-o", tmp_path / "kernel.cu")
    text = (tmp_path / "kernel.cu").read_text()
    assert ("x().share(" in text, "x().takes(i" in text) == (is_a_loop, not is_a_loop)


def test_two_headers_of_one_name_keep_their_own_kernels(tmp_path):
    for part, formula in (("ocean", "a[i] + 1"), ("air", "a[i] * 3")):
        (tmp_path / part).mkdir()
        (tmp_path / part / "step.h").write_text(
            f"#ifndef {part}_H\n#define {part}_H\nnamespace {part} {{\n#pragma stencil kernel\n"
            f"inline void step(int n, int* a) {{ for (int i = 0; i < n; ++i) a[i] = {formula}; }}\n"
            "}\n#endif\n"
        )
        run(STENCILCC, tmp_path / part / "step.h", *TARGET, "-o", tmp_path / f"{part}.h")
    (tmp_path / "main.cu").write_text(
        '#include "ocean.h"\n#include "air.h"\n#include "ocean.h"\n'
        "int main() { int a[] = {4}; ocean::step(1, a); air::step(1, a); return a[0]; }\n"
    )
    build_for_stand_in(tmp_path / "main.cu", "-DSTENCIL_STRICT", into=tmp_path / "main")
    assert run(tmp_path / "main", check=False, env=TEST_ENVIRONMENT).returncode == 15


def test_a_function_of_real_numbers_is_never_given_an_integer():
    """A device has no such overloads, though the stand-in's host has."""
    (program,) = (each for each in FOR_CUDA if "names_and_calls" in each.name)
    code = program.translate(*TARGET).stdout
    for name in ("isnan", "isfinite", "signbit", "isinf", "lround"):
        assert f" {name}(double(a[i]))" in code
