"""Which kernel wins, what is said of it, and the faults of hints and catalogs."""

import json
from pathlib import Path

import pytest

from support.catalog import calls_in, entry, write_catalog
from support.diagnostics import parse_diagnostics
from support.toolchain import STENCILCC, run

pytestmark = pytest.mark.usefixtures("project")

SUM = """\
#pragma stencil kernel {}
double total(int n, const double* x) {{
  double s = 0;
  for (int i = 0; i < n; ++i) s += x[i];
  return s;
}}
"""
EXP = """\
double exp(double);
#pragma stencil kernel {}
void f(int n, double* x) {{ for (int i = 0; i < n; ++i) x[i] = __builtin_exp(x[i]); }}
"""
PERMIT = "reduction(+: s)"


def translate(text, *flags, check=True, name="kernel.c"):
    Path(name).write_text(text)
    return run(STENCILCC, name, *flags, check=check)


def catalog(name, *entries, priority=None):
    write_catalog(Path(f"{name}.json"), entries)
    return f"--kernel-ext={name}.json" + ("" if priority is None else f":{priority}")


def total(name, real="double", **more):
    return entry("sumAll", name, real, **more)


def error_of(result):
    assert (result.returncode, result.stdout) == (1, "")
    (message,) = (each for each in parse_diagnostics(result.stderr) if each.severity == "error")
    return message


@pytest.mark.parametrize(
    ("clauses", "first", "second", "chosen", "reason"),
    [
        (PERMIT, (None, {}), (None, {}), [], "our loops, by order"),
        (PERMIT, (1, {}), (None, {"cost": 0.1}), ["one"], "one, by priority"),
        (PERMIT, (1, {}), (2, {"cost": 9}), ["two"], "two, by priority"),
        (PERMIT, (-1, {"cost": 0.1}), (-2, {}), [], "our loops, by priority"),
        (PERMIT, (0, {"cost": 0.5}), (0, {"cost": 0.2}), ["two"], "two, by cost"),
        (PERMIT, (3, {}), (3, {}), ["one"], "one, by order"),
        ("use(two)", (9, {"exact": True}), (-9, {"minSize": 99}), ["two"], "two, by `use`"),
        ("", (9, {}), (1, {"exact": True}), ["two"], "one: ruled out, as it regroups the sum"),
        ("", (9, {}), (9, {"exact": False}), [], "our loops, the only candidate"),
        (PERMIT, (9, {"backend": "CUDA"}), (0, {}), [], "its backend is CUDA"),
        (PERMIT, (2, {"minSize": 99}), (1, {}), ["one", "two"], "chosen for 99 points or more"),
    ],
)
def test_use_then_priority_then_cost(clauses, first, second, chosen, reason):
    flags = [
        catalog(name, total(name, **fields), priority=priority)
        for name, (priority, fields) in (("one", first), ("two", second))
    ]
    result = translate(SUM.format(clauses), *flags, "--explain=kernels")
    assert calls_in(result.stdout) == chosen
    assert reason in result.stderr
    assert "[Parallelize]" not in result.stderr


def test_a_catalog_that_wins_nothing_changes_nothing():
    plain = translate(SUM.format(PERMIT), "--explain=kernels")
    assert "sumAll of double goes to our loops" in plain.stderr
    assert translate(SUM.format(PERMIT), catalog("one", total("one"))).stdout == plain.stdout
    assert "ChooseKernels" not in translate(SUM.format(PERMIT), "--explain=all").stderr


def test_sizes_choose_at_run_time():
    Path("kernels.c").write_text(
        "double few(long n, const double* x, double s) { return -1; }\n"
        "double many(long n, const double* x, double s) { return -2; }\n"
    )
    entries = total("few", maxSize=2, libPath="-lm"), total("many", minSize=4, libPath="-lm")
    main = """int printf(const char*, ...);
    double x[] = {1, 2, 3, 4};
    int main(void) { for (int n = 0; n < 5; ++n) printf("%g ", total(n, x)); }
    """
    flags = catalog("both", *entries, priority=1), "--run", "--link-flags", "kernels.c"
    assert translate(SUM.format(PERMIT) + main, *flags).stdout == "0 -1 -1 6 -2 "
    fixed = translate(SUM.format(PERMIT).replace("i < n", "i < 50"), flags[0])
    assert calls_in(fixed.stdout) == ["many"]


