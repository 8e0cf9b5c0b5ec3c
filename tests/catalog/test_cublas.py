"""The cuBLAS catalog: built with the real library, and run on a mock of it on the stand-in."""

import pytest

from support.catalog import INPUTS, Case, calls_in, libs_for, program
from support.cuda import NVCC, TARGET, build_for_stand_in, files_of, nvcc_flags
from support.toolchain import GCC, STENCILCC, TEST_ENVIRONMENT, run

FLAGS = (*TARGET, "--kernel-ext", "cublas", f"-I{INPUTS}")
IJP = "FOR(i, m) FOR(j, n) FOR(p, k)"
BODIES = {
    "cleared": (
        "Dgemm",
        f"FOR(i, m * n) c[i] = 0; {IJP} c[i * n + j] += a[i * ld + p] * b[p * n + j];",
    ),
    "left": ("Dgemm", f"{IJP} c[i * n + j] += alpha * a[p * m + i] * b[p * n + j];"),
    "right": ("Dgemm", f"FOR(t, 2) {IJP} c[(t * m + i) * n + j] -= a[i * k + p] * b[j * k + p];"),
    "mv": ("Dgemv", "FOR(i, m) FOR(j, n) c[2 * i] += a[i * ld + j] * b[j];"),
    "vm": ("Dgemv", "FOR(i, m) FOR(j, n) c[j] += a[i * n + j] * b[3 * i];"),
    "on_device": ("Ddot", "FOR(i, n) c[1] += d[0] * a[i] * b[2 * i];"),
    "on_host": ("Ddot", "REAL s = 1; FOR(i, n) s += a[i] * b[i]; FOR(i, n) c[i] = s;"),
    "each_row": ("", "FOR(i, m) FOR(j, i) c[i] += a[i * ld + j] * b[j];"),
}
CASES = [Case(name, body, call, "reduction(+: c, s)") for name, (call, body) in BODIES.items()]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "products.c"
    path.write_text(program(CASES, "double", exact=False, prelude="static double s;"))
    return path


def test_results_on_a_mock(source, tmp_path):
    output = tmp_path / "output.cu"
    run(STENCILCC, source, *FLAGS, "-Werror", "-o", output)
    wanted = [f"cublas{case.calls}" for case in CASES if case.calls]
    assert calls_in(output.read_text()) == wanted
    flags = [f"-I{INPUTS}", f"-I{INPUTS / 'mock'}", "-DSTENCIL_STRICT"]
    build_for_stand_in(output, *flags, into=tmp_path / "output")
    oracle = GCC.build_source(source, f"-I{INPUTS}", into=tmp_path / "source")
    assert run(tmp_path / "output", env=TEST_ENVIRONMENT).stdout == run(oracle).stdout


@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")
def test_builds_with_nvcc(source, tmp_path):
    output, built = tmp_path / "output.cu", tmp_path / "output"
    source = source.rename(source.with_suffix(".cpp"))
    run(STENCILCC, source, *FLAGS, "-o", output)
    command = ["nvcc", "-std=c++20", "-arch=sm_90", *nvcc_flags(), f"-I{INPUTS}", *files_of(output)]
    run(*command, "-o", built, *libs_for(source, *FLAGS))
    needed = run("nm", "-D", "--undefined-only", built).stdout
    assert all(f"cublas{name}_v2" in needed for name in ("Dgemm", "Dgemv", "Ddot"))
