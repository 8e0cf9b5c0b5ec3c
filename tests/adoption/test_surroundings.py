"""A kernel keeps its source's bits under any flags, and the rest of its file is left alone."""

import platform
import shutil
from pathlib import Path

import pytest

from support.projects import KERNEL, MAIN, tuned_output, write
from support.toolchain import CLANG, GCC, cflags, libs, run

COMPILERS = pytest.mark.parametrize("compiler", [GCC.c, CLANG.c])
NATIVE = ["-O2", "-march=native"]
DIFFUSE = r"""
#include <stdio.h>
static double flux(double k, double a, double b) { return k * a - k * b; }
#pragma stencil kernel scratch(f)
void diffuse(int n, const double* u, const double* k, double* f, double* out) {
  for (int i = 0; i < n - 1; ++i) f[i] = flux(k[i], u[i + 1], u[i]);
  for (int i = 1; i < n - 1; ++i) out[i] = u[i] * k[i] + (f[i] - f[i - 1]) / 3;
}
enum { n = 200000 };
static double u[n], k[n], f[n], out[n];
int main(void) {
  unsigned long hash = 0, bits;
  for (int i = 0; i < n; ++i) u[i] = 0.1 * (i % 7), k[i] = 0.3 * (i % 11);
  diffuse(n, u, k, f, out);
  for (int i = 0; i < n; ++i) __builtin_memcpy(&bits, out + i, 8), hash = hash * 31 + bits;
  printf("%lx\n", hash);
}
"""
NEIGHBOURS = r"""
#include <errno.h>
#include <math.h>
#include <stdio.h>
#pragma stencil kernel
void fill(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] = 1.0 / (i + 1);
}
static double a[1000000];
int main(void) {
  volatile double x = 0.1, y = 10, z = -1;
  double sum = 0;
  fill(1000000, a);
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 1000000; ++i) sum += a[i];
  errno = 0;
  volatile double root = sqrt(z);
  printf("%a %a %d\n", sum, x * y + z, errno == EDOM && root != root);
}
"""


def launch(*command, options=(), **how):
    return run("stencilcc", *options, "--launch", *command, **how)


def printed(compiler, *flags):
    run(compiler, *flags, "k.c", "-o", "source", "-lm")
    return run("./source").stdout


def by_launcher(flags):
    launch("gcc", *flags, "-c", "k.c")
    launch("gcc", "k.o", "-o", "tuned", "-lm")


def by_make(flags):
    write("Makefile", "LDLIBS = -lm\ntuned: k.omp.o\n\t$(CC) $^ -o $@ $(LDLIBS)\n"
          "include $(shell stencilcc --data-dir)/make/stencilcc.mk\n")  # fmt: skip
    run("make", f"CFLAGS={' '.join(flags)}")


def by_cmake(flags):
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
          "find_package(stencilcc REQUIRED)\nadd_executable(tuned k.c)\n"
          "target_link_libraries(tuned m)\nstencilcc_translate(tuned SOURCES k.c)\n")  # fmt: skip
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_C_FLAGS={' '.join(flags)}")
    run("cmake", "--build", "build")
    shutil.copy("build/tuned", "tuned")


def by_building(flags):
    run("stencilcc", "k.c", "--build", "--compile-flags", " ".join(flags), "-o", "tuned")


ROUTES = pytest.mark.parametrize("route", [by_launcher, by_make, by_cmake, by_building])


@ROUTES
def test_other_functions_keep_their_dormant_openmp_contraction_and_errno(route):
    write("k.c", NEIGHBOURS)
    route(NATIVE)
    assert tuned_output("./tuned") == printed("gcc", *NATIVE)


@ROUTES
def test_a_kernel_keeps_its_bits_under_fast_math(route):
    write("k.c", DIFFUSE)
    route([*NATIVE, "-ffast-math"])
    expected = printed("gcc", "-ffp-contract=off")
    assert tuned_output("./tuned") == expected
    assert run("./tuned", env={"STENCIL_ORIGINAL": "all"}).stdout == expected


@COMPILERS
@pytest.mark.parametrize("flags", [[], ["-ffp-contract=fast"], ["-ffast-math"], ["-flto"]], ids=str)
def test_tuned_and_original_code_agree_through_the_launcher(compiler, flags):
    write("k.c", DIFFUSE)
    launch(compiler, *NATIVE, *flags, "-c", "k.c")
    launch(compiler, "k.o", "-o", "tuned")
    expected = printed("gcc", "-ffp-contract=off")
    assert tuned_output("./tuned") == expected
    assert run("./tuned", env={"STENCIL_ORIGINAL": "all"}).stdout == expected


