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


def test_unsigned_loops_end_when_run_as_written():
    write("k.c", r"""
        #include <stdio.h>
        static double eliminate(double d, double c, double x) { return d - c * x; }
        #pragma stencil kernel
        void back(size_t n, const double* c, const double* d, double* x) {
          for (size_t i = n; i-- > 0;) x[i] = eliminate(d[i], c[i], x[i + 1]);
        }
        #pragma stencil kernel
        void inner(size_t n, const double* c, double* x) {
          for (size_t i = 1; i + 1 < n; ++i) x[i] = eliminate(c[i], c[i - 1], c[i + 1]);
        }
        int main(void) {
          double c[4] = {1, 2, 3, 4}, d[4] = {1, 1, 1, 1}, x[5] = {0};
          inner(0, c, x);
          back(4, c, d, x);
          printf("%g\n", x[0]);
        }
        """)  # fmt: skip
    by_launcher(["-O2", "-ffast-math"])
    assert run("./tuned").stdout == "-4\n"


def test_conditions_see_wrapped_values_under_fwrapv():
    write("k.c", r"""
        #include <limits.h>
        #include <stdio.h>
        #pragma stencil kernel
        void wrapped(int n, long seed, int* b) {
          for (int i = 0; i < n; ++i) {
            const long h = seed + i;
            if (h < seed) b[i] = 1; else b[i] = 0;
            b[i] += ((i + (int)seed) * 1664525 + 12345) % 5 < 0 ? 2 : 4;
          }
        }
        int main(void) {
          int b[50];
          wrapped(50, LONG_MAX - 20, b);
          printf("%d %d\n", b[0], b[49]);
        }
        """)  # fmt: skip
    by_launcher(["-O2", "-fwrapv", "-DSTENCIL_STRICT"])
    assert run("./tuned").stdout == printed("gcc", "-O2", "-fwrapv")


def test_a_local_keeps_the_rounding_that_it_was_computed_in():
    write("k.c", r"""
        #include <fenv.h>
        #include <stdio.h>
        #pragma stencil kernel
        void upper(int n, const double* a, double* b) {
          double third = 1.0 / 3;
          printf("%a\n", third);
          fesetround(FE_UPWARD);
          for (int i = 0; i < n; ++i) b[i] = a[i] * third;
          fesetround(FE_TONEAREST);
        }
        int main(void) { double a[2] = {1, 1}, b[2]; upper(2, a, b); printf("%a\n", b[0]); }
        """)  # fmt: skip
    by_launcher(["-O2", "-frounding-math", "-DSTENCIL_STRICT"])
    assert run("./tuned").stdout == "0x1.5555555555555p-2\n" * 2


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the option is an x86 one")
@pytest.mark.parametrize("how", ['#pragma GCC target("fma")', '__attribute__((target("fma")))'])
def test_a_file_that_names_its_own_processor(how):
    write("k.c", r"""
        #include <stdio.h>
        HOW
        __attribute__((noinline))
        static double flux(double a, double b) { return a * b - 1; }
        #pragma stencil kernel
        void k(int n, const double* a, double* b) {
          for (int i = 1; i < n; ++i) b[i] = flux(a[i], a[i - 1]);
        }
        int main(int argc, char** argv) {
          (void)argv;
          double a[2] = {1 + 1e-9 * argc, 1 - 1e-9 * argc}, b[2];
          k(2, a, b);
          printf("%a\n", b[1]);
        }
        """)  # fmt: skip
    write("k.c", Path("k.c").read_text().replace("HOW", how))
    by_launcher(["-O2"])
    assert run("./tuned").stdout == printed("gcc", "-O2", "-ffp-contract=off")


def test_a_file_that_keeps_its_asserts():
    write("k.c", r"""
        #undef NDEBUG
        #include <assert.h>
        #include <stdio.h>
        #pragma stencil kernel
        void twice(int n, double* a) {
          for (int i = 0; i < n; ++i) { assert(a[i] > 0); a[i] *= 2; }
        }
        int main(void) { double a[2] = {1, -1}; twice(2, a); puts("passed"); }
        """)  # fmt: skip
    by_launcher(["-O2", "-DNDEBUG", "-DSTENCIL_STRICT"])
    assert "a[i] > 0" in run("./tuned", check=False).stderr


def test_the_librarys_settings_precede_our_includes():
    write("k.cpp", r"""
        #define _GLIBCXX_ASSERTIONS 1
        #include <complex>
        #include <cstdio>
        #include <vector>
        #pragma stencil kernel
        void chain(int n, std::complex<double>* a) {
          for (int i = 1; i < n; ++i) a[i] *= a[i - 1];
        }
        int main() {
          std::vector<int> v(8);
          v.resize(2);
          v[5] = 1;
          std::puts("not checked");
        }
        """)  # fmt: skip
    launch("g++", "-O2", "k.cpp", "-o", "tuned")
    assert "Assertion" in run("./tuned", check=False).stderr


def test_a_private_class_of_another_layout():
    write("k.cpp", r"""
        #include <cstdio>
        #include <memory>
        #include <vector>
        class Field {
          struct Impl { std::vector<double> d = std::vector<double>(64, 1.); int nx = 8; };
          std::unique_ptr<Impl> p_{new Impl};
         public:
          double& operator()(int i, int j) { return p_->d[j * p_->nx + i]; }
        };
        #pragma stencil kernel
        void sweep(Field& a, int n) {
          for (int j = 1; j < n; ++j)
            for (int i = 0; i < n; ++i) a(i, j) += a(i, j - 1);
        }
        int main() { Field a; sweep(a, 8); std::printf("%g\n", a(2, 2)); }
        """)  # fmt: skip
    run("stencilcc", "k.cpp", "-o", "out.cpp")
    run("g++", "-D_GLIBCXX_DEBUG", *cflags(), "out.cpp", "-o", "tuned", *libs())
    assert run("./tuned").stdout == "3\n"


def test_a_constexpr_kernel_can_be_verified():
    write("k.cpp", r"""
        #pragma stencil kernel
        constexpr int sum(const int* a, int n) {
          int s = 0;
          for (int i = 0; i < n; ++i) s += a[i];
          return s;
        }
        constexpr int z[3] = {1, 2, 3};
        static_assert(sum(z, 3) == 6);
        int main() {}
        """)  # fmt: skip
    run("stencilcc", "k.cpp", "--verify", "-o", "out.cpp")
    assert run("g++", "-std=c++20", *cflags(), "-c", "out.cpp").stderr == ""


def test_a_huge_table_is_refused_at_once():
    write("k.cpp", r"""
        static double weight(int i) { static const double t[1 << 24] = {1, 2}; return t[i]; }
        #pragma stencil kernel
        void k(int n, double* a) { for (int i = 0; i < n; ++i) a[i] = weight(i); }
        """)  # fmt: skip
    assert "limit of 1 MiB" in run("stencilcc", "k.cpp", check=False, timeout=60).stderr


def test_a_chain_of_products_under_fwrapv():
    chain = "".join(f"int a{n + 1} = a{n} * a{n} + a{n};" for n in range(40))
    loop = f"for (int a0 = 0; a0 < n; ++a0) {{ {chain} if (a40 > 0) out[a0] = 1; }}"
    write("k.c", f"#pragma stencil kernel\nvoid f(int n, double* out) {{ {loop} }}\n")
    assert len(run("stencilcc", "-Werror", "k.c", "--", "-fwrapv", timeout=60).stdout) < 40000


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
