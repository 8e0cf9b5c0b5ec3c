"""--auto and --survey: what they translate, what they leave, and that they break no build."""

import json
import re
from pathlib import Path

import pytest

from support.projects import KERNEL, MAIN, tuned_output, write
from support.toolchain import run

PLAIN = KERNEL.replace("#pragma stencil kernel\n", "").replace("FACTOR", "2")
WITHOUT_OPENMP = '#!/bin/sh\ncase "$*" in *-c*|*-E*) ;; *-fopenmp*) exit 1 ;; esac\nexec gcc "$@"\n'
NESTS = """\
  for (int i = 0; i < n - 1; ++i) WORK[i] = u[i + 1] - u[i];
  for (int i = 1; i < n - 1; ++i) out[i] = WORK[i] - WORK[i - 1];
"""
STEP = "void step(int n, const double* u, double* out) {\n" + NESTS + "}\n"
FIELD = """\
#include <vector>
struct Field;
void publish(Field*);
struct Field {
  explicit Field(int n) : data(n) {}
  Field(int n, bool) : data(n) { publish(this); }
  double& operator[](int i) { return data[i]; }
  std::vector<double> data;
};
"""


def model(members="", start="work_(n)", access="private"):
    step = STEP.replace("WORK", "work_").replace("void step", "void Model::step")
    return f"""{FIELD}class Model {{
         public:
          explicit Model(int n) : {start} {{}}
          void step(int n, const double* u, double* out);
          {members}
         {access}:
          Field work_;
        }};
        {step}"""


def with_global(declaration, more=""):
    return f"#include <stdlib.h>\n{declaration}\n{STEP.replace('WORK', 'work')}{more}"


ALLOCATE = "void start(int n) { work = (double*)malloc(8 * n); if (!work) abort(); work[0] = 1; }"
UNSEEN = {
    "static array": with_global("static double work[100000];"),
    "static pointer": with_global("static double* work;", ALLOCATE),
    "local block": "#include <stdlib.h>\n"
    + STEP.replace("{\n", "{\n  double* WORK = (double*)malloc(8 * n);\n", 1)
    .replace("}\n", "  free(WORK);\n}\n"),
    "private member": model(),
}  # fmt: skip
SEEN = {
    "global": with_global("double work[100000];"),
    "read elsewhere": with_global("static double work[100000];", "double f() { return work[3]; }"),
    "read in a branch that is not taken": with_global(
        "static double work[100000];", "#ifdef DUMP\ndouble f() { return work[3]; }\n#endif"
    ),
    "in a default argument": with_global("static double work[100000];", "void f(double* = work);"),
    "given memory": with_global("static double* work;", "void use(double* p) { work = p; }"),
    "handed on when it is made": with_global(
        "static double* work;", "double* f() { return work = (double*)malloc(80); }"
    ),
    "read by the next call": with_global("static double work[100000];").replace(
        "i = 0; i < n - 1", "i = 1; i < n - 1"
    ),
    "stores that a branch can skip": with_global(
        "static double work[100000]; int fresh; void note();"
    ).replace("  for (int i = 1", "  if (fresh) note();\n  for (int i = 1"),
    "a neighbour's": model("const Model* left;").replace(
        "= work_[i] -", "= left->work_.data[0] + work_[i] -"
    ),
    "compared": model("bool operator==(const Model&) const = default;").replace(
        "  std::vector<double> data;",
        "  std::vector<double> data;\n  bool operator==(const Field&) const = default;",
    ),
    "a local class, through a macro": with_global(
        "static double work[100000];\n#define W(i) work[i]",
        "void set() { W(0) = 1; }\n"
        "double f() { struct L { double g() { return W(3); } }; return L().g(); }",
    ),
    "found by a library": with_global(
        "#include <algorithm>\nstatic double work[100000];",
        "namespace { struct P { double x; }; void swap(P& a, P&) { a.x = work[3]; } }\n"
        "double f() { P p[2] = {}; std::reverse(p, p + 2); return p[0].x; }",
    ),
    "public member": model(access="public"),
    "getter": model("const Field& work() const { return work_; }"),
    "method in another file": model("void dump();"),
    "friend": model("friend void dump(Model&);"),
    "constructor that keeps its address": model(start="work_(n, true)"),
}


@pytest.mark.parametrize("name", [*UNSEEN, *SEEN])
def test_scratch_is_inferred_only_where_nothing_else_can_read(name):
    write("step.cpp", (UNSEEN | SEEN)[name])
    summary = run("stencilcc", "step.cpp", "--auto", "--explain", "-o", "out.cpp").stderr
    assert "kernel 'step'" in summary
    assert ("no whole array" in summary) == (name in UNSEEN)


