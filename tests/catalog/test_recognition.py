"""Which loops become which calls. Each program is run, and must leave what its source leaves."""

import itertools
import re

import pytest

from support.catalog import INPUTS, Case, libs_for, program
from support.toolchain import GCC, SANITIZE, STENCILCC, TEST_ENVIRONMENT, cflags, run

LOOPS = {"i": "FOR(i, m)", "j": "FOR(j, n)", "p": "FOR(p, k)"}
IJ = "FOR(i, m) FOR(j, n)"
IJP = f"{IJ} FOR(p, k)"
C = "c[i * n + j]"
AB = "a[i * k + p] * b[p * n + j]"
SUM = f"REAL s = 0; FOR(p, k) s += {AB};"
ALL = "reduction(+: c, d)"
S = "reduction(+: s)"


def product(name, body, calls="matMul", clauses=ALL, says=""):
    return Case(name, body, calls, clauses, says)


# Their sums are regrouped.
PRODUCTS = [
    *(
        product("".join(order), f"{' '.join(LOOPS[x] for x in order)} {C} += {AB};")
        for order in itertools.permutations("ijp")
    ),
    product("cleared", f"{IJ} {{ {C} = 0; FOR(p, k) {C} += {AB}; }}"),
    product("cleared_before", f"FOR(i, m * n) c[i] = 0; FOR(p, k) {IJ} {C} += {AB};"),
    product("partly_cleared", f"FOR(i, m) c[i] = 0; {IJP} {C} += {AB};"),
    product("cleared_with_gaps", f"{IJ} c[i * ld + j] = 0; {IJP} {C} += {AB};"),
    product("other_cleared", f"{IJ} d[i * n + j] = 0; {IJP} {C} += {AB};"),
    product(
        "polybench",
        f"FOR(i, m) {{ FOR(j, n) {C} *= beta; FOR(p, k) FOR(j, n) {C} += alpha * {AB}; }}",
    ),
    product("scaled", f"{IJ} {{ {SUM} {C} = alpha * s + beta * {C}; }}"),
    product("subtracted", f"{IJ} {{ {SUM} {C} = d[j] - s * alpha * 2 - 2 * {C}; }}"),
    product("from_old", f"{IJ} {{ REAL s = {C}; FOR(p, k) s -= {AB}; {C} = s; }}"),
    product("from_bias", f"{IJ} {{ REAL s = d[j]; FOR(p, k) s += {AB}; {C} = 3 * s + 1; }}"),
    product("rectified", f"{IJ} {{ {SUM} {C} = s > 0 ? s : d[i]; }}"),
    product("scaled_by_row", f"{IJ} {{ {SUM} {C} = s * d[i]; }}"),
    product(
        "old_style",
        f"int i, j, p; REAL s; for (i = 0;i < m;i++) for (j = 0;j < n;j++) "
        f"{{ s = 0; for (p = 0;p < k;p++) s = {AB} + s; {C} = s; }}",
        clauses=S,
    ),
    product(
        "hoisted",
        f"FOR(i, m) FOR(p, k) {{ const REAL x = alpha * a[i * k + p]; "
        f"FOR(j, n) {C} += x * b[p * n + j]; }}",
    ),
    product("a_transposed", f"{IJP} {C} += a[p * m + i] * b[p * n + j];"),
    product("b_transposed", f"{IJP} {C} += b[j * k + p] * a[i * k + p];"),
    product("by_columns", f"{IJP} c[i + j * ld] += a[i + p * ld] * b[p + j * ld];"),
    product(
        "into_a_local",
        f"REAL t[100] = {{0}}; {IJP} t[i * n + j] += {AB}; {IJ} {C} = 1 - t[(m - 1 - i) * n + j];",
        clauses="reduction(+: t)",
    ),
    product("gram", f"{IJP} {C} += a[i * k + p] * a[j * k + p];"),
    product("short_rows", f"{IJP} {C} += a[i * (ld - 1) + p] * b[p * n + j];"),
    product(
        "offsets",
        "for (int i = 1;i <= m;++i) for (int j = n;j >= 2;--j) for (int p = k - 1;p > 0;--p) "
        "c[i * 12 + j + 3] += a[(i - 1) * 12 + p] * b[(p + 2) * 12 + j - 1];",
    ),
    product(
        "wide",
        "if (m < 0 || n < 0 || k < 0) return; const size_t M = m, N = n, K = k; "
        "for (size_t i = 0;i < M;++i) for (size_t j = 0;j < N;++j) for (size_t p = 0;p < K;++p) "
        "c[i * N + j] += a[i * K + p] * b[p * N + j];",
    ),
    product(
        "unsigned_counters",
        "if (m < 0 || n < 0 || k < 0) return; const unsigned M = m, N = n, K = k; "
        "for (unsigned i = 0;i < M;++i) for (unsigned j = 0;j < N;++j) "
        "for (unsigned p = 0;p < K;++p) c[i * N + j] += a[i * K + p] * b[p * N + j];",
    ),
    product(
        "arrays",
        f"REAL (*x)[ld] = (void*)a, (*y)[12] = (void*)b, (*z)[ld] = (void*)c; "
        f"{IJP} z[i][j] += x[i][p] * y[p][j + 1];",
        clauses="reduction(+: z)",
    ),
    product(
        "batched",
        f"FOR(t, 3) {IJP} c[(t * m + i) * n + j] += a[(t * m + i) * k + p] * b[p * n + j];",
    ),
    product(
        "through_temporary",
        f"REAL t[100]; {IJ} {{ {SUM} t[i * n + j] = s; }} "
        f"{IJ} FOR(p, n) {C} += t[i * n + p] * d[p * n + j];",
        "matMul matMul",
        "reduction(+: t, c)",
    ),
    product(
        "into_scratch",
        f"FOR(i, m) FOR(p, k) d[i * k + p] = a[i * k + p] + 1; "
        f"{IJP} {C} += d[i * k + p] * b[p * n + j];",
        clauses="reduction(+: c) scratch(d)",
    ),
    product(
        "in_time",
        "FOR(t, 2) { FOR(i, n) { c[i] = 0; FOR(j, n) c[i] += a[i * n + j] * d[j]; } "
        "REAL* old = c; c = d; d = old; }",
        "gemv",
    ),
    product(
        "mv", "FOR(i, m) { REAL s = 0; FOR(j, n) s += a[i * ld + j] * b[j]; c[i] = s; }", "gemv"
    ),
    product("vm", "FOR(i, m) FOR(j, n) c[j * 2] -= alpha * b[i * ld] * a[i * n + j];", "gemv"),
    product(
        "two_mv",
        "FOR(i, m) { FOR(j, n) c[i] += a[i * n + j] * b[j]; "
        "FOR(j, k) d[i] += a[j * m + i] * b[j]; }",
        "gemv gemv",
    ),
    product("inner", "REAL s = 5; FOR(i, n) s += a[i * (ld - 1)] * b[2 * i]; *c = s;", "dot", S),
    product(
        "norm",
        "REAL s = 0; FOR(i, m) FOR(j, n) s += a[i * n + j] * a[i * n + j]; *c = s;",
        "dot",
        S,
    ),
    product("solve", "FOR(i, n) FOR(j, i) c[i] -= a[i * n + j] * c[j];", "dot"),
    product("total", "FOR(j, n) FOR(i, m) *c += a[i * n + j];", "sumAll"),
    product("weighted", "for (int i = n;i > 0;--i) c[3] -= alpha * a[i];", "sumAll"),
    product(
        "by_map",
        f"\n#pragma stencil map reduction(+: c)\n{IJP} {C} += {AB};\n"
        f"FOR(p, k) {IJ} d[i * n + j] += {AB};",
        clauses="",
        says="needs `reduction(+: d)`",
    ),
]

