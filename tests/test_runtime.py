"""What translated code does at run time: --verify and the environment variables."""

import os
import platform
import re
import signal

import pytest

from support import math_tables
from support.toolchain import CLANG, GCC, ROOT, STENCILCC, TEST_ENVIRONMENT, cflags, run

PROGRAMS = ROOT / "tests/runtime"

FLAGS = ("-O1", "-Wall", "-Wextra", "-Werror", "-DSTENCIL_MIN_WORK=0")
STRICT = "-DSTENCIL_STRICT"
KERNELS = {
    "verified.c": ["smooth", "relax", "count_up", "total", "widen"],
    "verified.cpp": ["advance", "scale", "rotate", "keep"],
}


def translate(name, *options):
    return run(STENCILCC, PROGRAMS / name, "-Werror", *options).stdout


def build(folder, name, code, *flags, compiler=GCC):
    output = folder / name
    output.write_text(code)
    return compiler.build_output(output, *FLAGS, *flags, into=folder / "program")


def start(program, *arguments, check=True, **variables):
    return run(program, *arguments, check=check, env=TEST_ENVIRONMENT | variables)


def after_tuned(code, kernel, statement):
    """Makes a kernel's tuned code end with one more statement."""
    end = re.search(
        rf'STENCIL_ENTER(?:_UNLESS)?\("{kernel}".*?((?:return )?stencil_leave)', code, re.S
    ).start(1)
    return f"{code[:end]}{statement}\n{code[end:]}"


def agreeing(result):
    return re.findall(r"^stencilcc: note: (\w+) agrees with its original", result.stderr, re.M)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    program = tmp_path_factory.mktemp("source") / "program"
    return {name: run(GCC.build_source(PROGRAMS / name, into=program)).stdout for name in KERNELS}


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=lambda compiler: compiler.c)
@pytest.mark.parametrize("name", KERNELS)
def test_right_code_verifies(name, compiler, expected, tmp_path):
    flags = ["-fsanitize=address,undefined"] if compiler is GCC else []
    program = build(tmp_path, name, translate(name, "--verify"), STRICT, *flags, compiler=compiler)
    quiet = start(program)
    assert (quiet.stdout, quiet.stderr) == (expected[name], "")
    assert agreeing(start(program, STENCIL_VERIFY_LOG="1")) == KERNELS[name]
    assert start(program, STENCIL_VERIFY_LOG="1", STENCIL_ORIGINAL="all").stderr == ""


def test_differences_in_c_are_located(expected, tmp_path):
    code = translate("verified.c", "--verify")
    code = after_tuned(code, "smooth", "grid[3][2] = 0.25; grid[4][1] = 0.25;")
    code = after_tuned(code, "relax", "stencil_swap(u, v);")
    code = after_tuned(code, "count_up", "*calls = -3;")
    code = after_tuned(code, "total", "*sum *= 1.001;")
    code = after_tuned(code, "widen", "out[2 * ni + 3] = -0.0L;")
    result = start(build(tmp_path, "edited.c", code), STENCIL_VERIFY_LOG="1")
    assert result.stdout == expected["verified.c"]
    assert re.findall(r"error: (\w+) differs from its original at (.*)", result.stderr) == [
        ("smooth", "grid[3][2]"),
        ("relax", "u"),
        ("count_up", "calls"),
        ("total", "sum"),
        ("widen", "out[19], index (2, 3)"),
    ]
    assert "tuned:    0x1p-2 (0.25)\n" in result.stderr
    assert "original: what v was on entry\n  tuned:    what u was on entry\n" in result.stderr
    assert "tuned:    0xfffffffd (-3)\n" in result.stderr
    assert "original: 0x0p+0 (0)\n  tuned:    -0x0p+0 (-0)\n" in result.stderr
    assert agreeing(result) == []


def test_harmless_differences_pass(expected, tmp_path):
    code = translate("verified.c", "--verify")
    code = after_tuned(code, "total", "*sum *= 1 + 1e-13;")
    code = after_tuned(code, "widen", "out[0] = -out[0];")  # A NaN.
    code = after_tuned(code, "count_up", "work[0] = 99;")
    result = start(build(tmp_path, "edited.c", code, STRICT), STENCIL_VERIFY_LOG="1")
    assert result.stdout == expected["verified.c"]
    assert agreeing(result) == KERNELS["verified.c"]


def test_differences_in_cpp_are_located(expected, tmp_path):
    code = translate("verified.cpp", "--verify")
    code = after_tuned(code, "advance", "now[5] = 0.25;")
    code = after_tuned(code, "rotate", "z[1] = {2, 4};")
    result = start(build(tmp_path, "edited.cpp", code))
    assert result.stdout == expected["verified.cpp"]
    assert "advance differs from its original at now[5]\n" in result.stderr
    assert "tuned:    0x1p+1 (2) + i * 0x1p+2 (4)\n" in result.stderr


def test_false_promise_aborts_when_strict(tmp_path):
    program = build(tmp_path, "out.cpp", translate("false_promise.cpp", "--verify"), STRICT)
    result = start(program, check=False, STENCIL_THREADS="4")
    assert result.returncode == -signal.SIGABRT
    assert "pass_on differs from its original at value[" in result.stderr


