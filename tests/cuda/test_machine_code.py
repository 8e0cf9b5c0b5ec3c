"""What nvcc makes of the kernels for sm_90."""

import pytest

from bench.registers import NVDISASM, kernels_of
from support.cuda import NVCC
from support.toolchain import EXAMPLES

pytestmark = [
    pytest.mark.skipif(not NVCC or not NVDISASM, reason="nvcc or nvdisasm is missing"),
    pytest.mark.xdist_group("machine_code"),
]

SQUARES = """
#include <cmath>
#pragma stencil kernel
void squares(int n, const double* a, double* out) {
  for (int i = 0; i < n; ++i) out[i] = std::pow(a[i], 2) + pow(a[i] + 1, 2.0);
}
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    names = ("heat.cpp", "hdiff.cpp", "vadv.cpp")
    source = folder / "all.cpp"
    source.write_text("".join((EXAMPLES / name).read_text() for name in names) + SQUARES)
    found = kernels_of(source, "sm_90", folder) + kernels_of(EXAMPLES / "jacobi.c", "sm_90", folder)
    return {kernel.name.split("_")[0]: kernel for kernel in found}


def test_the_kernels_are_lean(kernels):
    for name, registers in {"jacobi": 32, "heat": 32, "hdiff": 32, "vadv": 48}.items():
        assert kernels[name].registers <= registers, name
        assert kernels[name].spilled_bytes == 0, name
    assert kernels["jacobi"].instructions <= 60


def test_only_a_column_is_a_loop(kernels):
    assert {name for name, kernel in kernels.items() if kernel.loops} == {"heat", "vadv"}


def test_a_square_is_a_product(kernels):
    assert kernels["squares"].instructions < 40