def test_what_it_cannot_improve_keeps_its_bytes():
    text = """\
        #include <stdio.h>
        void show(int n, double* a) { for (int i = 0; i < n; ++i) printf("%g", a[i] * 2 + 1); }
        void cross(double* a, double* b) { for (int i = 0; i < 3; ++i) a[i] += 2 * b[i]; }
        void carry(int n, double* a) { for (int i = 1; i < n; ++i) a[i] += 2 * a[i - 1]; }
        void triad(int n, double* a, double* b) {
        #pragma omp parallel for
          for (int i = 0; i < n; ++i) a[i] += 2 * b[i];
        }
        """
    left = write("left.c", text).read_text()
    result = run("stencilcc", "left.c", "--auto", "-Werror")
    assert (result.stdout, result.stderr) == (left, "")
    write("mixed.c", left + PLAIN)
    output = run("stencilcc", "mixed.c", "--auto").stdout
    assert left in output
    assert "scale_tuned" in output


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("void outer(void) { void inner(void) {} inner(); }\n" + PLAIN, [], "Clang cannot parse"),
        (PLAIN.replace("for (int i", "int i; for (i"), ["-std=c89"], "needs C99"),
        (PLAIN, ["-Werror=stack-usage=64", "-O1"], "its translation does not compile"),
    ],
    ids=["nested function", "c89", "warning"],
)
def test_no_build_is_broken(text, flags, cause):
    write("scale.c", text)
    write("main.c", MAIN)
    command = ["stencilcc", "--auto", "-Werror", "--launch", "gcc", *flags]
    assert cause in run(*command, "-c", "scale.c").stderr
    assert run(*command, "scale.c", "main.c", "-o", "whole").returncode == 0
    run("gcc", "scale.o", "main.c", "-o", "parts")
    assert run("./parts").stdout == run("./whole").stdout == "2\n"


def test_a_fault_of_the_source_is_the_compilers_to_report():
    write("scale.c", PLAIN + "int broken = ;")
    result = run("stencilcc", "--auto", "--launch", "gcc", "-c", "scale.c", check=False)
    assert result.returncode == 1
    assert "scale.c:4:14: error: expected expression before" in result.stderr


