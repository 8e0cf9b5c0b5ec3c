"""Builds kernels with stencilcc, and calls them on NumPy arrays."""

import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Literal

__all__ = ["BuildError", "load"]

StrPath = str | os.PathLike[str]


class BuildError(RuntimeError):
    """The source could not be translated or compiled. The message has the diagnostics."""


def _program() -> str:
    beside = Path(__file__).resolve().parents[4] / "bin/stencilcc"
    found = os.environ.get("STENCILCC") or shutil.which(beside) or shutil.which("stencilcc")
    if found is None:
        raise BuildError("stencilcc is not in PATH; add it, or set STENCILCC")
    return found


def _saved(text: str, language: str) -> Path:
    """A file whose name depends on its text alone, so that the cache knows it again."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("STENCILCC_CACHE") or caches / "stencilcc")
    data = text.encode()
    folder = cache.absolute() / "sources" / hashlib.sha256(data).hexdigest()[:32]
    file = folder / ("kernels.c" if language == "c" else "kernels.cpp")
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / os.urandom(8).hex()
        draft.write_bytes(data)
        draft.replace(file)
    return file


def load(
    source: StrPath,
    *,
    language: Literal["c", "c++"] = "c++",
    target: str = "openmp",
    pipeline: StrPath | None = None,
    kernels: Sequence[str] = (),
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[StrPath] = (),
    compiler: str | None = None,
    compile_flags: Sequence[str] = (),
    link_flags: Sequence[str] = (),
    build: bool = True,
) -> ModuleType:
    """A module with a function for each kernel. It is built unless the cache has it.

    `source` is a file, or a text in `language`: a string with a brace or a line break.
    With `build=False` the cache must have it, and no compiler is needed.
    """
    if language not in ("c", "c++"):
        raise ValueError(f"language must be 'c' or 'c++', not {language!r}")
    is_text = isinstance(source, str) and ("{" in source or "\n" in source)
    file = _saved(str(source), language) if is_text else Path(source).absolute()
    command: list[StrPath] = [_program(), file, "--shared", "--bindings=python", "--target", target]
    command += [f"--kernel={kernel}" for kernel in kernels]
    command += [f"-D{name}={value}" for name, value in (defines or {}).items()]
    command += [f"-I{os.fspath(folder)}" for folder in include_dirs]
    command += [
        "--compile-flags",
        shlex.join(compile_flags),
        "--link-flags",
        shlex.join(link_flags),
    ]
    command += ["--pipeline", pipeline] if pipeline else []
    command += ["--compiler", compiler] if compiler else []
    command += [] if build else ["--no-build"]
    # A library that is loaded no longer needs its file.
    with tempfile.TemporaryDirectory(prefix="stencilcc-") as folder:
        command += ["-o", Path(folder, "libkernels.so")]
        result = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if result.returncode != 0:
            raise BuildError(result.stderr.strip())
        if result.stderr:
            warnings.warn(result.stderr.strip(), stacklevel=2)
        (path,) = Path(folder).glob("*.py")
        specification = importlib.util.spec_from_file_location(path.stem, path)
        assert specification is not None and specification.loader is not None
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
    return module
