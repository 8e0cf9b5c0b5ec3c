"""--profile: what is counted, and how it is reported."""

import csv
import re
from pathlib import Path

import pytest

from support.toolchain import (
    CLANG,
    EXAMPLES,
    GCC,
    ROOT,
    STENCILCC,
    TEST_ENVIRONMENT,
    cflags,
    run,
    sources_in,
)

COUNTED = ROOT / "tests/runtime/profiled.c"
PROGRAMS = ROOT / "tests/programs"
FLAGS = ("-O1", "-Wall", "-Wextra", "-Werror", "-DSTENCIL_MIN_WORK=0")
SCALE = """\
#pragma stencil kernel
void NAME(int n, const double* in, double* out) {
  for (int i = 0; i < n; ++i) out[i] = 2 * in[i];
}
"""
SCALE_MAIN = "double a[200]; int main(void) { NAME(100, a, a + 100); NAME(100, a, a + OFFSET); }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STENCIL_PROFILE_FILE", raising=False)


def translate(name, text, *options):
    Path(name).write_text(text)
    output = Path(f"out {name}")
    run(STENCILCC, name, "--profile", "-Werror", "-o", output, *options)
    return output


def build(output, *flags, compiler=GCC):
    return compiler.build_output(output, *FLAGS, *flags, into=Path("program").absolute())


