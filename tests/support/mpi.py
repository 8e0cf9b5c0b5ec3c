"""Builds the MPI target's output, and runs it on ranks of this machine."""

import functools
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from support.toolchain import GCC, ROOT, STENCILCC, TEST_ENVIRONMENT, Argument, run

# Has a program that knows nothing of MPI run as if its arrays were blocks.
AS_BLOCKS = ("-include", str(ROOT / "tests/mpi/as_blocks.h"))
NAPPING = ("-include", str(ROOT / "tests/mpi/napping.h"))
# More ranks than cores, on shared memory alone.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "UCX_TLS": "self,sm",
    "HWLOC_COMPONENTS": "-opencl,-gl,-pci",
}
ENVIRONMENT = {**TEST_ENVIRONMENT, **SETTINGS, "OMP_NUM_THREADS": "1"}
ENVIRONMENT["ASAN_OPTIONS"] += f":suppressions={ROOT / 'tests/mpi/asan.supp'}"


@dataclass(frozen=True)
class Outcome:
    status: int
    printed: list[str]  # by each rank
    errors: str


@functools.cache
def flags(which: str) -> list[str]:
    return shlex.split(run(STENCILCC, which, "--target", "mpi").stdout)


def build(output: Path, *more: Argument, into: Path) -> Path:
    command = [*GCC.command(output), *flags("--cflags"), *NAPPING, *more]
    run(*command, output, "-o", into, *flags("--libs"))
    return into


def run_on(
    ranks: int, *command: Argument, env: Mapping[str, str] | None = None, timeout: float = 120
) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        script = 'exec "$@" >"$0/${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"'
        result = run(
            *("mpirun", "-n", str(ranks), "sh", "-c", script, folder, *command),
            env={**ENVIRONMENT, **(env or {})},
            check=False,
            timeout=timeout,
        )
        files = [Path(folder, str(rank)) for rank in range(ranks)]
        printed = [file.read_text() if file.exists() else "" for file in files]
    return Outcome(result.returncode, printed, result.stderr)
