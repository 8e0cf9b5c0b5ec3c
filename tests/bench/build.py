"""Compiles shared libraries with the settings that all variants share."""

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.workloads import FOLDER
from support.toolchain import Compiler, cflags, libs, run


def digest(*parts: object) -> str:
    """A short key for some values. A path stands for its file's contents."""
    contents = [part.read_bytes() if isinstance(part, Path) else part for part in parts]
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Build:
    compiler: Compiler
    march: str
    folder: Path
    pipeline: str | None = None
    strict: bool = True
    target: str = "openmp"

    @property
    def flags(self) -> list[str]:
        strict = ["-DSTENCIL_STRICT"] if self.strict else []
        return ["-O3", f"-march={self.march}", *cflags(), *strict]

    def library(self, name: str, *sources: Path, flags: Sequence[str] = ()) -> Path:
        # A process loads a path only once, so other contents need another name.
        stem = f"{name}.{self.march}.{digest(*sources, flags)}"
        return self._library(stem, sources, tuple(flags))

    @functools.cache  # noqa: B019 (there are only a few builds, and they last for the whole run)
    def _library(self, stem: str, sources: tuple[Path, ...], flags: tuple[str, ...]) -> Path:
        objects = [self.folder / f"{stem}.{n}.o" for n in range(len(sources))]
        for source, target in zip(sources, objects, strict=True):
            command = [*self.compiler.command(source), *self.flags, *flags, "-fPIC", f"-I{FOLDER}"]
            run(*command, "-c", source, "-o", target)
        library = self.folder / f"{stem}.so"
        run(self.compiler.cxx, *self.flags, "-shared", *objects, "-o", library, *libs())
        return library