def rows_of(program, **variables):
    env = TEST_ENVIRONMENT | {"STENCIL_PROFILE_FILE": "rows.tsv"} | variables
    assert "stencilcc: profile" not in run(program, env=env).stderr
    with Path("rows.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def counts(rows, kernel):
    """The calls, bytes and flops of each of a kernel's nests."""
    columns = ("calls", "bytes", "flops")
    return {
        row["part"]: tuple(None if row[name] == "-" else int(row[name]) for name in columns)
        for row in rows
        if row["kernel"] == kernel and row["part"] != "all"
    }


def pipeline(passes):
    Path("passes.yaml").write_text(f"version: 1\noir: [{passes}]\n")
    return "--pipeline", "passes.yaml"


@pytest.mark.parametrize(("compiler", "suffix"), [(GCC, ".c"), (CLANG, ".cpp")], ids=["c", "c++"])
def test_counts(compiler, suffix):
    passes = pipeline("SplitIntervals, MapFusion, Parallelize, Vectorize")
    output = translate(f"counted{suffix}", COUNTED.read_text(), *passes)
    assert "stencil_resume_nest" in output.read_text()
    flags = ["-fsanitize=address,undefined", "-std=c99"] if compiler is GCC else []
    rows = rows_of(build(output, *flags, compiler=compiler))
    assert counts(rows, "smooth") == {"7-9": (5, 5 * 8 * (29 * 50 + 28 * 48), 5 * 3 * 28 * 48)}
    assert counts(rows, "fused") == {"18-19": (2, 3 * 4 * 100, 2 * 100)}
    assert [row[1:] for row in counts(rows, "levels").values()] == [(2 * 8 * 4 * 50, 2 * 3 * 50)]
    assert counts(rows, "edges") == {"34": (1, 2 * 8 * 30, 0)}
    assert counts(rows, "halves") == {"40": (2, 8 * (39 + 19), 2 * (20 + 10))}
    assert counts(rows, "gather") == {"47": (1, (4 + 8 + 8) * 50, 50)}
    assert [flops for _, _, flops in counts(rows, "ragged").values()] == [None]


def test_flops_do_not_depend_on_the_pipeline():
    def flops(*options):
        Path("rows.tsv").unlink(missing_ok=True)
        rows = rows_of(build(translate("counted.c", COUNTED.read_text(), *options)))
        kernels = ["smooth", "fused", "levels", "halves", "gather"]
        return [sum(row[2] for row in counts(rows, kernel).values()) for kernel in kernels]

    assert flops() == flops("--pipeline", "none")


def test_a_nest_in_a_sweep_counts_its_own_level():
    text = """\
#pragma stencil kernel
void sweep(int nk, int n, double a[nk][n]) {
  for (int k = 1; k < nk; ++k)
    for (int i = 0; i < k; ++i) a[k][i] = 2 * a[k - 1][i];
}
double a[10][10];
int main(void) { sweep(10, 10, a); }
"""
    rows = rows_of(build(translate("sweep.c", text, *pipeline("Parallelize"))))
    assert counts(rows, "sweep") == {"4": (9, 16 * 45, 45)}


@pytest.mark.parametrize(("steps", "nests"), [(1, {"4": 6, "5": 6}), (2, {"3-6": 1})])
def test_each_version_of_a_time_loop_has_its_own_rows(steps, nests):
    text = """\
#pragma stencil kernel
void relax(int steps, int n, double* a, double* b) {
  for (int t = 0; t < steps; ++t) {
    for (int i = 1; i < n - 1; ++i) b[i] = a[i - 1] + a[i + 1];
    for (int i = 1; i < n - 1; ++i) a[i] = b[i - 1] + b[i + 1];
  }
}
double a[99], b[99];
int main(void) { relax(6, 99, a, b); }
"""
    passes = pipeline(f"TimeTiling: {{steps: {steps}}}, Parallelize")
    found = counts(rows_of(build(translate("relax.c", text, *passes))), "relax")
    assert {lines: calls for lines, (calls, _, _) in found.items()} == nests
    assert sum(flops for _, _, flops in found.values()) == 6 * 2 * 97


@pytest.mark.parametrize("steps", [1, 2])
def test_tiles_in_time_are_one_row(steps):
    main = "double a[99][50], b[99][50];\nint main(void) { jacobi(6, 99, 50, a, b); }\n"
    passes = pipeline(f"TimeTiling: {{steps: {steps}}}, Parallelize")
    output = translate("jacobi.c", (EXAMPLES / "jacobi.c").read_text() + main, *passes)
    found = counts(rows_of(build(output)), "jacobi")
    assert {lines: calls for lines, (calls, _, _) in found.items()} == {"5-12": 1}
    assert sum(flops for _, _, flops in found.values()) == 6 * 2 * 5 * 97 * 48


def test_two_languages_and_many_threads_share_one_table():
    main = """\
extern "C" void in_c(int, const double*, double*);
int main() {
#pragma omp parallel for num_threads(4)
  for (int call = 0; call < 4000; ++call) {
    double in[10] = {}, out[10];
    in_c(10, in, out);
    in_cxx(10, in, out);
  }
}
"""
    c = translate("one.c", SCALE.replace("NAME", "in_c"))
    run(*GCC.command(c), *cflags(), *FLAGS, "-c", c, "-o", "one.o")
    program = build(translate("two.cpp", SCALE.replace("NAME", "in_cxx") + main), "one.o")
    number = r" +[\d.]+"
    sampled = rf" +[45]\d\d{number * 2}% +- +- +its original code\n"
    assert re.fullmatch(
        r"stencilcc: profile\n +Calls +Seconds +Share +GB/s +GFLOP/s  Place\n"
        rf" +4000{number * 2}% +in_c, one\.c:3\n{number * 3}%{number * 2} +one\.c:3\n{sampled}"
        rf" +4000{number * 2}% +in_cxx, two\.cpp:3\n"
        rf"{number * 3}%{number * 2} +two\.cpp:3\n{sampled}"
        r"\n +Speed-up +Of the run  Kernel\n"
        rf"{number}x{number}%  in_c, one\.c\n{number}x{number}%  in_cxx, two\.cpp\n"
        rf"{number}x +100.0%  the whole run\n",
        run(program, env=TEST_ENVIRONMENT).stderr,
    )
    rows = rows_of(program)
    assert counts(rows, "in_c") == counts(rows, "in_cxx") == {"3": (4000, 640000, 40000)}


def test_instances_share_their_rows():
    text = """\
#include <complex>
#pragma stencil kernel
template <class Number>
void square(int n, const Number* in, Number* out) {
  for (int i = 0; i < n; ++i) out[i] = in[i] * in[i];
}
float a[10], b[10];
std::complex<double> c[10], d[10];
int main() { square(10, a, b), square(10, c, d); }
"""
    rows = rows_of(build(translate("square.cpp", text)))
    assert counts(rows, "square") == {"5": (2, 80 + 320, 10 + 60)}


def test_the_original_code_has_a_row_and_runs_are_appended():
    text = (SCALE + SCALE_MAIN).replace("NAME", "scale").replace("OFFSET", "1")
    program = build(translate("scale.c", text))
    assert counts(rows_of(program), "scale") == {"3": (1, 1600, 100), "original": (1, None, None)}
    parts = [(row["part"], row["calls"]) for row in rows_of(program, STENCIL_ORIGINAL="all")]
    assert parts == [("all", "2"), ("3", "1"), ("original", "1"), ("all", "2"), ("original", "2")]


@pytest.mark.parametrize("file", ["missing/rows.tsv", "/dev/full"])
def test_the_table_stands_in_for_a_file_that_cannot_be_written(file):
    text = (SCALE + SCALE_MAIN).replace("NAME", "scale").replace("OFFSET", "100")
    env = TEST_ENVIRONMENT | {"STENCIL_PROFILE_FILE": file}
    printed = run(build(translate("scale.c", text)), env=env).stderr
    assert f"{file} cannot be written\nstencilcc: profile\n" in printed


@pytest.mark.parametrize("source", sources_in(PROGRAMS / "core"), ids=lambda path: path.name)
def test_results_are_kept(source):
    output = Path(f"output{source.suffix}")
    run(STENCILCC, source, f"-I{PROGRAMS}", "--profile", "-o", output)
    result = run(build(output, f"-I{PROGRAMS}", "-DSTENCIL_STRICT"), env=TEST_ENVIRONMENT)
    original = GCC.build_source(source, f"-I{PROGRAMS}", "-O1", into=Path("source").absolute())
    assert result.stdout == run(original).stdout
    assert result.stderr.startswith("stencilcc: profile\n")
    nests = [line for line in result.stderr.splitlines() if re.search(r":\d[-,\d]*$", line)]
    assert nests
    assert not [line for line in nests if " - " in line]


def test_a_kernel_inside_a_sample_runs_its_original_code_too():
    text = (
        SCALE.replace("NAME", "inner")
        + """\
        #pragma stencil kernel
        void outer(int n, double* a) { for (int t = 0; t < n; ++t) inner(n, a, a + n); }
        double a[200];
        int main(void) { outer(100, a), outer(100, a); }
        """
    )
    printed = run(build(translate("nested.c", text)), env=TEST_ENVIRONMENT).stderr
    assert re.search(r"[\d.]+x +[\d.]+%  outer", printed)
    assert "inner" not in printed


def test_one_call_has_no_speed_up():
    text = (SCALE + "double a[200]; int main(void) { NAME(100, a, a + 100); }").replace("NAME", "f")
    printed = run(build(translate("once.c", text)), env=TEST_ENVIRONMENT).stderr
    assert "its original code" not in printed
    assert printed.endswith("run again with STENCIL_ORIGINAL=all.\n")


def test_nothing_without_the_flag():
    assert not re.search(r"profile[^d]|_nest", run(STENCILCC, COUNTED).stdout)


def test_verify_is_refused():
    result = run(STENCILCC, COUNTED, "--profile", "--verify", check=False)
    assert result.returncode == 2
    assert "exclude each other" in result.stderr


@pytest.mark.parametrize(("suffix", "standard"), [(".c", "c99"), (".cpp", "c++11")])
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=lambda compiler: compiler.c)
def test_users_macros_leave_the_header_alone(compiler, suffix, standard):
    source = Path(f"user{suffix}")
    source.write_text("#include <stencil/profile.h>\n")
    names = "weak destructor visibility cleanup unused time file lines name entry bytes flops"
    macros = [f"-D{name}=)" for name in names.split()]
    command = [*compiler.command(source), f"-std={standard}", *cflags(), *FLAGS, *macros]
    assert run(*command, "-fsyntax-only", source).stderr == ""


