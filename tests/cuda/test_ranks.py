"""The target cuda+mpi, under mpirun on the stand-in. CUDA_TESTS=all takes every program."""

import os
import re
from pathlib import Path

import pytest

from support import mpi
from support.cuda import NVCC, ORDERS, build_for_stand_in, build_with_nvcc
from support.programs import FOLDER, FOR_CUDA, Program
from support.toolchain import EXAMPLES, GCC, ROOT, STENCILCC, run

TARGET = "cuda+mpi"
INPUTS = Path(__file__).parent / "inputs"
MPI_INPUTS = ROOT / "tests/mpi/inputs"
WATER = EXAMPLES / "ranks/shallow_water.cpp"
POINTS, STEPS = 40, 4
thorough = pytest.mark.skipif(os.environ.get("CUDA_TESTS") != "all", reason="needs CUDA_TESTS=all")
pytestmark = pytest.mark.xdist_group("gpus_on_ranks")


def built(source, folder, *flags, translation=("-Werror",)):
    run(STENCILCC, source, "--target", TARGET, *translation, "-o", folder / "output.cu")
    flags = ("-Wall", "-Wextra", *mpi.NAPPING, *flags)
    assert not build_for_stand_in(folder / "output.cu", *flags, into=folder / "gpus", target=TARGET)
    return folder / "gpus"


@pytest.fixture(scope="module")
def water(tmp_path_factory):
    """Runs the example, and compares its results with those on the CPU."""
    folder = tmp_path_factory.mktemp("water")
    run(STENCILCC, WATER, "--target", "mpi", "-o", folder / "cpu.cpp")
    size = (str(POINTS), str(STEPS))
    expected = run(mpi.build(folder / "cpu.cpp", into=folder / "cpu"), *size, env=mpi.ENVIRONMENT)
    binary = built(WATER, folder, "-DSTENCIL_STRICT", "-include", INPUTS / "gpu_aware_mpi.h")

    def check(ranks, **env):
        outcome = mpi.run_on(ranks, binary, *size, env={**ORDERS[ranks % 2], **env})
        assert outcome.status == 0, outcome.errors
        assert outcome.printed[0].splitlines()[0] == expected.stdout.splitlines()[0]
        return outcome.errors

    return check


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_shallow_water_moves_only_halos_over_the_bus(water, ranks):
    ups = re.findall(r"(\d+) bytes up", water(ranks, STAND_IN_COUNTS="1"))
    assert len(ups) == ranks
    rows = max(map(int, ups)) / (8 * POINTS)
    assert (ranks > 1) * STEPS <= rows < 10 * STEPS


def test_halos_stay_on_the_gpu_if_mpi_can_take_them_there(water):
    water(4, GPU_AWARE="1")


def test_blocks_are_copied_on_a_gpu_without_managed_memory(water):
    water(4, STAND_IN_MANAGED="0", STAND_IN_POOLS="0")


@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")
@pytest.mark.parametrize("source", [INPUTS / "on_ranks.cpp", pytest.param(WATER, marks=thorough)])
def test_nvcc_builds_it_without_warnings(source, tmp_path):
    output = tmp_path / "output.cu"
    run(STENCILCC, source, "--target", TARGET, "-o", output)
    only = ["-arch=sm_90"]
    assert not build_with_nvcc(output, into=tmp_path / "program", architectures=only, target=TARGET)


def test_whole_arrays_and_each_kind_of_reduction(tmp_path):
    source = INPUTS / "on_ranks.cpp"
    expected = run(GCC.build_source(source, "-w", into=tmp_path / "source")).stdout
    binary = built(source, tmp_path)
    for ranks, grid in ((3, "1x3"), (4, "2x2")):
        outcome = mpi.run_on(ranks, binary, env={"STENCIL_RANKS": grid, **ORDERS[ranks % 2]})
        assert outcome.errors == ""
        assert outcome.printed == [f"{expected}GPU {rank % 2}\n" for rank in range(ranks)]
    outcome = mpi.run_on(2, binary, env={"STAND_IN_BYTES": "0"})
    assert outcome.printed == [f"{expected}GPU 0\n"] * 2
    assert "there is no CUDA device" in outcome.errors


@thorough
def test_blocks_in_three_dimensions(tmp_path):
    binary = built(MPI_INPUTS / "blocks.c", tmp_path, translation=())
    for arguments in ("7 10 11 1 2 3", "4 10 11 6 1 1"):
        outcome = mpi.run_on(6, binary, "heat", *arguments.split())
        assert outcome.printed[-1].endswith("same\n"), outcome.errors
    for what, cause in (("thin", "it needs a halo of 1"), ("overlap", "cannot take a block")):
        outcome = mpi.run_on(2, binary, what, *map(str, (8, 8, 8, 2, 1, 1)))
        assert outcome.status != 0 and cause in outcome.errors, outcome.errors


@thorough
@pytest.mark.parametrize("flag", ["--verify", "--profile"])
def test_ranks_whose_inputs_differ_are_stopped(flag, tmp_path):
    source = tmp_path / "whole.c"
    source.write_text((MPI_INPUTS / "whole.c").read_text().replace("long double", "double"))
    binary = built(source, tmp_path, translation=[flag])
    outcome = mpi.run_on(3, binary, "nothing", env={"STENCIL_VERIFY_LOG": "1"})
    assert outcome.printed == ["right, split\n"] * 3, outcome.errors
    assert ("relax agrees" if flag == "--verify" else "stencilcc: profile") in outcome.errors
    for name in ("now", "weight", "limit"):
        assert f"they have different values in {name}," in mpi.run_on(2, binary, name).errors


@thorough
@pytest.mark.parametrize(
    "program",
    [*FOR_CUDA, *(Program(MPI_INPUTS / f"{name}.c") for name in ("shapes", "boundaries"))],
    ids=lambda program: program.name,
)
def test_program(program, tmp_path):
    output = tmp_path / "output.cu"
    program.translate("--target", TARGET, "-o", output)
    flags = [f"-I{FOLDER}", f"-I{program.path.parent}", *program.flags_for("mpi"), *mpi.NAPPING]
    build_for_stand_in(output, *flags, into=tmp_path / "gpus", target=TARGET)
    outcome = mpi.run_on(4, tmp_path / "gpus", env={"STENCIL_RANKS": "2x2"}, timeout=300)
    assert outcome.printed == [program.expected(GCC, tmp_path)] * 4, outcome.errors