# With no clause, and data whose sums depend on their grouping.
EXACT = [
    Case("plain", f"{IJ} {{ {SUM} {C} = s; }}", "matMul"),
    Case("in_place", f"{IJ} {C} = 0; FOR(p, k) {IJ} {C} += {AB};", "matMul"),
    Case("blas", f"{IJ} {{ {SUM} {C} = alpha * s + beta * {C}; }}", "matMul"),
    Case("plus_zero", f"{IJ} {{ {SUM} {C} = alpha * s + 0; }}", "matMul"),
    Case("minus", f"{IJ} {{ {SUM} {C} -= s; }}", "matMul"),
    Case("halved", f"{IJ} {{ {SUM} {C} = s / 3; }}", "matMul"),
    Case("onto_old", f"FOR(p, k) {IJ} {C} += {AB};", says="it regroups the sum"),
    Case("scaled_inside", f"{IJ} {{ REAL s = 0; FOR(p, k) s += alpha * {AB}; {C} = s; }}"),
    Case("scaled_twice", f"{IJ} {{ {SUM} {C} = s * alpha * beta; }}", "dot"),
    Case("added_twice", f"{IJ} {{ {SUM} {C} = s + d[j] + {C}; }}", "dot"),
    Case("backward", f"{IJ} {{ REAL s = 0; for (int p = k;p-- > 0;) s += {AB}; {C} = s; }}"),
    Case("from_zero", "REAL s = 0; FOR(i, n) s += a[i] * b[i]; *c = s;", "dot"),
    Case("from_any", "FOR(i, n) *c += a[i] * b[i];", "dot"),
    Case("running", "FOR(i, m) FOR(j, n) *c += a[i * n + j];", "sumAll"),
    Case("padded", "FOR(i, m) FOR(j, n) *c += a[i * ld + j];", "sumAll"),
    Case("across", "FOR(j, n) FOR(i, m) *c += a[i * n + j];", says="it regroups the sum"),
    Case("falling", "for (int i = n;i > 0;--i) *c += a[i];", says="it regroups the sum"),
    Case("row_sums", "FOR(i, m) { REAL s = 1; FOR(j, n) s += a[i * n + j]; c[i] = s; }", "sumAll"),
    Case("roots", f"{IJ} {C} = sqrt(a[i * n + j]);", "ewSqrt"),
    Case("rows", f"{IJ} c[i * ld + j] = a[i * n + j] / b[j + 1];", "ewDiv"),
    Case("same", "FOR(i, n) { const REAL x = c[i]; c[i] = x * x; }", "ewMul"),
    Case(
        "chain",
        "FOR(i, n) c[i] = -a[i]; FOR(i, n) c[i] += b[i]; FOR(i, n) d[i] = b[i] - c[i];",
        "ewMinus ewAdd ewSub",
    ),
    Case(
        "among_loops",
        "FOR(i, n) d[i] = a[i] + 1; FOR(i, n) c[i] = fabs(d[i]); FOR(i, n) d[i] = c[i] * 3;",
        "ewAbs",
    ),
    Case("local", "REAL t[9]; FOR(i, n) t[i] = a[i] + 1; FOR(i, n) c[i] = floor(t[i]);", "ewFloor"),
    Case("rounded", "FOR(i, n) c[i] = ceil(a[i]); FOR(i, n) d[i] = round(a[i]);", "ewCeil ewRound"),
]
LIBRARY = {
    "ewExp": "exp",
    "ewLn": "log",
    "ewSin": "sin",
    "ewCos": "cos",
    "ewTan": "tan",
    "ewTanh": "tanh",
}
FUNCTIONS = [
    *(Case(f"{f}s", f"FOR(i, n) c[i] = {f}f(a[i]);", name) for name, f in LIBRARY.items()),
    Case("powers", "FOR(i, n) c[i] = powf(a[i], b[i]);", "ewPow"),
    Case("in_double", "FOR(i, n) c[i] = exp(a[i]);"),
    Case("wider_sum", "double s = 0; FOR(i, n) s += a[i] * b[i]; *c = s;", clauses=S),
]