HEAT = """\
#include "case.h"
#pragma stencil kernel
void heat(int steps, int n, double (*a)[n][n], double (*b)[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int k = 1; k < n - 1; k++)
      for (int j = 1; j < n - 1; j++)
        for (int i = 1; i < n - 1; i++)
          b[k][j][i] = 0.3 * (a[k + 1][j - 1][i] + a[k - 1][j + 1][i] + a[k][j][i + 1]);
    double (*old)[n][n] = a;
    a = b;
    b = old;
  }
}
int main(void) {
  double *a = field(1 << 24, 1), *b = field(1 << 24, 2);
  heat(14, 256, (void*)a, (void*)b);
  SHOW(a, 1 << 24);
  SHOW(b, 1 << 24);
}
"""


def test_many_threads_share_deep_tiles_in_time_evenly():
    output = translate("heat.c", HEAT, f"-I{PROGRAMS}")
    source = GCC.build_source(Path("heat.c"), "-O2", "-w", f"-I{PROGRAMS}", into=Path.cwd() / "own")
    expected = run(source).stdout
    program = build(output, "-O2", "-DSTENCIL_CACHE_BYTES=1000000", f"-I{PROGRAMS}")
    result = run(program, env=TEST_ENVIRONMENT | {"OMP_NUM_THREADS": "128"})
    assert result.stdout == expected
    plan = re.search(r"(\d+) steps a tile; the busiest of 128 threads has (\S+) ", result.stderr)
    assert int(plan[1]) >= 4
    assert 1 <= float(plan[2]) <= 1.2
