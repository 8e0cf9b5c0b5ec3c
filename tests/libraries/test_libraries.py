"""Kernels that use real libraries must keep their results. All but Eigen need LIBRARY_TESTS=all."""

import os
from pathlib import Path

import pytest

from support.programs import FOLDER
from support.projects import tuned_output
from support.toolchain import STENCILCC, run

INPUTS = Path(__file__).parent / "inputs"
AMREX = Path(os.environ.get("AMREX_HOME", "/usr"))
KOKKOS = ("/usr/include/trilinos", "-ltrilinos_kokkoscore")
COMMANDS = {
    "eigen": ("eigen.cpp", "g++"),
    "eigen-release": ("eigen.cpp", "g++", "-DNDEBUG", "-I/usr/include/eigen3"),
    "mdspan": ("mdspan.cpp", "clang++-19", "-std=c++23", "-stdlib=libc++"),
    "kokkos": ("kokkos.cpp", "g++", "-isystem", *KOKKOS),
    "kokkos-as-own-headers": ("kokkos.cpp", "g++", "-I", *KOKKOS),
    "amrex": ("amrex.cpp", "g++", "-std=c++20", "-fopenmp", "-isystem", AMREX / "include"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_same_results(name, tmp_path):
    if name != "eigen" and os.environ.get("LIBRARY_TESTS") != "all":
        pytest.skip("LIBRARY_TESTS=all runs it")
    if name == "amrex" and not (AMREX / "include/AMReX_Box.H").exists():
        pytest.skip("AMREX_HOME names no AMReX")
    source, compiler, *flags = COMMANDS[name]
    command = [compiler, "-O1", "-ffp-contract=off", f"-I{FOLDER}", INPUTS / source, *flags]
    run(*command, "-o", tmp_path / "source")
    run(STENCILCC, "-Werror", "--launch", *command, "-DSTENCIL_STRICT", "-o", tmp_path / "tuned")
    assert tuned_output(tmp_path / "tuned") == run(tmp_path / "source").stdout