@pytest.mark.parametrize(
    ("clauses", "chosen"), [("", []), ("vector_math", ["fast"]), ("use(fast)", ["fast"])]
)
def test_an_inexact_function_needs_a_clause(clauses, chosen):
    flag = catalog("exp", entry("ewExp", "fast"), priority=1)
    assert calls_in(translate(EXP.format(clauses), flag).stdout) == chosen


def test_each_place_of_a_hint():
    text = """
    #pragma stencil kernel use(near)
    void f(int n, double* a, double* b) {
      for (int i = 0; i < n; ++i) a[i] = -a[i];
      #pragma stencil map use(far)
      for (int i = 0; i < n; ++i) b[i] = -b[i];
    }
    #pragma stencil kernel
    void caller(int n, double* a, double* b) { f(n, b, a); }
    void named(int n, double* a) { for (int i = 0; i < n; ++i) a[i] = -a[i]; }
    """
    flag = catalog("minus", *(entry("ewMinus", name) for name in ("first", "near", "far")))
    for pipeline in ("openmp", "none"):
        result = translate(text, flag, "--kernel", "named use(far)", "--pipeline", pipeline)
        assert calls_in(result.stdout) == ["near", "far", "near", "far", "far"]
        assert ("has no ChooseKernels" in result.stderr) == (pipeline == "none")


@pytest.mark.parametrize("pragma", ["kernel reduction(+: y)", "kernel\nMAP"])
def test_a_helpers_clause_covers_its_own_parameter(pragma):
    head, _, inner = pragma.replace("MAP", "#pragma stencil map reduction(+: y)").partition("\n")
    text = f"""
    #pragma stencil {head}
    void mv(int n, const double* a, const double* x, double* y, double* z) {{
      {inner}
      for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) y[i] += a[i * n + j] * x[j];
      for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) z[i] += a[i * n + j] * x[j];
    }}
    #pragma stencil kernel
    void caller(int n, const double* a, const double* x, double* y, double* z) {{
      mv(n, a, x, z, y);
    }}
    """
    own, inlined = translate(text, "--kernel-ext", "cblas").stdout.split("int caller_tuned")
    assert calls_in(own) == calls_in(inlined) == ["cblas_dgemv"]
    assert "&z[0]" in inlined and "&y[0]" not in inlined


def test_a_long_helper_is_opened_for_its_kernel():
    text = """
    static void work(double* row) { for (int i = 0; i < 30; ++i) row[i] = -row[i]; MORE }
    #pragma stencil kernel
    void f(int n, double a[][30]) { for (int j = 0; j < n; ++j) work(a[j]); }
    """.replace("MORE", "row[0] += row[1];" * 30)

    flag = catalog("minus", entry("ewMinus", "minus"), priority=1)
    assert calls_in(translate(text, flag).stdout) == ["minus"]


def test_a_template_takes_a_kernel_for_each_type():
    text = """
    #pragma stencil kernel use(cblas_sdot, cblas_ddot)
    template <class T>
    T norm(int n, const T* x) { T s = 0; for (int i = 0; i < n; ++i) s += x[i] * x[i]; return s; }
    template float norm(int, const float*);
    template double norm(int, const double*);
    """
    output = translate(text, "--kernel-ext", "cblas", name="kernel.cpp").stdout
    assert calls_in(output) == ["cblas_sdot", "cblas_ddot"]