@COMPILERS
def test_one_file_keeps_its_bits_or_names_the_way_out(compiler):
    write("k.c", DIFFUSE)
    run("stencilcc", "k.c", "-o", "out.c")
    command = [compiler, *NATIVE, *cflags(), "out.c", "-o", "tuned", *libs()]
    run(*command)
    expected = printed("gcc", "-ffp-contract=off")
    assert tuned_output("./tuned") == expected
    assert run("./tuned", env={"STENCIL_ORIGINAL": "all"}).stdout == expected
    assert "--launch or --split" in run(*command, "-ffast-math", check=False).stderr
    run(*command, "-ffp-contract=fast")
    result = run("./tuned", check=False)
    assert result.stdout == expected or "--launch or --split" in result.stderr


def test_the_flags_name_no_processor():
    for part in ("whole", "kernels", "host"):
        assert " -m" not in run("stencilcc", f"--cflags={part}").stdout


@COMPILERS
def test_a_precompiled_header(compiler):
    write("common.h", "#include <math.h>\n#define FACTOR sqrt(4)\n")
    write("k.c", KERNEL + MAIN)
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
          "add_executable(p k.c)\ntarget_precompile_headers(p PRIVATE common.h)\n"
          "target_link_libraries(p m)\n")  # fmt: skip
    flags = [f"-DCMAKE_C_{step}_LAUNCHER=stencilcc;--launch" for step in ("COMPILER", "LINKER")]
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_C_COMPILER={compiler}", *flags)
    assert "warning" not in run("cmake", "--build", "build").stdout
    assert tuned_output("build/p") == "2\n"


def test_a_prefix_with_options_of_its_own():
    write("k.c", KERNEL + MAIN)
    launch("env", "-u", "UNUSED", "LANG=C", "gcc", "-DFACTOR=2", "k.c", "-o", "tuned")
    assert tuned_output("./tuned") == "2\n"


def test_signed_arithmetic_wraps_under_fwrapv():
    write("k.c", r"""
        #include <stdio.h>
        #pragma stencil kernel
        void signs(int n, double* out) {
          for (int i = 0; i < n; ++i) {
            const int h = i * 73856093;
            out[i] = h < 0 ? -1 : 1;
          }
        }
        static double out[200000];
        int main(void) {
          double sum = 0;
          signs(200000, out);
          for (int i = 0; i < 200000; ++i) sum += out[i];
          printf("%g\n", sum);
        }
        """)  # fmt: skip
    by_launcher(["-O2", "-fwrapv"])
    assert tuned_output("./tuned") == printed("gcc", "-O2", "-fwrapv")


def test_a_store_may_reach_any_type_without_strict_aliasing():
    write("k.c", r"""
        #include <stdio.h>
        #pragma stencil kernel
        void clear(const long* count, double* a) {
          for (long i = 0; i < *count; ++i) a[i] = 0;
        }
        static double a[200000];
        int main(void) {
          *(long*)&a[9] = 200000;
          a[10] = 1;
          clear((long*)&a[9], a);
          printf("%g\n", a[10]);
        }
        """)  # fmt: skip
    by_launcher(["-O2", "-fno-strict-aliasing"])
    assert run("./tuned").stdout == "1\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="few other processors can trap")
@pytest.mark.parametrize(("guard", "traps"), [("h[i] > 0", False), ("h[i] >= 0", True)])
def test_it_traps_only_where_the_source_would(guard, traps):
    write("k.c", f"""
        #define _GNU_SOURCE
        #include <fenv.h>
        #pragma stencil kernel
        void velocity(int n, const double* hu, const double* h, double* u) {{
          for (int i = 0; i < n; ++i) u[i] = {guard} ? hu[i] / h[i] : 0;
        }}
        double hu[200000], h[200000], u[200000];
        int main(void) {{
          feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
          for (int i = 0; i < 200000; ++i) hu[i] = 1, h[i] = i % 3;
          velocity(200000, hu, h, u);
        }}
        """)  # fmt: skip
    by_launcher(["-O3", "-march=native"])
    result = run("./tuned", check=False)
    assert (result.returncode != 0) == traps
    assert "floating-point exceptions trap" in result.stderr


def test_an_atomic_update_stays_atomic():
    write("k.c", """
        #pragma stencil kernel
        void count(int n, const int* restrict bin, long* restrict histogram) {
        #pragma omp parallel for
          for (int i = 0; i < n; ++i) {
        #pragma omp atomic
            histogram[bin[i]] += 1;
          }
        }
        """)  # fmt: skip
    result = run("stencilcc", "k.c")
    assert "other callers may share it" in result.stderr
    assert "_tuned" not in result.stdout


