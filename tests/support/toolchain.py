"""Runs stencilcc, the host compilers and the programs that they build."""

import functools
import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "share/examples"
STENCILCC = Path(os.environ.get("STENCILCC", ROOT / "build/bin/stencilcc")).absolute()

SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# The test programs never free their fields, and spinning threads starve a small machine.
TEST_ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "OMP_WAIT_POLICY": "passive"}

Argument = str | Path
Result = subprocess.CompletedProcess[str]


class CommandError(Exception):
    """A command that had to succeed did not."""

    def __init__(self, result: Result) -> None:
        command = shlex.join(map(str, result.args))
        super().__init__(f"{command}\nexit status {result.returncode}\n{result.stderr}")
        self.result = result


def run(
    *command: Argument,
    check: bool = True,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: float | None = 300,
) -> Result:
    """Runs a command and captures what it prints. `env` adds to the environment."""
    result = subprocess.run(
        command,
        input=stdin,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if check and result.returncode != 0:
        raise CommandError(result)
    return result


@functools.cache
def cflags() -> list[str]:
    return shlex.split(run(STENCILCC, "--cflags").stdout)


@functools.cache
def libs() -> list[str]:
    return shlex.split(run(STENCILCC, "--libs").stdout)


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".c", ".cpp"))


@dataclass(frozen=True)
class Compiler:
    """A host compiler's C and C++ drivers, set to stencilcc's default standards."""

    c: str
    cxx: str

    def command(self, source: Path) -> list[str]:
        driver = [self.c, "-std=gnu17"] if source.suffix == ".c" else [self.cxx, "-std=gnu++20"]
        return [*driver, "-ffp-contract=off"]

    def build_source(self, source: Path, *flags: Argument, into: Path) -> Path:
        """Builds an untranslated program. It runs sequentially, and so is the oracle."""
        run(*self.command(source), *flags, source, "-o", into, "-lm")
        return into

    def build_output(self, output: Path, *flags: Argument, into: Path) -> Path:
        """Builds a program that stencilcc wrote."""
        run(*self.command(output), *cflags(), *flags, output, "-o", into, *libs(), "-lm")
        return into


GCC = Compiler("gcc", "g++")
CLANG = Compiler("clang-19", "clang++-19")