@pytest.mark.parametrize(
    ("hint", "flags", "says"),
    [
        ("singel", [], "no catalog has a kernel named 'singel'; did you mean 'single'?"),
        ("single", [], "does not fit the sumAll at line 4: it is for float, not double"),
        ("root", [], "names a kernel for ewSqrt, which these loops do not compute"),
        ("device", [], "its backend is CUDA"),
        ("host", ["--target", "cuda", "-o", "out.cu"], "its backend is CPP"),
        ("host", ["--target", "gridtools", "-o", "out.cpp"], "this target calls no catalog"),
        ("total", [], "it is the function that is being translated"),
    ],
)
def test_a_hint_that_cannot_be_followed(hint, flags, says):
    entries = [total("single", "float"), entry("ewSqrt", "root"), total("device", backend="CUDA")]
    flag = catalog("all", *entries, total("host"), total("total"))
    message = error_of(translate(SUM.format(f"use({hint})"), flag, *flags, check=False))
    assert (message.file, message.line) == ("kernel.c", 1)
    assert says in message.text


def test_a_device_must_know_an_operands_extent():
    text = SUM.format("use(one)").replace("x[i]", "x[i + (int)x[0]]")
    flags = catalog("one", total("one", backend="CUDA")), "--target", "cuda", "-o", "out.cu"
    assert "how far x extends" in error_of(translate(text, *flags, check=False)).text


def test_a_hint_does_not_make_a_call_legal():
    text = SUM.format("use(one)").replace("x[i]", "x[2 * i]")
    result = translate(text, catalog("one", total("one")), check=False)
    assert "its elements are not next to each other" in error_of(result).text


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *((field, None) for field in total("any")),
        ("opMnemonic", "sumall"),
        ("kernelFuncName", 'f"); system("date'),
        ("kernelFuncName", "two\nlines"),
        ("kernelFuncName", "9lives"),
        ("kernelFuncName", "fine"),
        ("resTypes", "double"),
        ("resTypes", ["int64_t"]),
        ("argTypes", ["DenseMatrix<float>"]),
        ("argTypes", ["DenseMatrix<double>"] * 2),
        ("backend", "FPGAOPENCL"),
        ("libPath", ""),
        ("libPath", "-Wl,--wrap=main"),
        ("header", "a.h>\n#error"),
        ("exact", "yes"),
        ("exakt", True),
        ("cost", -1),
        ("minSize", 1.5),
        ("maxSize", 0),
    ],
)
def test_a_malformed_entry(field, value):
    fields = {name: v for name, v in {**total("second"), field: value}.items() if v is not None}
    result = run(STENCILCC, catalog("bad", total("fine"), fields), "--libs", check=False)
    assert result.returncode == 1
    assert result.stderr.startswith("bad.json: error: entry 2")
    assert f"'{field}'" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "argument", "status", "says"),
    [
        ('[\n{"a": 1,}]', "bad.json", 1, "bad.json:2:"),
        ("", "bad.json", 1, "this is not JSON"),
        ("{}", "bad.json", 1, "must be an array of entries"),
        ("[3]", "bad.json", 1, "entry 1 must be an object"),
        ("[]", "gone.json:1", 1, "gone.json: error: cannot read the file"),
        ("[]", "bad.json:high", 2, "the priority must be a whole number"),
        ("[]", "blas", 2, "did you mean 'cblas'"),
    ],
)
def test_a_bad_catalog(text, argument, status, says):
    Path("bad.json").write_text(text)
    result = run(STENCILCC, "--kernel-ext", argument, "--libs", check=False)
    assert result.returncode == status
    assert says in result.stderr


def test_other_forms_of_a_catalog():
    """With a byte order mark, CRLF, a colon in its name, DAPHNE's flags, and given twice."""
    flagged = entry("matMul", "product", argTypes=["DenseMatrix<double>"] * 2 + ["bool"] * 2)
    text = json.dumps([total("one"), flagged], indent=1).replace("\n", "\r\n")
    Path("a:b.json").write_bytes(b"\xef\xbb\xbf" + text.encode())
    result = translate(SUM.format(PERMIT), "--kernel-ext", "a:b.json", "--kernel-ext", "a:b.json:1")
    assert calls_in(result.stdout) == ["one"]
