"""How ranks share their cores, and how a library leaves MPI."""

from pathlib import Path

from support import mpi
from support.toolchain import EXAMPLES, GCC, STENCILCC, run

INPUTS = Path(__file__).parent / "inputs"


def test_threads(tmp_path):
    binary = mpi.build(INPUTS / "threads.c", into=tmp_path / "threads")
    for printed in mpi.run_on(2, "env", "-u", "OMP_NUM_THREADS", binary).printed:
        threads, cores = map(int, printed.split())
        assert threads == max(cores // 2, 1)
    chosen = {"OMP_NUM_THREADS": str(cores + 1)}
    assert mpi.run_on(2, binary, env=chosen).printed == [f"{cores + 1} {cores}\n"] * 2
    single = mpi.run_on(2, binary, "single", env=chosen)
    assert single.printed == [f"1 {cores}\n"] * 2
    assert single.errors.count("MPI was started with MPI_THREAD_SINGLE") == 1


def test_a_library_that_has_started_mpi_may_be_unloaded(tmp_path):
    output = tmp_path / "jacobi.c"
    run(STENCILCC, EXAMPLES / "jacobi.c", "--target", "mpi", "--pipeline", "none", "-o", output)
    library = mpi.build(output, "-shared", "-fPIC", into=tmp_path / "libjacobi.so")
    source = INPUTS / "unload.c"
    run(*GCC.command(source), source, "-o", tmp_path / "unload", "-ldl")
    outcome = mpi.run_on(2, tmp_path / "unload", library)
    assert (outcome.status, outcome.printed) == (0, ["1\n"] * 2), outcome.errors
