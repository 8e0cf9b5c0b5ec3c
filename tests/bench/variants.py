"""Builds each way of running a workload as a shared library that exports variant.h's `run`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.workloads import FOLDER, Workload
from support.toolchain import STENCILCC, Compiler, cflags, libs, run


@dataclass(frozen=True)
class Build:
    """The settings that all variants share."""

    compiler: Compiler
    march: str
    folder: Path
    pipeline: str | None = None

    @property
    def flags(self) -> list[str]:
        return ["-O3", f"-march={self.march}", *cflags(), "-DSTENCIL_STRICT"]

    def compile(self, source: Path, name: str) -> Path:
        target = self.folder / f"{name}.{source.name}.o"
        command = [*self.compiler.command(source), *self.flags, "-fPIC", f"-I{FOLDER}"]
        run(*command, "-c", source, "-o", target)
        return target

    def library(self, name: str, *sources: Path) -> Path:
        objects = [self.compile(source, f"{name}.{n}") for n, source in enumerate(sources)]
        target = self.folder / f"{name}.{self.march}.so"
        run(self.compiler.cxx, *self.flags, "-shared", *objects, "-o", target, *libs())
        return target


def build_source(workload: Workload, build: Build) -> Path:
    return build.library(f"{workload.name}.source", workload.source, workload.call)


def build_plain(workload: Workload, build: Build) -> Path:
    return build.library(f"{workload.name}.plain", workload.baseline)


def build_stencilcc(workload: Workload, build: Build) -> Path:
    output = build.folder / f"{workload.name}.omp{workload.source.suffix}"
    pipeline = ["--pipeline", build.pipeline] if build.pipeline else []
    run(STENCILCC, workload.source, "-Werror", "-o", output, *pipeline)
    return build.library(f"{workload.name}.stencilcc", output, workload.call)


SOURCE, PLAIN, OURS = "source", "plain OpenMP", "stencilcc"

# The first is the oracle. A peer is one more entry, and gets its own columns in the table.
VARIANTS: dict[str, Callable[[Workload, Build], Path]] = {
    SOURCE: build_source,
    PLAIN: build_plain,
    OURS: build_stencilcc,
}
