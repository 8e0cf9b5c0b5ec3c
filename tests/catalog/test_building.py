"""Each way of building links what was chosen, and the other modes work with calls in the code."""

import os
import shutil
from pathlib import Path

import pytest

from support.catalog import calls_in, entry, libs_for, write_catalog
from support.projects import edit, write
from support.toolchain import EXAMPLES, GCC, ROOT, STENCILCC, run

pytestmark = pytest.mark.usefixtures("project")

MINE = ("--kernel-ext", "mykernels.json")
BLAS = ("--kernel-ext", "cblas")
MATMUL = (EXAMPLES / "extension/matmul.c").read_text()
MAIN = """
#include <stdio.h>
static double a[2500], b[2500], c[2500];
int main(int argc, char** argv) {
  for (int i = 0; i < 2500; ++i) a[i] = 1.0 / (i + 1), b[i] = 1.0 / (i % 7 + 3);
  matmul(50, a, b, argc > 1 ? a : c);
  printf("%.9g\\n", a[77] + c[77]);
}
"""


@pytest.fixture(scope="session")
def built_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(EXAMPLES / "extension", folder, dirs_exist_ok=True)
    run("make", f"STENCILCC={STENCILCC}", "libmykernels.so", cwd=folder)
    return folder


@pytest.fixture
def example(built_example, project):
    """With one more catalog, whose kernel is not chosen and whose library is not there."""
    shutil.copytree(built_example, project, dirs_exist_ok=True)
    write_catalog(Path("other.json"), [entry("ewTan", "tangent", libPath="libgone.so")])


def check_roots(program):
    """It runs from another folder, so it finds its library by itself."""
    assert run(Path(program).absolute(), cwd=Path("/")).stdout == "500500\n"
    needed = run("nm", "-D", "--undefined-only", program).stdout.split()
    assert {"sum_avx", "sqrt_avx"} <= set(needed)


def test_libs(example, project):
    chosen = libs_for("roots.c", *MINE, *BLAS, "--kernel-ext", "other.json")
    assert chosen == [f"{project}/libmykernels.so", f"-Wl,-rpath,{project}", "-fopenmp"]
    assert libs_for("matmul.c", *MINE, *BLAS) == ["-lopenblas", "-fopenmp"]
    assert libs_for("roots.c", "--kernel-ext", "mykernels.json:-1") == ["-fopenmp"]
    Path("libmykernels.so").unlink()
    result = run(STENCILCC, "roots.c", *MINE, "--libs", check=False)
    assert result.returncode == 1
    assert "mykernels.json: error: the 'libPath' of sum_avx" in result.stderr


def test_make(example):
    run("make", f"STENCILCC={STENCILCC}", "STENCILCC_KERNEL_EXT=mykernels.json other.json")
    check_roots("roots")
    assert "mykernels.json" in Path("roots.omp.c.d").read_text()


def test_cmake(example):
    write(
        "CMakeLists.txt",
        f"""
        cmake_minimum_required(VERSION 3.21)
        project(roots C)
        add_executable(stencilcc::stencilcc IMPORTED)
        set_property(TARGET stencilcc::stencilcc PROPERTY IMPORTED_LOCATION "{STENCILCC}")
        include("{ROOT}/share/cmake/stencilcc_translate.cmake")
        add_library(product STATIC matmul.c)
        stencilcc_translate(product SOURCES matmul.c KERNEL_EXT cblas)
        add_executable(roots roots.c)
        target_link_libraries(roots PRIVATE product)
        target_link_options(roots PRIVATE -Wl,-u,matmul)
        stencilcc_translate(roots SOURCES roots.c KERNEL_EXT mykernels.json:1 other.json)
        """,
    )
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    check_roots("build/roots")
    assert "cblas_dgemm" in run("nm", "-D", "build/roots").stdout
    assert "no work to do" in run("cmake", "--build", "build").stdout
    edit("mykernels.json", '"cost": 0.5', '"cost": 5')
    run("cmake", "--build", "build")
    assert "sqrt_scalar" in run("nm", "-D", "build/roots").stdout


def test_launcher(example):
    launch = [STENCILCC, *MINE, *BLAS, "--launch", GCC.c]
    run(*launch, "-c", "roots.c")
    run(*launch, "roots.o", "-o", "roots", "-lm")
    check_roots("roots")
    assert "openblas" not in run("readelf", "-d", "roots").stdout