def test_stores_that_depend_on_data_are_verified(tmp_path):
    code = translate("scatter.c", "--verify")
    ran = start(build(tmp_path, "out.c", code, STRICT), STENCIL_VERIFY_LOG="1")
    assert ran.stdout == "2 3 1\n"
    assert "agrees with its original in 3 values" in ran.stderr


def test_no_memory_for_the_copies(expected, tmp_path):
    code = translate("verified.c", "--verify")
    program = build(tmp_path, "out.c", code, "-D__builtin_malloc(bytes)=((void)(bytes), (void*)0)")
    result = start(program, STENCIL_VERIFY_LOG="1")
    assert result.stdout == expected["verified.c"]
    assert result.stderr.count("smooth runs its original code: there is no memory for the cop") == 1
    assert agreeing(result) == []


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A program whose tuned loops print the size of their team."""
    report = 'if (i == 0) printf("%s:%d ", entry.kernel_, omp_get_num_threads());'
    loop = r"(#pragma omp for.*\n *for \(.*\))\n(.*)"
    code, count = re.subn(loop, rf"\1 {{ {report} \2 }}", translate("team.c"))
    code = "#include <omp.h>\n#include <stdio.h>\n" + code
    code = code.replace(
        "// The test puts its report here.", r'printf("parts %d\n", stencil_threads());'
    )
    assert count == 2
    return build(tmp_path_factory.mktemp("team"), "team.c", code, STRICT)


@pytest.mark.parametrize(
    ("names", "tuned"),
    [("", "first second"), ("first", "second"), ("x,second", "first"), ("second,first", ""),
     ("all", ""), ("firs,seconds", "first second")],
)  # fmt: skip
def test_switching_back_to_the_original(team, names, tuned):
    result = start(team, STENCIL_ORIGINAL=names)
    assert (re.findall(r"(\w+):", result.stdout), result.stderr) == (tuned.split(), "")


def test_thread_count(team):
    result = start(team, STENCIL_THREADS="3", OMP_NUM_THREADS="2")
    assert (result.stdout, result.stderr) == ("first:3 second:3 parts 3\n", "")


@pytest.mark.parametrize("value", ["0", "-1", "two", "3x", "4097", "9" * 30])
def test_bad_thread_count(team, value):
    result = start(team, STENCIL_THREADS=value, OMP_NUM_THREADS="2")
    assert result.stdout == "first:2 second:2 parts 2\n"
    assert result.stderr.count(f"warning: STENCIL_THREADS={value} is ignored") == 1


@pytest.mark.parametrize(("levels", "size"), [("1", 1), ("2", 3)])
def test_inside_the_callers_team(team, levels, size):
    result = start(team, "nested", STENCIL_THREADS="3", OMP_MAX_ACTIVE_LEVELS=levels)
    assert result.stdout == f"first:{size} second:{size} parts {size}\n"


@pytest.mark.parametrize("suffix", [".c", ".cpp"])
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=lambda compiler: compiler.c)
def test_users_macros_leave_the_headers_alone(compiler, suffix, tmp_path):
    names = "A B N T Field value is_same cold weak unused cleanup min max count index first"
    source = tmp_path / f"user{suffix}"
    source.write_text("#include <stencil/verify.h>\nint is_int = STENCILCC_HAS_TYPE(1, int);\n")
    standard = "-std=c99" if suffix == ".c" else "-std=c++11"
    macros = [f"-D{name}=)" for name in names.split()]
    command = [*compiler.command(source), standard, *cflags(), *FLAGS, *macros]
    assert run(*command, "-fsyntax-only", source).stderr == ""


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_vector_math_is_used_only_where_it_is_allowed(compiler, tmp_path):
    code = translate("vector_math.c")
    allowed, forbidden = code.split("int exact_tuned")
    for name in ("stencil_exp(", "stencil_pow(", "stencil_logf("):
        assert name in allowed
        assert name not in forbidden
    program = build(tmp_path, "output.c", code, "-O2", STRICT, compiler=compiler)
    loose, exact = map(float, start(program).stdout.split())
    assert loose < 1e-6
    assert exact == 0
    if compiler is GCC and platform.machine() == "x86_64":
        assert re.search(r"_ZGV\w+_exp\b", run("nm", "-D", program).stdout)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the vector functions are x86-64's")
@pytest.mark.parametrize(
    ("listed", "in_vectors"), [("exp tanh", {"exp", "tanh"}), ("exp", {"exp"}), ("", set())]
)
def test_vector_math_calls_only_what_the_c_library_has(listed, in_vectors, tmp_path):
    """The headers stand for those of glibc 2.35, of 2.22 to 2.34, and of a library with none."""
    (tmp_path / "bits").mkdir()
    macros = "".join(f"#define __DECL_SIMD_{name}\n" for name in listed.split())
    (tmp_path / "bits/libm-simd-decl-stubs.h").write_text(macros)
    loop = "for (int i = 0; i < n; ++i) a[i] = {0}(a[i]);"
    kernel = "double {0}(double);\n#pragma stencil kernel vector_math\n"
    kernel += "void all_{0}(int n, double* a) {{ " + loop + " }}\n"
    source, output = tmp_path / "source.c", tmp_path / "output.c"
    source.write_text(kernel.format("exp") + kernel.format("tanh"))
    run(STENCILCC, source, "-Werror", "-o", output)
    assembly = run(GCC.c, "-O2", *cflags(), f"-I{tmp_path}", "-S", output, "-o", "-").stdout
    assert set(re.findall(r"_ZGV[a-z]N\d+v_(\w+)", assembly)) == in_vectors


def test_structs_and_tables_are_verified(tmp_path):
    code = translate("items.c", "--verify")
    said = start(build(tmp_path, "right.c", code, STRICT), STENCIL_VERIFY_LOG="1").stderr
    assert "push agrees with its original in 24 values" in said
    assert "relax agrees with its original" in said

    code = after_tuned(code, "push", "cells[4].speed[2] = 0.5;")
    code = after_tuned(code, "relax", "a[3][2] = -1;")
    said = start(build(tmp_path, "wrong.c", code)).stderr
    assert "push differs from its original at cells[4].speed[2]" in said
    assert re.search(r"relax differs from its original at \w\[3\]\[2\]", said)


def test_small_calls_run_the_original_code(tmp_path):
    def ran(program, steps, points):
        result = start(program, steps, points, "0")
        assert result.stderr == ""
        return result.stdout.strip()

    code, usual = translate("small.c"), "-USTENCIL_MIN_WORK"
    program = build(tmp_path, "usual.c", code, usual)
    assert ran(program, "1", "100") == "original"
    assert ran(program, "1", "100000") == ran(program, "1000", "100") == "tuned"
    assert "runs its original code" in start(program, "1", "100", "1").stderr
    assert ran(build(tmp_path, "strict.c", code, usual, STRICT), "1", "100") == "tuned"
    assert "stencil_is_small" not in translate("small.c", "--verify")
    assert "stencil_is_small" in translate("small.c", "-DWITH_SIMD", "--", "-fopenmp")


def test_tiles_in_time_visit_each_point_once_and_in_order(tmp_path):
    code = (PROGRAMS / "tile_walk.c").read_text()
    knobs = ("-DSTENCIL_MIN_TILE=2", "-DSTENCIL_CACHE_BYTES=8192")
    program = build(tmp_path, "tile_walk.c", code, *knobs)
    assert start(program, OMP_NUM_THREADS="1").stdout == "0 faults; none cuts both axes\n"
    for threads in ("12", "61"):
        assert start(program, OMP_NUM_THREADS=threads).stdout == "0 faults; some cut both axes\n"


def test_a_check_ends_the_program_as_its_source_does(tmp_path):
    def ending(program, kernel):
        result = start(program, kernel, check=False, OMP_NUM_THREADS="3")
        return result.returncode, result.stdout, result.stderr

    code = translate("exits.c")
    assert "stencil_exit_later" in code
    source = GCC.build_source(PROGRAMS / "exits.c", into=tmp_path / "source")
    output = build(tmp_path, "exits.c", code, STRICT)
    for kernel in ("threads", "two_checks", "later_nest", "later_iteration", "formula", "backward"):
        assert ending(source, kernel)[0] == 3
        assert ending(output, kernel) == ending(source, kernel), kernel


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=lambda compiler: compiler.c)
def test_vector_functions_have_the_bits_of_the_library(compiler, tmp_path):
    """MATH_TESTS=all takes a billion inputs and every float."""
    is_full = os.environ.get("MATH_TESTS") == "all" and compiler is GCC
    code = (PROGRAMS / "lane_math.c").read_text()
    flags = ("-O2", "-march=native", "-frounding-math")
    program = build(tmp_path, "lane_math.c", code, *flags, compiler=compiler)
    sizes = ("1000000000", "1") if is_full else ("1000000", "4001")
    assert run(program, *sizes, timeout=3600).stdout.startswith("0 differ")


def test_another_library_gets_scalar_calls(tmp_path):
    other = """
        double __real_exp(double);
        double __wrap_exp(double x) { return __real_exp(x) * (x > 3.9 ? 1 + 0x1p-52 : 1); }
    """
    code = (PROGRAMS / "lane_math.c").read_text() + other
    program = build(tmp_path, "lane_math.c", code, "-O2", "-march=native", "-Wl,--wrap=exp")
    assert start(program, "100000", "40001").stdout == "0 differ, 0% in vectors\n"


def test_the_tables_of_the_vector_functions_are_current():
    assert (ROOT / "share/include/stencil/math_tables.h").read_text() == math_tables.header()


def test_lanes_build_with_sanitizers_for_the_plainest_processor():
    code = translate("narrow_masks.c")
    assert "stencil_where" in code
    flags = ["-O1", "-fsanitize=address,undefined", "-S", "-o", "-", "-xc", "-"]
    assert "damp_tuned" in run("gcc", *cflags(), *flags, stdin=code).stdout
