"""--verify and --profile."""

import pytest

from support.cuda import NVCC, TARGET, build_for_stand_in, nvcc_flags
from support.programs import FOLDER, Program
from support.toolchain import GCC, ROOT, TEST_ENVIRONMENT, run

PROGRAM = Program(ROOT / "tests/cuda/inputs/watched.c")


def built(flag, folder):
    output = PROGRAM.translate_into(folder, *TARGET, flag)
    assert build_for_stand_in(output, "-Wall", f"-I{FOLDER}", into=folder / "program") == ""
    return output, folder / "program"


def test_verify_compares_arrays_wherever_the_host_can_reach_them(tmp_path):
    output, program = built("--verify", tmp_path)
    expected = PROGRAM.expected(GCC, tmp_path)
    environment = {**TEST_ENVIRONMENT, "STENCIL_VERIFY_LOG": "1", "STAND_IN_ORDER": "backward"}
    for place in ("host", "resident"):
        result = run(program, place, env=environment)
        assert result.stdout == expected
        assert result.stderr.splitlines() == [
            "stencilcc: note: relax agrees with its original in 161 values",
            "stencilcc: note: decay agrees with its original in 120 values",
        ]
        messages = run(program, place, "carry", env=environment).stderr
        assert "carry differs from its original at a[2]" in messages
    # Only the result of exp may differ in its last bits.
    assert output.read_text().count("stencil_close") == 1


def test_profile_counts_each_launch(tmp_path):
    _, program = built("--profile", tmp_path)
    table = tmp_path / "table"
    result = run(program, "resident", env={**TEST_ENVIRONMENT, "STENCIL_PROFILE_FILE": str(table)})
    assert result.stdout == PROGRAM.expected(GCC, tmp_path)
    rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
    assert [(row[3], row[4]) for row in rows if row[1] == "relax"] == [
        ("all", "2"),
        ("11-12", "6"),
        ("13-17", "6"),
    ]
    assert rows[1][7] == str(6 * 80)
    assert all(int(row[5]) > 0 for row in rows)


@pytest.mark.skipif(NVCC is None, reason="nvcc is not installed")
@pytest.mark.parametrize("flag", ["--verify", "--profile"])
def test_nvcc_compiles_it_without_warnings(flag, tmp_path):
    output = PROGRAM.translate_into(tmp_path, *TARGET, flag)
    assert run("nvcc", *nvcc_flags(), "-c", output, "-o", tmp_path / "output.o").stderr == ""