def test_a_helpers_large_array_is_not_on_a_workers_stack():
    write("k.c", """
        #define STEP(q) x[q % 5] += w[(int)x[(q + 1) % 5] & 1023];
        #define FIVE STEP(0) STEP(1) STEP(2) STEP(3) STEP(4)
        static void solve(double* x) {
          double w[400000];
          for (int k = 0; k < 400000; ++k) w[k] = k * x[0];
          FIVE FIVE FIVE FIVE FIVE
        }
        #pragma stencil kernel
        void all(int n, double (*b)[5]) {
          for (int i = 0; i < n; ++i) solve(b[i]);
        }
        double b[8][5];
        int main(void) { all(8, b); }
        """)  # fmt: skip
    by_launcher(["-O2"])
    assert tuned_output("env", "OMP_STACKSIZE=1M", "./tuned") == ""


def test_verifying_touches_only_what_the_source_does():
    write("k.c", """
        #include <sys/mman.h>
        #pragma stencil kernel
        void push(int n, const int* wet, const double* a, double* out) {
          for (int i = 0; i < n; ++i)
            if (wet[i]) out[i + 1] = a[i];
        }
        int main(void) {
          static int wet[512] = {1};
          static double a[512];
        #pragma omp parallel num_threads(2)
          {
            char* pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            mprotect(pages + 4096, 4096, PROT_NONE);
            push(512, wet, a, (double*)pages);
          }
        }
        """)  # fmt: skip
    launch("gcc", "-O2", "-fopenmp", "k.c", "-o", "tuned", options=["--verify"])
    said = run("./tuned", env={"STENCIL_VERIFY_LOG": "1"}).stderr
    assert "push agrees with its original in 1 value" in said


@pytest.mark.parametrize(
    "asks", ['#if __has_include("local.h")\n#include "local.h"\n#endif', '#include "local.h"']
)
def test_the_cache_notices_a_new_header(asks):
    write("usual/local.h" if "has" not in asks else "usual/other.h", "")
    write("k.c", f"{asks}\n#ifndef FACTOR\n#define FACTOR 1\n#endif\n{KERNEL}{MAIN}")
    assert run("stencilcc", "k.c", "-Iusual", "--run").stdout == "1\n"
    write("local.h", "#define FACTOR 2\n")
    assert run("stencilcc", "k.c", "-Iusual", "--run").stdout == "2\n"


def test_lines_that_end_in_a_carriage_return():
    write("k.c", "// A comment.\n#define FACTOR 2\n" + KERNEL + MAIN)
    Path("k.c").write_bytes(Path("k.c").read_bytes().replace(b"\n", b"\r"))
    by_launcher(["-O2"])
    assert tuned_output("./tuned") == "2\n"


def test_names_like_the_run_time_headers_own():
    names = "int stencil_enter, stencil_view; enum { stencil_min };\n#define STENCIL_END 1\n"
    write("k.c", f"{names}#define FACTOR (STENCIL_END + 1 + stencil_enter)\n{KERNEL}{MAIN}")
    run("stencilcc", "k.c", "-Dentry=)", "-Dsimd=)", "-o", "out.c")
    run(
        "gcc",
        "-Wall",
        "-Werror",
        "-Dentry=)",
        "-Dsimd=)",
        *cflags(),
        "out.c",
        "-o",
        "tuned",
        *libs(),
    )
    assert tuned_output("./tuned") == "2\n"


def switch(subject, offset):
    cases = "".join(f"case {n}: out[i] = in[i + {offset * n}] + {n}; break;" for n in range(320))
    return f"switch ({subject}) {{{cases}}}"


LARGE = {
    "hash": "out[i] += in[(i * 2654435761u) >> 27];",
    "signed hash": "out[i] += in[(i * 73856093L ^ n) % 1021] + in[i * 83492791L % 509];",
    "table": "static const double t[] = {" + "1.5," * 512 + "}; out[i] = t[kind[i]];",
    "switch": switch("kind[i]", 0),
    "switch on the counter": switch("i", 1),
}


@pytest.mark.parametrize("body", LARGE)
def test_large_inputs_give_outputs_of_their_own_size(body):
    head = "void f(int n, const int* kind, const double* in, double* out)"
    write(
        "k.c",
        f"#pragma stencil kernel\n{head} {{\nfor (int i = 0; i < n; ++i) {{{LARGE[body]}}}\n}}\n",
    )
    assert len(run("stencilcc", "-Werror", "k.c", timeout=60).stdout) < 8000 + 20 * len(LARGE[body])
