"""Kernels on blocks: their results, their messages, their memory, and what is refused."""

import math
import re
from pathlib import Path

import pytest

from support import mpi
from support.toolchain import EXAMPLES, ROOT, STENCILCC, run

SOURCE = Path(__file__).parent / "inputs/blocks.c"
STEPS = 6
pytestmark = pytest.mark.xdist_group("blocks")


def built(folder, *flags, knobs=()):
    run(STENCILCC, SOURCE, "--target", "mpi", "-o", folder / "blocks.c", *flags)
    checks = ["-Wall", "-Wextra", "-Werror", "-fsanitize=address", *knobs]
    return mpi.build(folder / "blocks.c", *checks, into=folder / "blocks")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return built(tmp_path_factory.mktemp("blocks"))


def launch(program, what, sizes, ranks):
    return mpi.run_on(math.prod(ranks), program, what, *map(str, [*sizes, *ranks]))


def results(program, sizes, ranks):
    """The sum on each rank, and the messages and bytes that each has sent."""
    outcome = launch(program, "heat", sizes, ranks)
    assert outcome.status == 0, outcome.errors
    assert outcome.printed[-1].endswith("same\n")
    words = [printed.split() for printed in outcome.printed]
    return [float.fromhex(w[1]) for w in words], [(int(w[3]), int(w[4])) for w in words]


def value_at(seed, *index):
    for each in index:
        seed = seed * 101 + each
    return (seed * 7919 % 1009 - 500) * (1 / 3 if seed % 3 else 1e12)


@pytest.mark.parametrize(
    ("sizes", "ranks"),
    [((7, 10, 11), (1, 1, 1)), ((7, 10, 11), (1, 2, 3)), ((4, 10, 11), (6, 1, 1))],
    ids=["one_rank", "uneven", "more_ranks_than_planes"],
)
def test_results(program, sizes, ranks):
    nk, nj, ni = sizes
    points = [(k, j, i) for k in range(nk) for j in range(nj) for i in range(ni)]
    exact = math.fsum(value_at(1, k, j, i) * value_at(3, j, i) for k, j, i in points)
    assert set(results(program, sizes, ranks)[0]) == {exact}


def test_the_documented_messages_are_the_counted_ones(program):
    rows = re.findall(
        r"^\| (\d+) × (\d+) × (\d+) \| (\d+) \| ([\d,]+) \|$",  # noqa: RUF001
        (ROOT / "docs/mpi.md").read_text(),
        re.M,
    )
    assert len(rows) >= 2
    for *ranks, messages, size in rows:
        sent = max(results(program, (48, 48, 48), [int(n) for n in ranks])[1])
        assert sent == (STEPS * int(messages), STEPS * int(size.replace(",", "")))


def test_wide_halos_in_tiles(tmp_path):
    pipeline = tmp_path / "wide.yaml"
    pipeline.write_text("{version: 1, extends: mpi, oir: [Distribute: {steps_per_exchange: 3}]}")
    knobs = ("-DSTENCIL_MIN_WORK=0", "-DSTENCIL_CACHE_BYTES=512", "-DSTENCIL_TIME_STEPS=3")
    wide = built(tmp_path, "--pipeline", pipeline, knobs=knobs)
    assert "several steps at once, in skewed tiles" in (tmp_path / "blocks.c").read_text()
    assert max(results(wide, (12, 9, 9), (2, 1, 1))[1])[0] == STEPS // 3
    # These blocks are thinner than the halo, and have neighbours at their corners.
    results(wide, (7, 9, 9), (3, 2, 1))


@pytest.mark.parametrize(
    ("what", "cause"),
    [
        ("thin", "it needs a halo of 1 for now, whose block has 0"),
        ("sweep", "it cannot split axis 0 of a"),
        ("outside", "report cannot take a block for a: line 49 uses it outside the loop nests"),
        ("overlap", "heat cannot take a block for now: the original code would have to run"),
        ("local", "give it the sizes of the whole field"),
        ("mixed", "now is a block, so next must be one too"),
        ("unlike", "the ranks give it different sizes"),
        ("empty", "the ranks give it different sizes"),
    ],
)
def test_refused_on_every_rank(program, what, cause):
    outcome = launch(program, what, (8, 8, 8), (2, 1, 1))
    assert outcome.status != 0
    assert outcome.errors.count(cause) == 1, outcome.errors
    assert not any("sent" in printed for printed in outcome.printed)


def test_other_threads_may_not_give_blocks(program):
    outcome = launch(program, "threads", (8, 8, 8), (2, 1, 1))
    assert outcome.status != 0
    assert "heat: only the thread that started MPI may give it blocks" in outcome.errors


def test_ranks_with_data_of_their_own_keep_it(program):
    outcome = launch(program, "ensemble", (8, 8, 8), (2, 1, 1))
    assert outcome.status == 0, outcome.errors


@pytest.mark.xdist_group("shallow_water")
def test_shallow_water(tmp_path):
    source = EXAMPLES / "ranks/shallow_water.cpp"
    run(STENCILCC, source, "--target", "mpi", "-Werror", "-o", tmp_path / "water.cpp")
    binary = mpi.build(tmp_path / "water.cpp", "-O1", "-DSTENCIL_STRICT", into=tmp_path / "water")
    points = 1536
    outcomes = {ranks: mpi.run_on(ranks, binary, str(points), "3") for ranks in (1, 6)}
    lines = {ranks: outcome.printed[0].splitlines() for ranks, outcome in outcomes.items()}
    assert lines[1][0] == lines[6][0]
    fields = 4 * points * points * 8 / 1024
    for ranks, (_, memory) in lines.items():
        assert 0.9 * fields / ranks < int(memory.split()[0]) < fields / ranks + 6 * 1024


def test_the_programs_own_message_is_no_halo(tmp_path):
    output = tmp_path / "own_message.c"
    run(STENCILCC, SOURCE.with_name("own_message.c"), "--target", "mpi", "-o", output)
    outcome = mpi.run_on(2, mpi.build(output, "-O1", into=tmp_path / "program"))
    assert (outcome.status, outcome.printed[0]) == (0, "6 1000\n"), outcome.errors


def test_a_library_for_ranks_has_bindings(tmp_path):
    flags = ("--target", "mpi", "--shared", "--bindings", "c,fortran")
    run(STENCILCC, EXAMPLES / "jacobi.c", *flags, "-o", tmp_path / "libjacobi.so", cwd=tmp_path)
    assert "stencil" in run("nm", "-D", "--defined-only", tmp_path / "libjacobi.so").stdout
