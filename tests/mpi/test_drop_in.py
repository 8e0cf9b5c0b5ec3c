"""Programs that know nothing of MPI print the same on every rank. MPI_TESTS=all takes more."""

import os
import re
from pathlib import Path

import pytest

from support import mpi
from support.programs import FOLDER, FOR_ALL_TARGETS, Program
from support.toolchain import GCC, SANITIZE, STENCILCC, run

ALL = os.environ.get("MPI_TESTS") == "all"
SHAPES = Program(Path(__file__).parent / "inputs/shapes.c")
BOUNDARIES = Program(Path(__file__).parent / "inputs/boundaries.c")
QUICK = (
    "core/vadv_levels.cpp",
    "existing/whole_program.cpp",
    "existing/reductions.cpp",
    "meaning/swap_under_second_name.cpp",
)
TABLES = Program(FOLDER / "passes/offset_tables.c")
GRIDS = [(1, ""), (2, ""), (3, ""), (4, "2x2"), (6, ""), (6, "1x2x3")] if ALL else [(6, "1x2x3")]
NEEDED = ("core/", *QUICK)


def check(program, output, flags, grids):
    expected = program.expected(GCC, output.parent)
    binary = mpi.build(
        output, *flags, *program.flags_for("mpi"), *program.build_flags, into=output.with_suffix("")
    )
    for ranks, grid in grids:
        outcome = mpi.run_on(ranks, binary, env={"STENCIL_RANKS": grid}, timeout=300)
        assert outcome.status == 0, outcome.errors
        assert outcome.printed == [expected] * ranks, f"on {ranks} ranks {grid}"


@pytest.mark.parametrize(
    "program",
    [each for each in FOR_ALL_TARGETS if ALL or each.name in QUICK],
    ids=lambda each: each.name,
)
def test_program(program, tmp_path):
    output = tmp_path / f"output{program.path.suffix}"
    result = program.translate("--target", "mpi", "-o", output, check=False)
    if "split over ranks" in result.stderr and program.name.startswith(NEEDED):
        pytest.fail(result.stderr)
    if result.returncode != 0 and "ranks" in result.stderr:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    check(program, output, ["-O1", "-Wall", "-Wextra", "-Werror"], GRIDS)
    if ALL and not any("past its arrays" in line for line in program.lines("mpi")):
        check(program, output, ["-O1", *SANITIZE, *mpi.AS_BLOCKS], GRIDS)


@pytest.mark.parametrize("flags", [(), (*SANITIZE, *mpi.AS_BLOCKS)], ids=["whole", "as_blocks"])
def test_shapes(flags, tmp_path):
    output = SHAPES.translate_into(tmp_path, "--target", "mpi")
    check(SHAPES, output, ["-O0", "-Wall", "-Wextra", "-Werror", *flags], [(2, ""), (6, "2x3")])


@pytest.mark.parametrize(
    ("program", "wanted"), [(BOUNDARIES, {"j", "i"}), (TABLES, {"y", "x"})], ids=["edges", "tables"]
)
def test_both_axes_are_split(program, wanted, tmp_path):
    output = tmp_path / "output.c"
    remarks = program.translate("--target", "mpi", "--explain=all", "-o", output).stderr
    axes = re.findall(r"split over ranks along (.*) \[", remarks)
    assert len(axes) == program.text.count("#pragma stencil kernel")
    assert all(wanted <= set(each.split(", ")) and ";" not in each for each in axes), remarks
    flags = ["-O0", "-Wall", "-Wextra", "-Werror", "-DSTENCIL_MIN_WORK=0", *SANITIZE]
    check(program, output, [*flags, *mpi.AS_BLOCKS], [(1, ""), (6, "1x2x3"), (6, "3x2")])


def test_it_starts_mpi_alone_and_refuses_a_wrong_grid(tmp_path):
    program = Program(FOLDER / "core/maps.cpp")
    output = program.translate_into(tmp_path, "--target", "mpi", "--pipeline", "none")
    binary = mpi.build(output, *program.build_flags, into=tmp_path / "maps")
    assert run(binary, env=mpi.ENVIRONMENT).stdout == program.expected(GCC, tmp_path)
    outcome = mpi.run_on(2, binary, env={"STENCIL_RANKS": "2x2"})
    assert outcome.status != 0
    assert "STENCIL_RANKS: it must be like 2x3" in outcome.errors


def test_a_rank_that_ends_early_stops_the_others(tmp_path):
    source = tmp_path / "early.cpp"
    source.write_text("""
        #include <mpi.h>
        #include <stdlib.h>
        #pragma stencil kernel
        void stencil(int n, double* a) { for (int i = 0; i < n; ++i) a[i] += 1; }
        int main(int, char** argv) {
          double a[8] = {};
          stencil(8, a);
          int rank;
          MPI_Comm_rank(MPI_COMM_WORLD, &rank);
          if (rank == 1) exit(atoi(argv[1]));
          stencil(8, a);
        }""")
    run(STENCILCC, source, "--target", "mpi", "-o", tmp_path / "out.cpp")
    binary = mpi.build(tmp_path / "out.cpp", into=tmp_path / "early")
    assert mpi.run_on(2, binary, "3").status == 3
    assert "one has ended, while another still calls a kernel" in mpi.run_on(2, binary, "0").errors