def miss(name, body, says="", calls=""):
    return Case(name, body, calls, ALL, says)


# One for each clause of the legality rules.
NEAR_MISSES = [
    miss("overwrites", f"{IJ} FOR(p, n) {C} += c[i * n + p] * b[p * n + j];", "may meet the read"),
    miss("factor_changes", f"FOR(p, k) {IJ} {C} += c[0] * {AB};", "the nest may change c"),
    miss(
        "offset_changes",
        "\n#pragma stencil map\nFOR(i, n) c[i + 1] = -a[i + (c[0] > 0)];",
        "may change c",
    ),
    miss("triangle", f"FOR(p, k) FOR(i, m) FOR(j, i) c[i * ld + j] += {AB};"),
    miss("strided", f"FOR(p, k) {IJ} {C} += a[2 * (i * k + p)] * b[p * n + j];", "are contiguous"),
    miss("reversed", "FOR(i, n) *c += a[i] * b[20 - i];", "a stride is one that BLAS does not"),
    miss("gathered", "FOR(i, n) *c += a[i] * b[i * i];"),
    miss("guarded", f"{IJP} if (a[i * k + p] > 0) {C} += {AB};"),
    miss("three_arrays", f"{IJP} {C} += {AB} * d[p];"),
    miss("no_product", f"{IJP} {C} += a[i * k + p] + b[p * n + j];"),
    miss("alternating", f"{IJP} {C} = {AB} - {C};"),
    miss("no_shared_axis", f"FOR(p, k) {IJ} {C} += a[i * n + j] * b[p * n + j];"),
    miss(
        "between_terms",
        f"FOR(p, k) {{ *d += 1; {IJ} {{ {C} += {AB}; }} {IJ} {C} *= 2; }}",
        "the p loop holds other statements",
    ),
    miss(
        "feeds_back",
        "FOR(i, m) { FOR(j, n) c[i] += a[i * n + j] * b[j]; b[0] = c[i] > 0; }",
        "the i loop holds other statements",
        "dot",
    ),
    miss("old_value", f"{IJ} {{ {SUM} {C} = s * {C}; }}", "the old value of c", "dot"),
    miss("sum_used_again", f"{IJ} {{ {SUM} {C} = s; d[i * n + j] = s; }}", "s is handed on", "dot"),
    miss(
        "kept_copy",
        f"{IJ} {{ const REAL old = {C}; FOR(p, k) {C} += {AB}; d[i * n + j] = old; }}",
        "the nest may change c",
        "dot",
    ),
    miss(
        "asserted",
        "FOR(i, m) { assert(b[i] != 100); FOR(j, n) c[i] += a[i * n + j] * b[j]; }",
        "holds an assertion",
        "dot",
    ),
    miss("prefix", "FOR(i, n) c[i + 1] = c[i] + a[i];", "may meet the read"),
    miss("shifted", "FOR(i, n) c[i] = sqrt(c[i + 1]);", "may meet the read"),
    miss("spread_out", "FOR(i, n) c[2 * i] = sqrt(a[i]);", "not next to each other"),
    miss("every_other", "for (int i = 0;i < n;i += 2) *c += a[i];", "not next to each other"),
    miss("broadcast", "FOR(i, n) c[i] = a[i] * b[0];"),
    miss("two_stores", "FOR(i, n) { c[i] = sqrt(a[i]); d[i] = 1; }"),
    miss("long_double", "long double s = 0; FOR(i, n) s += a[i]; *c = s;"),
]

