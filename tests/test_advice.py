"""The summary of --explain, and that each edit which it suggests has the promised effect."""

import re

import pytest

from support.toolchain import EXAMPLES, GCC, STENCILCC, cflags, run

FLUXES = """\
#pragma stencil kernel
void step(int nj, int ni, const double* u, double* flux, double* out) {
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni - 1; ++i) flux[j * ni + i] = u[j * ni + i + 1] - u[j * ni + i];
  for (int j = 0; j < nj; ++j)
    for (int i = 1; i < ni - 1; ++i) out[j * ni + i] = flux[j * ni + i] - flux[j * ni + i - 1];
}
"""
SUM = """\
#pragma stencil kernel
double step(int nj, int ni, const double* u) {
  double total = 0;
  for (int j = 0; j < nj; ++j)
    for (int i = 0; i < ni; ++i) total += u[j * ni + i];
  return total;
}
"""
SCATTER = """\
#pragma stencil kernel
void step(int n, const int* to, const double* in, double* out) {
  for (int i = 0; i < n; ++i) out[to[i]] = in[i];
}
"""
SINES = """\
#include <math.h>
#pragma stencil kernel
void step(int n, const double* in, double* out) {
  for (int i = 0; i < n; ++i) out[i] = sin(in[i]);
}
"""
SWEEP = """\
#pragma stencil kernel
void step(int n, double a[n][n], double b[n][n]) {
  for (int j = 1; j < n - 1; ++j)
    for (int i = 0; i < n; ++i) b[j][i] = a[j - 1][i] + a[j + 1][i];
}
void advance(int steps, int n, double a[n][n], double b[n][n]) {
  for (int t = 0; t < steps; ++t) step(n, a, b), step(n, b, a);
}
"""


@pytest.fixture
def explain(tmp_path):
    def rows(text, *flags):
        source, output = tmp_path / "kernel.c", tmp_path / "output.c"
        source.write_text(text)
        printed = run(STENCILCC, source, "--explain", "-o", output, *flags).stderr
        run(*GCC.command(output), *cflags(), "-fsyntax-only", output)
        return dict(re.findall(r"^  ([A-Z][a-z ]+): +(.*)$", printed, re.M))

    return rows


def with_clause(text, rows):
    clause = re.search(r"add the clause '(.*)'", rows["Try"])[1]
    return text.replace("stencil kernel", f"stencil kernel {clause}")


def test_the_summary(explain):
    rows = explain((EXAMPLES / "hdiff_scratch.c").read_text())
    assert rows["Threads"].startswith("over k")
    assert rows["Vectors"] == "along i"
    assert rows["Loops"].startswith("4 nests run as 1; no whole array for lap, flx, fly")
    before, after = map(int, re.findall(r"\d+", rows["Memory"]))
    assert (before, after) == (104, 24)


def test_scratch(explain):
    rows = explain(FLUXES)
    assert "'scratch(flux)'" in rows["Try"]
    assert explain(with_clause(FLUXES, rows))["Memory"] == "32 bytes a point before, 16 after"


def test_no_scratch_for_an_array_that_keeps_values_between_calls(explain):
    assert "scratch" not in explain(FLUXES.replace("i = 1; i < ni - 1", "i = 1; i < ni"))["Try"]


def test_reduction(explain):
    rows = explain(SUM)
    assert rows["Threads"] == "none"
    assert explain(with_clause(SUM, rows))["Threads"].startswith("over ")


def test_map(explain):
    rows = explain(SCATTER)
    assert rows["Threads"] == "none"
    pragma, line = re.search(r"put '(.*)' before line (\d+)", rows["Try"]).groups()
    lines = SCATTER.splitlines()
    lines.insert(int(line) - 1, pragma)
    assert explain("\n".join(lines))["Threads"] == "over i"


def test_vector_math(explain, tmp_path):
    rows = explain(SINES)
    assert rows["Held back by"] == "calling sin for one point at a time"
    assert "sin" not in explain(with_clause(SINES, rows))["Held back by"]
    assembly = run("gcc", "-O2", "-S", "-o", "-", *cflags(), tmp_path / "output.c").stdout
    assert re.search(r"_ZGV\w+_sin", assembly)


def test_a_time_loop_in_the_caller(explain):
    assert "annotate the caller" in explain(SWEEP)["Try"]
    rows = explain(SWEEP.replace("#pragma stencil kernel\n", ""), "--kernel", "advance")
    before, after = map(int, re.findall(r"\d+", rows["Memory"]))
    assert after * 4 <= before


def test_a_recurrence_gets_its_cause_and_no_edit(explain):
    rows = explain(SCATTER.replace("out[to[i]] = in[i]", "out[i + 1] = out[i] * in[i]"))
    assert rows["Held back by"].startswith("one thread for line 3, as the i loop is sequential")
    assert "Try" not in rows
