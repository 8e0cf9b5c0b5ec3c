"""Arrays of structs, periodic stores and grids of two resolutions give the source's bits."""

import re
from pathlib import Path

import pytest

from support import mpi
from support.programs import Program
from support.toolchain import GCC, run

PROGRAM = Program(Path(__file__).parent / "inputs/layouts.c")
pytestmark = pytest.mark.xdist_group("layouts")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("layouts")


@pytest.fixture(scope="module")
def remarks(folder):
    flags = ("--target", "mpi", "-Werror", "--explain=all", "-o", folder / "output.c")
    return PROGRAM.translate(*flags).stderr


@pytest.fixture(scope="module")
def binary(folder, remarks):
    flags = ("-Wall", "-Wextra", "-Werror", "-fsanitize=address", "-DSTENCIL_STRICT", "-DON_RANKS")
    return mpi.build(folder / "output.c", *flags, *PROGRAM.build_flags, into=folder / "output")


@pytest.fixture(scope="module")
def expected(folder):
    """What the source prints for all the sizes, and for those that blocks are given."""
    return PROGRAM.expected(GCC, folder), run(folder / "source", "0").stdout


def test_both_axes_are_split(remarks):
    axes = re.findall(r"split over ranks along (.*) \[", remarks)
    assert axes == ["j, i"] * PROGRAM.text.count("#pragma stencil kernel")
    assert "only blocks are split" not in remarks


@pytest.mark.parametrize(("ranks", "grid"), [(1, ""), (2, "1x2"), (3, ""), (4, "2x2"), (6, "2x3")])
def test_whole_arrays_and_blocks(binary, expected, ranks, grid):
    for arguments, printed in zip(((), ("2", "2")), expected, strict=True):
        outcome = mpi.run_on(ranks, binary, *arguments, env={"STENCIL_RANKS": grid})
        assert outcome.printed == [printed] * ranks, outcome.errors
        assert "stencilcc:" not in outcome.errors


def test_a_fine_block_that_is_cut_within_a_coarse_cell_needs_a_wider_halo(binary):
    outcome = mpi.run_on(2, binary, "2", "1")
    assert outcome.status != 0
    assert "it needs a halo of 2 for fine, whose block has 1" in outcome.errors
