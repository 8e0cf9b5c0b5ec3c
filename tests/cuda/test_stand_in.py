"""The stand-in must notice what a GPU would get wrong. Each test breaks correct output."""

import re

import pytest

from support.cuda import ORDERS, TARGET, THOROUGH, build_for_stand_in
from support.programs import FOLDER, Program
from support.toolchain import GCC, TEST_ENVIRONMENT, run

PROGRAM = Program(FOLDER / "device/shared_tiles.cpp")
FAULTS = {
    "no barrier after the fill": (r"__syncthreads\(\);", ""),
    "a barrier under divergence": (r"__syncthreads\(\);", r"if (threadIdx.x > 0) \g<0>"),
    "no copy to the device": (r"stencil_reads\(", "stencil_works_in("),
    "no copy back": (r'STENCIL_FILLS\(("\w+"),[^;]*;', r"stencil_works_in(&entry, \1);"),
    "a host pointer": (r'stencil_on_device<double>\(&entry, "out"\)', "out"),
    "a launch on the wrong GPU": (r"STENCIL_LAUNCH", r"cudaSetDevice(1); \g<0>"),
    "a launch in a stream of its own": (
        r"STENCIL_LAUNCH[^;]*;",
        r"cudaStreamCreateWithFlags(&stencilcc::cuda::chosen_stream, cudaStreamNonBlocking); \g<0>"
        " stencilcc::cuda::chosen_stream = nullptr;",
    ),
}


@pytest.mark.parametrize("fault", FAULTS if THOROUGH else list(FAULTS)[::3])
def test_it_catches(fault, tmp_path):
    output = PROGRAM.translate_into(tmp_path, *TARGET)
    pattern, replacement = FAULTS[fault]
    broken, changes = re.subn(pattern, replacement, output.read_text(), count=1)
    assert changes == 1
    output.write_text(broken)
    binary = tmp_path / "program"
    build_for_stand_in(output, f"-I{FOLDER}", "-DSTENCIL_MAX_BLOCKS=2", into=binary)
    printed = {run(binary, check=False, env={**TEST_ENVIRONMENT, **way}).stdout for way in ORDERS}
    assert printed != {PROGRAM.expected(GCC, tmp_path)}