def test_the_cache_follows_the_catalog(example):
    def kernels(*flags):
        run(STENCILCC, "roots.c", *flags, "--build", "-o", "roots")
        return {word for word in run("nm", "-D", "roots").stdout.split() if "sqrt_" in word}

    assert kernels(*MINE) == {"sqrt_avx"}
    check_roots("roots")
    assert kernels("--kernel-ext", "mykernels.json:-1") == set()
    edit("mykernels.json", '"cost": 0.5', '"cost": 5')
    assert kernels("--kernel-ext", "mykernels.json:1") == {"sqrt_scalar"}


def test_the_examples_kernels_agree(example):
    """On every length around a vector's, and in place."""
    write(
        "lengths.c",
        """
        #include <math.h>
        #pragma stencil kernel use(SUM, SQRT)
        static double f(int n, const double* x, double* y) {
          double s = 0.1;
          for (int i = 0; i < n; ++i) y[i] = sqrt(x[i]);
          for (int i = 0; i < n; ++i) s += x[i];
          return s;
        }
        int main(void) {
          double x[20], y[20];
          for (int i = 0; i < 20; ++i) x[i] = i + 0.3;
          for (int n = 0; n < 20; ++n) f(n, x, y), f(n, y, y);
        }
        """,
    )
    text = Path("lengths.c").read_text()
    for kind, comparison in (("scalar", "stencil_exact"), ("avx", "stencil_close")):
        write("lengths.c", text.replace("SUM, SQRT", f"sum_{kind}, sqrt_{kind}"))
        flags = ["lengths.c", *MINE, "--verify"]
        assert f"(*s), stencil_floating, {comparison}," in run(STENCILCC, *flags).stdout
        result = run(STENCILCC, *flags, "--run", env={"STENCIL_VERIFY_LOG": "1"})
        assert "f agrees" in result.stderr and "error" not in result.stderr


def test_overlap_runs_the_original():
    source = write("product.c", MATMUL + MAIN)
    oracle = GCC.build_source(source, into=Path("oracle").absolute())
    result = run(STENCILCC, source, *BLAS, "--verify", "--run", env={"STENCIL_VERIFY_LOG": "1"})
    assert result.stdout == run(oracle).stdout
    assert "matmul agrees with its original in 2500 values" in result.stderr
    result = run(STENCILCC, source, *BLAS, "--verify", "--run", "--args", "in place")
    assert result.stdout == run(oracle, "in place").stdout
    assert "runs its original code: c overlaps a" in result.stderr


def test_profile():
    result = run(STENCILCC, write("product.c", MATMUL + MAIN), *BLAS, "--profile", "--run")
    assert "matmul" in result.stderr


def test_sizes_past_an_int_are_left_to_the_loops():
    output = run(STENCILCC, write("wide.c", MATMUL.replace("int ", "long ")), *BLAS).stdout
    assert "n > 0 && n <= __INT_MAX__" in output
    assert "#pragma omp for" in output


def test_no_team_is_kept_around_a_call():
    """A library that is called inside a parallel region runs on one thread."""
    fill = "  for (int i = 0; i < n; ++i) d[i] += 1;\n"
    text = MATMUL.replace("double* c) {\n", "double* c, double* d) {\n" + fill)
    output = run(
        STENCILCC, write("team.c", text.replace("    }\n", "    }\n" + fill)), *BLAS
    ).stdout
    assert calls_in(output) == ["cblas_dgemm"]
    assert output.count("#pragma omp parallel") == 2


@pytest.mark.parametrize("stage", ["defir", "gtir", "oir"])
def test_a_stage_parses_back(example, stage):
    write(
        "all.c", MATMUL + Path("roots.c").read_text().replace("kernel", "kernel use(sqrt_scalar)")
    )
    direct = run(STENCILCC, "all.c", *MINE, *BLAS).stdout
    assert calls_in(direct) == ["cblas_dgemm", "sqrt_scalar", "sum_avx"]
    run(STENCILCC, "all.c", *MINE, *BLAS, "--emit", stage, "-o", "all.ir")
    assert run(STENCILCC, "all.ir", *MINE, *BLAS).stdout == direct


def test_benchmark():
    env = {"PYTHONPATH": str(ROOT / "tests"), "STENCILCC": os.fspath(STENCILCC)}
    table = run("python3", "-m", "bench.blas", "--size", "70", "--rounds", "2", env=env).stdout
    assert "n = 70" in table and "The ratio within a round" in table
