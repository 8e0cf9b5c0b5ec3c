"""Builds the CUDA target's output: with nvcc, or for the stand-in that runs it on the CPU."""

import functools
import hashlib
import os
import shlex
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from support.toolchain import GCC, ROOT, SANITIZE, STENCILCC, Argument, run

TARGET = ("--target", "cuda")
STAND_IN = ROOT / "tests/cuda/stand_in"
# The second also has the slabs in the device's memory.
ORDERS = ({"STAND_IN_ORDER": "forward"}, {"STAND_IN_ORDER": "backward", "STAND_IN_SHARED": "0"})
NVCC = shutil.which("nvcc")
THOROUGH = os.environ.get("CUDA_TESTS") == "all"
ARCHITECTURES = tuple(
    f"-gencode=arch=compute_{n},code=sm_{n}" for n in ((80, 90) if THOROUGH else (90,))
)


@functools.cache
def nvcc_flags(question: str = "--cflags", target: str = "cuda") -> list[str]:
    return shlex.split(run(STENCILCC, "--target", target, question).stdout)


def for_nvcc(flags: Iterable[Argument]) -> list[str]:
    """A host compiler's flags, of which nvcc knows neither the warnings nor the features."""
    return [f"-Xcompiler={flag}" if str(flag)[:2] in ("-W", "-f") else str(flag) for flag in flags]


def files_of(output: Path) -> list[Path]:
    """The .cu file, and the C file that calls into it if there is one."""
    return [path for path in (output, output.with_suffix(".host.c")) if path.exists()]


@functools.cache
def _stand_in_objects() -> list[Path]:
    """Compiled once for each state of the sources. Several processes may get here at once."""
    sources = sorted(STAND_IN.iterdir())
    state = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    folder = ROOT / "build/stand_in" / state
    folder.mkdir(parents=True, exist_ok=True)
    objects = []
    for source in (path for path in sources if path.suffix == ".cpp"):
        objects.append(folder / f"{source.stem}.o")
        if not objects[-1].exists():
            own = folder / f"{source.stem}.{os.urandom(8).hex()}.o"
            # Only the memory needs the sanitizer, which would slow every switch of threads.
            checks = () if source.stem == "threads" else SANITIZE
            run(*GCC.command(source), "-O2", "-fPIC", *checks, "-c", source, "-o", own)
            own.replace(objects[-1])
    return objects


def build_for_stand_in(
    output: Path, *flags: Argument, into: Path, header: str = "cuda_runtime.h", target: str = "cuda"
) -> str:
    """Builds a program with the sanitizers. Returns the compilers' warnings."""
    includes = [flag for flag in nvcc_flags("--cflags", target) if flag[:2] not in ("-f", "-X")]
    common = [*includes, "-fopenmp", *SANITIZE, *flags]
    objects: list[Path] = []
    warnings = ""
    for file in files_of(output):
        objects.append(file.with_suffix(".o"))
        # nvcc includes that header before anything else.
        cuda = ["-x", "c++", f"-I{STAND_IN}", "-include", header]
        language = cuda if file == output else []
        warnings += run(
            *GCC.command(file), *common, *language, "-c", file, "-o", objects[-1]
        ).stderr
    libraries = ["-lboost_context", *nvcc_flags("--libs", target)]
    run(GCC.cxx, *common, *objects, *_stand_in_objects(), *libraries, "-o", into)
    return warnings


def build_with_nvcc(
    output: Path,
    *flags: Argument,
    into: Path,
    architectures: Sequence[str] = ARCHITECTURES,
    target: str = "cuda",
) -> str:
    """Builds a program. Returns what nvcc printed."""
    command = [
        "nvcc",
        "-std=c++20",
        *architectures,
        *nvcc_flags("--cflags", target),
        *for_nvcc(flags),
    ]
    result = run(*command, *files_of(output), "-o", into, *nvcc_flags("--libs", target))
    return result.stdout + result.stderr
