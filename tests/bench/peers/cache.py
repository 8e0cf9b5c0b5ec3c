"""Compiles the peers' libraries, and keeps them from run to run."""

import functools
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.build import Build, digest
from bench.peers.environment import HOME, REQUIREMENTS
from bench.workloads import FOLDER
from support.toolchain import Argument, Compiler, run


def flags(build: Build) -> list[str]:
    """Peers may change the rounding, which stencilcc may not."""
    wide = ["-mprefer-vector-width=512"] if "__AVX512F__" in predefined_macros(build) else []
    return ["-O3", f"-march={build.march}", *wide, "-ffast-math", "-ffp-contract=fast", "-DNDEBUG"]


@functools.cache
def predefined_macros(build: Build) -> str:
    """These tell the compiler's version, and what -march=native means on this machine."""
    return run(build.compiler.cxx, f"-march={build.march}", "-dM", "-E", "-xc++", "-").stdout


def cache_folder(build: Build) -> Path:
    key = digest(sorted(predefined_macros(build).splitlines()), flags(build), REQUIREMENTS)
    folder = HOME / "cache" / f"{build.compiler.c}-{build.march}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def compile_object(
    build: Build, source: Path, folder: Path, *extra: Argument, compiler: Compiler | None = None
) -> Path:
    target = folder / f"{digest(source)}.o"
    command = [*(compiler or build.compiler).command(source), *flags(build), f"-I{FOLDER}", *extra]
    run(*command, "-fPIC", "-c", source, "-o", target, timeout=None)
    return target


def cached_library(
    build: Build, name: str, key: Sequence[object], make_objects: Callable[[Path], Sequence[Path]]
) -> Path:
    """Links what `make_objects` writes into a folder, unless that was done for the same key.

    All peers link with the benchmark's compiler, and so share one pool of OpenMP threads.
    """
    library = cache_folder(build) / f"{name}.{digest(*key)}.so"
    if not library.exists():
        print(f"  Building {library.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=library.parent) as temporary:
            linked = Path(temporary, library.name)
            objects = make_objects(linked.parent)
            run(build.compiler.cxx, "-shared", "-fopenmp", *objects, "-o", linked)
            linked.rename(library)
    return library