@pytest.mark.parametrize("arguments", ["AUTO", "AUTO SOURCES scale.c main.c"])
def test_cmake(arguments):
    write("scale.c", PLAIN)
    write("main.c", MAIN)
    write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.21)
        project(model C)
        find_package(stencilcc REQUIRED)
        add_executable(model main.c scale.c)
        stencilcc_translate(model {arguments})""")  # fmt: skip
    run("cmake", "-B", "build", "-G", "Ninja")
    run("cmake", "--build", "build")
    assert tuned_output("build/model") == "2\n"


def test_the_survey_of_a_project():
    sources = {
        "main.c": """\
            #include <stdlib.h>
            void start(int, double*), heat(int, double*);
            void step(int, const double*, double*, double*);
            int main(int n, char** argv) {
              double *u = malloc(8 * n), *work = malloc(8 * n), *out = malloc(8 * n);
              start(n, u);
              for (int t = 0; t < n; ++t) step(n, u, work, out), heat(n, out);
              free(work);
            }""",
        "step.c": STEP.replace("WORK", "flux").replace("double* out", "double* flux, double* out"),
        "heat.c": """\
            double table(double);
            void heat(int n, double* a) { for (int i = 0; i < n * n; ++i) a[i] += table(a[i]); }
            void start(int n, double* a) { for (int i = 0; i < n; ++i) a[i] = i; }""",
        "broken.c": "#include <missing.h>",
        "other.f90": "end",
    }
    commands = [
        {"directory": str(Path.cwd()), "file": name, "command": f"cc -c {write(name, text)}"}
        for name, text in sources.items()
    ]
    write("build/compile_commands.json", json.dumps(commands))
    result = run("stencilcc", "--survey", "-p", "build", "-o", "kernels.txt")
    assert "[4/4]" in result.stderr
    ranked = re.findall(r"^ *\S+% +\S+  (\w+) +\w+\.c:\d+ +(\w+)", result.stdout, re.M)
    assert ranked[:2] == [("heat", "left"), ("step", "translated")]
    assert ("start", "translated") in ranked
    obstacles = result.stdout.split("Obstacles, the most costly first:\n")[1].splitlines()
    assert "define it in this file or in a header" in obstacles[0]
    assert "heat.c:2, in heat: the body of 'table'" in obstacles[1]
    assert "--kernel 'step scratch(flux)'" in result.stdout
    assert re.search(r"broken\.c: .*'missing\.h' file not found", result.stdout)

    listed = [line.split("#")[0].strip() for line in Path("kernels.txt").read_text().splitlines()]
    assert [name for name in listed if name] == ["step", "start"]
    launcher = ["stencilcc", "--kernels", "kernels.txt", "--launch"]
    assert run(*launcher, "cc", "-c", "main.c", "step.c", "heat.c").stderr == ""

    write("main.c", sources["main.c"].replace("free(work);", "return work[0];"))
    assert "scratch" not in run("stencilcc", "--survey", "-p", "build").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--survey"], 2, "needs -p BUILD_DIR"),
        (["--survey", "-p", "nowhere"], 1, "CMAKE_EXPORT_COMPILE_COMMANDS"),
        (["--survey", "scale.c", "-o", "scale.c"], 2, "would overwrite"),
        (["--auto", "scale.c", "--target", "cuda"], 2, "is for the OpenMP target"),
    ],
)
def test_bad_usage(arguments, status, cause):
    write("scale.c", PLAIN)
    result = run("stencilcc", *arguments, check=False)
    assert (result.returncode, cause in result.stderr) == (status, True)


def test_a_macro_that_only_spells_a_directive_is_no_premise():
    macros = """#ifdef _OPENMP
        #define TEXT(x) #x
        #define OMP(x) _Pragma(TEXT(omp x))
        #else
        #define OMP(x)
        #endif
        """
    write("scale.c", macros + PLAIN.replace("  for", "  OMP(parallel for)\n  for"))
    output = run("stencilcc", "scale.c", "--kernel", "scale").stdout
    assert "scale_tuned" in output
    assert "EXPANDS(TEXT" not in output


def test_a_macro_that_is_undefined_again_costs_nothing_under_the_launcher():
    declared = "#ifndef EXTERN\n#define EXTERN extern\n#endif\nEXTERN double f;\n#undef EXTERN\n"
    write("scale.c", declared + PLAIN.replace("*= 2", "*= f"))
    write("main.c", MAIN + "double f = 2;")
    run("stencilcc", "--auto", "--launch", "cc", "scale.c", "main.c", "-o", "model")
    assert tuned_output("./model") == "2\n"


def test_a_compiler_without_openmps_library_builds_the_source():
    write("scale.c", PLAIN)
    write("main.c", MAIN)
    write("lean", WITHOUT_OPENMP).chmod(0o755)
    result = run("stencilcc", "--auto", "--launch", "./lean", "scale.c", "main.c", "-o", "model")
    assert "cannot link with -fopenmp" in result.stderr
    assert run("./model").stdout == "2\n"


@pytest.mark.parametrize("command", [("gcc", "-S"), ("./lean", "-c")], ids=" ".join)
def test_without_threads_only_annotated_kernels_are_translated(command):
    write("lean", WITHOUT_OPENMP).chmod(0o755)
    write("both.c", KERNEL.replace("FACTOR", "2") + PLAIN.replace("scale", "unasked"))
    said = run("stencilcc", "--auto", "--launch", *command, "both.c", "-o", "both").stderr
    assert "-fopenmp" in said
    assert b"scale_tuned" in Path("both").read_bytes()
    assert b"unasked_tuned" not in Path("both").read_bytes()


def test_assembly_without_threads_is_left_silently():
    write("scale.c", PLAIN)
    assert run("stencilcc", "--auto", "--launch", "gcc", "-S", "scale.c").stderr == ""
    assert "scale_tuned" not in Path("scale.s").read_text()


def test_another_tools_scop_is_no_annotation():
    text = "void g(int);\nvoid f(int n) {\n#pragma scop\nwhile (n--) g(n);\n#pragma endscop\n}\n"
    write("scop.c", text)
    assert run("stencilcc", "--auto", "--launch", "cc", "-c", "scop.c").stderr == ""


def test_a_private_array_that_is_read_later_is_left():
    text = """\
        double f(int n, double* a) {
          double w[4] = {2};
        #pragma omp parallel for private(w)
          for (int i = 0; i < n; ++i) w[0] = a[i] > 0 ? a[i] : 0, a[i] = w[0] * w[0];
          return w[0];
        }"""
    printed = run("stencilcc", write("f.c", text), "--auto", "--explain").stderr
    assert "'w' is private here but is read afterwards" in printed
