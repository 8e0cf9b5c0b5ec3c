"""Builds the GridTools target's output, for any of the backends."""

import functools
import os
import shlex
import shutil
from pathlib import Path

from support.cuda import build_for_stand_in, files_of, for_nvcc
from support.toolchain import GCC, STENCILCC, Argument, Compiler, run

TARGET = ("--target", "gridtools")
CPU_BACKENDS = ("cpu_ifirst", "cpu_kfirst")
# One fault in GridTools' templates can bring gigabytes of messages.
BRIEF = "-Wfatal-errors"
THOROUGH = os.environ.get("GRIDTOOLS_TESTS") == "all"
WARNING = "stays an ordinary loop"


@functools.cache
def absence() -> str:
    """Why GridTools cannot be used here, or nothing."""
    return run(STENCILCC, *TARGET, "--cflags", check=False).stderr.strip()


@functools.cache
def flags_for(backend: str, question: str = "--cflags") -> list[str]:
    return shlex.split(run(STENCILCC, *TARGET, question, f"-DSTENCIL_BACKEND={backend}").stdout)


def headers() -> Path:
    flags = flags_for("gpu")
    return Path(flags[flags.index("-isystem") + 1])


def build_for_cpu(
    output: Path, backend: str, *flags: Argument, into: Path, compiler: Compiler = GCC
) -> str:
    """Builds a program. Returns the compilers' warnings."""
    flags = (*flags, BRIEF)
    objects = [file.with_suffix(".o") for file in files_of(output)]
    warnings = "".join(
        run(*compiler.command(file), *flags_for(backend), *flags, "-c", file, "-o", target).stderr
        for file, target in zip(files_of(output), objects, strict=True)
    )
    run(compiler.cxx, *flags, *objects, "-o", into, *flags_for(backend, "--libs"))
    return warnings


def _headers_for_stand_in(folder: Path) -> Path:
    """A copy of GridTools without the two pieces of syntax that only a CUDA compiler reads."""
    copy = folder / "headers"
    if copy.exists():
        return copy
    shutil.copytree(headers(), copy)
    for name, old, new in (
        (
            "common/cuda_util.hpp",
            "kernel<<<blocks, threads, shared_memory_size, stream>>>(",
            "stand_in::launch_with(blocks, threads, shared_memory_size, stream, kernel, ",
        ),
        (
            "stencil/gpu/shared_allocator.hpp",
            "extern __shared__ char ij_cache_shm[];",
            "char* const ij_cache_shm = stand_in::shared_memory.data();",
        ),
    ):
        header = copy / "gridtools" / name
        assert old in header.read_text(), f"{name} has changed"
        header.write_text(header.read_text().replace(old, new))
    return copy


def build_gpu_for_stand_in(output: Path, *flags: Argument, into: Path) -> str:
    """Builds a program that runs GridTools' own GPU backend, caches and all, on the CPU."""
    own = [f"-isystem{_headers_for_stand_in(into.parent)}", "-DSTENCIL_BACKEND=gpu", BRIEF]
    return build_for_stand_in(output, *own, *flags, into=into, header="for_gridtools.h")


def compile_with_nvcc(output: Path, *flags: Argument) -> str:
    """Compiles the stages for the gpu backend. Returns what nvcc printed."""
    command = ["nvcc", "-std=c++20", "-arch=sm_80", *flags_for("gpu"), *for_nvcc(flags)]
    result = run(*command, "-x", "cu", "-c", output, "-o", output.with_suffix(".gpu.o"))
    return result.stdout + result.stderr