CPLUSPLUS = """
#include <array>
#include <cmath>
#include <vector>
struct Matrix {
  int width;
  std::vector<REAL> data;
  REAL& operator()(int i, int j) { return data[i * width + j]; }
};
static REAL dot(int n, const REAL* x, const REAL* y, int step) {
  REAL s = 0;
  FOR(p, n) s += x[p] * y[p * step];
  return s;
}
"""
CONTAINERS = [
    product(
        "own_class",
        "Matrix x{ld, {a, a + 100}}, y{ld, {b, b + 100}}, z{ld, {c, c + 100}}; fflush(stdin); "
        f"{IJ} {{ REAL s = 0; FOR(p, k) s += x(i, p) * y(p, j); z(i, j) = s; }} "
        "fflush(stdin); FOR(i, 100) c[i] = z.data[i];",
        clauses="reduction(+: z)",
    ),
    product(
        "rows_of_a_table",
        "std::vector<std::vector<REAL>> x(9, {a, a + 9}); fflush(stdin); "
        "FOR(i, m) { FOR(j, n) x[i][j] = std::abs(b[i + j]); FOR(j, n) c[i] += x[i][j] * d[j]; }",
        "ewAbs dot",
    ),
    product(
        "other_row_cleared",
        "std::vector<std::vector<REAL>> x(2, {c, c + 9}); fflush(stdin); "
        "FOR(i, m) x[0][i] = 0; FOR(i, m) FOR(j, n) x[1][i] += a[i * n + j] * b[j]; "
        "fflush(stdin); FOR(i, 9) c[i] = x[0][i] + 2 * x[1][i];",
        "gemv",
        "reduction(+: x)",
    ),
    product("helper", f"{IJ} {C} = dot(k, a + i * k, b + j, n);"),
    product(
        "vectors",
        "const std::vector<REAL> x(a, a + (n > 0 ? n : 0)); "
        "REAL s = 0; for (REAL v : x) s += v; *c = s;",
        "sumAll",
        S,
    ),
    product(
        "fixed",
        "std::array<std::array<REAL, 9>, 9> x{}; FOR(i, 9) FOR(j, 9) x[i][j] = a[i + j]; "
        "fflush(stdin); FOR(i, m) FOR(j, n) c[i] += x[i][j] * b[j];",
        "gemv",
    ),
    product(
        "local_vector",
        "std::vector<REAL> t(9); FOR(i, n) t[i] = std::abs(a[i]); FOR(i, n) *c += t[i] * b[i];",
        "ewAbs dot",
    ),
]

