"""On whole arrays, no rank's data is mixed with another's, and nothing is touched past an array."""

from pathlib import Path

import pytest

from support import mpi
from support.toolchain import STENCILCC, run

INPUTS = Path(__file__).parent / "inputs"
CHECKS = ("-Wall", "-Wextra", "-Werror", "-fsanitize=address")
pytestmark = pytest.mark.xdist_group("whole_arrays")


def built(folder, name, *flags):
    result = run(STENCILCC, INPUTS / name, "--target", "mpi", "-o", folder / name, *flags)
    return mpi.build(folder / name, *CHECKS, into=folder / "program"), result.stderr


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return built(tmp_path_factory.mktemp("whole"), "whole.c", "-Werror")[0]


def test_what_the_source_does_not_read_may_differ(program):
    outcome = mpi.run_on(3, program, "nothing")
    assert outcome.printed == ["right, split\n"] * 3, outcome.errors


@pytest.mark.parametrize(
    ("what", "name"), [("now", "now"), ("edge", "next"), ("weight", "weight"), ("limit", "limit")]
)
def test_ranks_whose_inputs_differ_are_stopped(program, what, name):
    outcome = mpi.run_on(2, program, what)
    assert outcome.status != 0
    assert outcome.printed == ["", ""]
    assert outcome.errors.count(f"they have different values in {name},") == 1, outcome.errors


def test_masks_keep_each_rank_within_its_own_arrays(program):
    outcome = mpi.run_on(2, program, "masked")
    assert outcome.printed == ["right, alone\n"] * 2, outcome.errors
    assert outcome.errors.count("warning: each rank runs all of push") == 1


def test_masked_and_strided_accesses_are_split_where_their_boxes_exist(program):
    outcome = mpi.run_on(3, program, "bounded")
    assert outcome.printed == ["right, split\n"] * 3, outcome.errors
    assert "stencilcc:" not in outcome.errors


def test_ranks_that_differ_between_the_used_elements_keep_their_own(program):
    outcome = mpi.run_on(2, program, "gaps")
    assert outcome.printed == ["right, alone\n"] * 2, outcome.errors
    assert outcome.errors.count("original code: the ranks have different values in a,") == 1


def test_wide_halos_compare_just_what_the_steps_read(tmp_path):
    pipeline = tmp_path / "wide.yaml"
    pipeline.write_text("{version: 1, extends: mpi, oir: [Distribute: {steps_per_exchange: 3}]}")
    binary, _ = built(tmp_path, "whole.c", "--pipeline", pipeline)
    assert mpi.run_on(2, binary, "rotate", "1").printed == ["right, split\n"] * 2
    assert "they have different values in next," in mpi.run_on(2, binary, "rotate", "2").errors


def test_nests_that_cannot_be_split_take_whole_arrays_only(tmp_path):
    binary, warnings = built(tmp_path, "unsplit.c")
    assert "warning: 'sweep' cannot be split over ranks" in warnings
    assert "warning: nest left as written" in warnings
    assert mpi.run_on(2, binary).printed == ["16 -7\n"] * 2
    for kernel, cause in (
        ("sweep", "sweep cannot take a block for a"),
        ("call_out", "call_out: the nest of line 21 is left as written"),
    ):
        outcome = mpi.run_on(2, binary, kernel)
        assert outcome.status != 0 and cause in outcome.errors, outcome.errors


def test_fields_with_unequal_halos(tmp_path):
    binary, _ = built(tmp_path, "two_halos.cpp", "-Werror")
    for widths in ("1 3 3", "3 1 3"):
        outcome = mpi.run_on(4, binary, *widths.split())
        assert outcome.printed == ["2 2\n"] * 4, outcome.errors
    assert "it needs a halo of 3 for" in mpi.run_on(2, binary, "3", "1", "2").errors


def test_verify(tmp_path):
    binary, _ = built(tmp_path, "whole.c", "--verify")
    outcome = mpi.run_on(2, binary, "nothing", env={"STENCIL_VERIFY_LOG": "1"})
    assert outcome.printed == ["right, split\n"] * 2, outcome.errors
    assert outcome.errors.count("relax agrees with its original") == 2


def test_profile_of_a_reduction(tmp_path):
    binary, _ = built(tmp_path, "whole.c", "--profile")
    outcome = mpi.run_on(2, binary, "nothing")
    assert outcome.printed == ["right, split\n"] * 2, outcome.errors
    assert outcome.errors.count("stencilcc: profile") == 2
    assert "relax, " in outcome.errors
