"""How ranks share their cores, what they need of the system, and how they leave MPI."""

import re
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


def test_a_failed_message_stops_a_program_that_has_errors_returned(tmp_path):
    output = tmp_path / "failing_send.c"
    run(STENCILCC, INPUTS / output.name, "--target", "mpi", "--pipeline", "none", "-o", output)
    binary = mpi.build(output, into=tmp_path / "program")
    for arguments in ((), ("blocks",)):
        outcome = mpi.run_on(2, binary, *arguments)
        assert outcome.status != 0
        assert set(outcome.printed) - {""} == {"sending\n"}, outcome.errors


def test_the_output_needs_no_function_that_glibc_2_28_lacks(tmp_path):
    """That is the C library of Red Hat's release 8, which many clusters have."""
    output, compiled = tmp_path / "water.cpp", tmp_path / "water.o"
    source = EXAMPLES / "ranks/shallow_water.cpp"
    run(STENCILCC, source, "--target", "mpi", "--pipeline", "none", "-o", output)
    run(*GCC.command(output), *mpi.flags("--cflags"), "-c", output, "-o", compiled)
    needed = set(re.findall(r" U (\w+)", run("nm", compiled).stdout))
    library = run(GCC.c, "-print-file-name=libc.so.6").stdout.strip()
    versions = re.findall(r" (\w+)@+GLIBC_2\.(\d+)", run("nm", "-D", library).stdout)
    old = {name for name, minor in versions if int(minor) <= 28}
    assert "on_exit" in needed & old
    assert (needed & {name for name, _ in versions}) - old == set()