GROUPS = {
    "products": (PRODUCTS, "double", False, ".c"),
    "exact": (EXACT, "double", True, ".c"),
    "floats": (EXACT + FUNCTIONS, "float", True, ".c"),
    "near_misses": (NEAR_MISSES, "double", False, ".c"),
    "containers": (CONTAINERS, "float", False, ".cpp"),
}


def sections(text, heading):
    parts = re.split(heading, text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def build_and_compare(group, catalog, folder):
    """Returns what stencilcc explained, what it wrote and what the program said."""
    cases, real, exact, suffix = GROUPS[group]
    source, output = (folder / f"{name}{suffix}" for name in ("source", "output"))
    prelude = CPLUSPLUS if suffix == ".cpp" else "#include <assert.h>"
    source.write_text(program(cases, real, exact, prelude))
    flags = [f"-I{INPUTS}", "--kernel-ext", catalog]
    explained = run(STENCILCC, source, *flags, "-Werror", "--explain=kernels", "-o", output).stderr
    GCC.build_source(source, f"-I{INPUTS}", into=folder / "source")
    checks = ["-DSTENCIL_STRICT", "-DSTENCIL_MIN_WORK=1", SANITIZE[0].replace(",undefined", "")]
    warnings = [
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-unused-parameter",
        "-Wno-misleading-indentation",
    ]
    libs = libs_for("--kernel-ext", catalog)
    command = [*GCC.command(output), *cflags(), *checks, *warnings, f"-I{INPUTS}", output]
    run(*command, "-o", folder / "output", *libs, "-lm")
    result = run(folder / "output", env={**TEST_ENVIRONMENT, "OMP_NUM_THREADS": "2"})
    assert result.stdout.splitlines() == run(folder / "source").stdout.splitlines()
    return explained, output.read_text(), result.stderr


@pytest.mark.parametrize("group", GROUPS)
def test_calls_and_results(group, reference, tmp_path):
    explained, output, log = build_and_compare(group, f"{reference}:1", tmp_path)
    cases, real, *_ = GROUPS[group]
    code = dict.fromkeys((case.name for case in cases), "")
    for name, text in re.findall(r'STENCIL_ENTER\w*\("(\w+)"(.*?)\n}', output, re.S):
        code[name] += text
    written = {
        name: re.findall(rf"stencil_lib_(\w+)_{real}\(", text) for name, text in code.items()
    }
    assert written == {case.name: case.calls.split() for case in cases}
    called = {name: set(text.split()) for name, text in sections(log, r"@(\w+)").items()}
    assert called == {case.name: {f"{c}_{real}" for c in case.calls.split()} for case in cases}
    remarks = sections(explained, r"In kernel '(\w+)'")
    assert [case.name for case in cases if case.says not in remarks[case.name]] == []


def test_products_by_openblas(tmp_path):
    _, output, log = build_and_compare("products", "cblas", tmp_path)
    assert "illegal" not in log
    assert set(re.findall(r'STENCILCC_SYMBOL\("(\w+)"', output)) == {
        "cblas_dgemm",
        "cblas_dgemv",
        "cblas_ddot",
    }
