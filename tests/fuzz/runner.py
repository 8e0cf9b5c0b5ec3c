"""Translates, builds and runs generated programs, and says how they fail."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path

from fuzz.choices import Choices
from fuzz.kernel import Kernel, program_text
from fuzz.schedules import Schedules
from support import gridtools, mpi
from support.cuda import ORDERS, build_for_stand_in
from support.diagnostics import parse_diagnostics
from support.toolchain import (
    CLANG,
    GCC,
    SANITIZE,
    STENCILCC,
    TEST_ENVIRONMENT,
    CommandError,
    cflags,
    libs,
    run,
)

INCLUDE = f"-I{Path(__file__).parent}"
# Sanitizers see stray accesses, an optimiser acts on a false `omp simd`, and neither is quick.
BUILDS = {
    "checked": ("-O1", *SANITIZE),
    "optimised": ("-O2", "-march=native"),
    "quick": ("-O0",),
    "races": ("-O1", "-fsanitize=thread"),
}
# Makes the run-time header start threads and cut tiles even on the fuzzer's small domains.
KNOBS = (
    "-DSTENCIL_MIN_WORK=0",
    "-DSTENCIL_MIN_TILE=2",
    "-DSTENCIL_CACHE_BYTES=512",
    "-DSTENCIL_TIME_STEPS=(stencil_threads()==6?1:3)",
    "-DSTENCIL_STRIPS_ACROSS=2",
)
TEAMS = tuple({"OMP_NUM_THREADS": str(count)} for count in (1, 3, 4, 6))
TIME_LIMIT = 120
UNSPLIT = r"'(\w+)' cannot be split over ranks.*?: (.*)"
# For MPI: the ranks, and their grid if it is not left to the run-time header.
GRIDS = ((1, ""), (2, ""), (3, "1x3"), (4, "2x2"), (6, "1x2x3"), (6, "3x2"))
GPU_GRIDS = GRIDS[:4]
# `gpu` runs on the stand-in, and `nvcc` only compiles for that backend.
BACKENDS = (*gridtools.CPU_BACKENDS, "naive", "gpu", "nvcc")


@dataclass(frozen=True)
class Setup:
    flags: Sequence[str] = ()  # for stencilcc
    build: str = "checked"
    target: str = "openmp"  # cuda runs on the stand-in, which always has the sanitizers
    backends: Sequence[str] = gridtools.CPU_BACKENDS  # for gridtools: any of BACKENDS
    choices: Choices | None = None
    grids: Sequence[tuple[int, str]] = GRIDS
    schedules: Schedules | None = None
    unsplit: dict[str, str] = field(default_factory=dict)  # gathers the cause for each such kernel

    def pipeline(self, kernels: Sequence[Kernel]) -> str | None:
        """The random one for these kernels, if there is one."""
        if self.choices:
            return self.choices.pipeline(kernels, self.target)
        return self.schedules.pipeline(kernels) if self.schedules else None


DEFAULT = Setup()


@dataclass(frozen=True)
class Failure:
    kind: str  # the same for failures that probably have one cause
    detail: str
    suspect: str | None = None  # the kernel, where the failure names one


@dataclass(frozen=True)
class Finding:
    kernels: Sequence[Kernel]
    failure: Failure


@functools.cache
def _race_environment() -> dict[str, str]:
    """Archer, which comes with Clang's OpenMP, tells the sanitizer about its barriers."""
    resources = Path(run(CLANG.c, "-print-resource-dir").stdout.strip())
    return {
        "OMP_TOOL_LIBRARIES": str(resources.parents[1] / "libarcher.so"),
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 halt_on_error=1",
    }


def _gist(stderr: str) -> str:
    """The first complaint, without the names and numbers that differ from kernel to kernel."""
    complaints = [each.text for each in parse_diagnostics(stderr)]
    complaints += re.findall(
        r"(?:runtime error|Sanitizer): ([a-zA-Z -]+?)(?: on |[^a-zA-Z -])", stderr
    )
    first = [*complaints, *stderr.splitlines(), ""][0]
    return re.sub(r"['\u2018`].*['\u2019`]|\w*\d\w*", "_", first.split("/")[-1])


def _warnings(stderr: str) -> set[str]:
    return set(re.findall(r"warning: .*\[(-W[^]]+)\]", stderr))


def _build_failure(stderr: str) -> Failure:
    errors = "\n".join(line for line in stderr.splitlines() if "error" in line)
    return Failure(f"the output does not build: {_gist(errors)}", stderr)


class Trial:
    """One program in a folder of its own."""

    def __init__(self, kernels: Sequence[Kernel], folder: Path, setup: Setup = DEFAULT) -> None:
        self.kernels, self.folder, self.setup = kernels, folder, setup
        self.source = folder / f"source{kernels[0].suffix}"
        suffixes = {"cuda": ".cu", "cuda+mpi": ".cu", "gridtools": ".cpp"}
        suffix = suffixes.get(setup.target, kernels[0].suffix)
        self.output = folder / f"output{suffix}"
        self.source.write_text(program_text(kernels))
        # A device has one mode. Without the flag, a compiler works out constants in the usual one.
        has_modes = setup.target == "openmp" and any(kernel.spelling.mode for kernel in kernels)
        self.environment = TEST_ENVIRONMENT | ({"FUZZ_MODES": "1"} if has_modes else {})
        self.rounding = ["-frounding-math"] if has_modes else []
        self.strict = [] if any(kernel.alias for kernel in kernels) else ["-DSTENCIL_STRICT"]

    def expected(self, fill: str = "pattern") -> str:
        """What the source prints. Raises CommandError if the source itself is at fault."""
        checks = SANITIZE if self.setup.build == "checked" else ()
        flags = ["-O0", "-w", *self.rounding, INCLUDE, *checks, f"-ftrivial-auto-var-init={fill}"]
        binary = GCC.build_source(self.source, *flags, into=self.folder / "source")
        return run(binary, env=self.environment, timeout=TIME_LIMIT).stdout

    def is_well_defined(self) -> bool:
        """The sanitizers miss reads of uninitialised arrays, which two fillings show."""
        try:
            return self.expected("pattern") == self.expected("zero")
        except CommandError:
            return False

    def failure(self) -> Failure | None:
        try:
            if failure := self._translate():
                return failure
            if self.setup.target == "gridtools":
                return next(filter(None, map(self._try_backend, self.setup.backends)), None)
            if self.setup.target == "cuda":
                return self._build_for_stand_in() or self._compare(ORDERS)
            if self.setup.target == "cuda+mpi":
                return self._build_for_stand_in(*mpi.NAPPING) or self._compare_ranks(GPU_GRIDS)
            if self.setup.target == "mpi":
                return self._try_ranks() or self._try_ranks(*mpi.AS_BLOCKS)
            return self._build() or self._compare(TEAMS)
        except subprocess.TimeoutExpired as error:
            return Failure(f"{Path(error.cmd[0]).name} hangs", str(error))

    def _translate(self) -> Failure | None:
        flags = [INCLUDE, *self.setup.flags, "--target", self.setup.target]
        choices = self.setup.choices
        text = self.setup.pipeline(self.kernels)
        # GridTools cannot express every nest, nor can ranks split each, and a warning says so.
        on_ranks = self.setup.target.endswith("mpi")
        flags += [] if self.setup.target == "gridtools" or on_ranks or text else ["-Werror"]
        if text:
            pipeline = self.folder / "choices.yaml"
            pipeline.write_text(text)
            flags += ["--pipeline", str(pipeline), "--explain=all"]
        result = run(
            STENCILCC, self.source, "-o", self.output, *flags, check=False, timeout=TIME_LIMIT
        )
        self.setup.unsplit.update(re.findall(UNSPLIT, result.stderr))
        left = "".join(re.findall(r".*warning: nest left as written.*\n", result.stderr))
        if on_ranks and left:
            return Failure(f"stencilcc refuses: {_gist(left)}", left)
        if result.returncode == 0:
            if choices:
                choices.tally(result.stderr)
            return None
        errors = "".join(re.findall(r".*error: .*\n", result.stderr))
        verb = "refuses" if result.returncode == 1 else "crashes"
        return Failure(f"stencilcc {verb}: {_gist(errors)}", errors or result.stderr)

    def _build(self, *more: str) -> Failure | None:
        on_ranks = self.setup.target == "mpi"
        command = [
            *(CLANG if self.setup.build == "races" else GCC).command(self.source),
            *(mpi.flags("--cflags") if on_ranks else cflags()),
            *more,
            *BUILDS[self.setup.build],
            "-Wall",
            "-Wextra",
            *KNOBS,
            *self.strict,
            *self.rounding,
            INCLUDE,
        ]
        binary = self.folder / "output"
        linked = mpi.flags("--libs") if on_ranks else libs()
        result = run(*command, self.output, "-o", binary, *linked, "-lm", check=False)
        if result.returncode != 0:
            return _build_failure(result.stderr)
        new = _warnings(result.stderr)
        if new:
            own = run(
                *command, "-Wno-unknown-pragmas", "-S", self.source, "-o", binary.with_suffix(".s")
            )
            new -= _warnings(own.stderr)
        return Failure(f"new warning {min(new)}", result.stderr) if new else None

    def _build_for_stand_in(self, *more: str) -> Failure | None:
        # With so few blocks, the threads go round their loops.
        flags = [BUILDS[self.setup.build][0], "-DSTENCIL_MAX_BLOCKS=3", INCLUDE, *more]
        try:
            build_for_stand_in(
                self.output, *flags, into=self.folder / "output", target=self.setup.target
            )
        except CommandError as error:
            return _build_failure(error.result.stderr)
        return None

    def _try_backend(self, backend: str) -> Failure | None:
        binary = self.folder / "output"
        flags = [*BUILDS[self.setup.build], INCLUDE]
        try:
            if backend == "nvcc":
                gridtools.compile_with_nvcc(self.output, INCLUDE)
                return None
            if backend == "gpu":
                managed = "-DSTAND_IN_ALL_MANAGED"
                gridtools.build_gpu_for_stand_in(
                    self.output, flags[0], INCLUDE, managed, into=binary
                )
            else:
                gridtools.build_for_cpu(self.output, backend, *flags, into=binary)
        except CommandError as error:
            return _build_failure(error.result.stderr)
        failure = self._compare(ORDERS if backend == "gpu" else TEAMS)
        return failure and replace(failure, kind=f"{failure.kind} on {backend}")

    def _try_ranks(self, *flags: str) -> Failure | None:
        how = " as blocks" if flags else ""
        return self._build(*mpi.NAPPING, *flags) or self._compare_ranks(self.setup.grids, how)

    def _compare_ranks(self, grids: Sequence[tuple[int, str]], how: str = "") -> Failure | None:
        expected = self.expected()
        for ranks, grid in grids:
            env = {"STENCIL_RANKS": grid, "OMP_NUM_THREADS": "3" if ranks < 3 else "1"}
            env |= ORDERS[ranks % 2]
            outcome = mpi.run_on(ranks, self.folder / "output", env=env, timeout=TIME_LIMIT)
            # The rank that stopped first has the shortest output.
            for printed in sorted(outcome.printed, key=len):
                way = f"{ranks} ranks {grid}{how}"
                if failure := self._judge(expected, printed, outcome.status, outcome.errors, way):
                    return failure
        return None

    def _compare(self, ways: Sequence[Mapping[str, str]]) -> Failure | None:
        expected = self.expected()
        tools = _race_environment() if self.setup.build == "races" else {}
        for way in ways:
            env = {**self.environment, **tools, **way}
            result = run(self.folder / "output", env=env, check=False, timeout=TIME_LIMIT)
            if failure := self._judge(
                expected, result.stdout, result.returncode, result.stderr, way
            ):
                return failure
        return None

    def _judge(
        self, expected: str, printed: str, status: int, errors: str, way: object
    ) -> Failure | None:
        pairs = zip_longest(expected.splitlines(), printed.splitlines(), fillvalue="")
        wrong = next((line for line, actual in pairs if line != actual), None)
        # A device or a rank may stand back only for memory that cannot be bounded.
        causes = re.findall(r"original code: (?!it is not known (?:how much|beforehand)).*", errors)
        if self.strict and causes:
            return Failure(f"it runs its {_gist(causes[0])}", errors)
        if wrong is None and status == 0:
            return None
        kind = f"the output stops: {_gist(errors)}" if status else "wrong bits"
        detail = f"with {way}, at: {wrong}\n{errors}"
        return Failure(kind, detail, suspect=wrong.split()[0] if wrong else None)


def check(kernels: Sequence[Kernel], setup: Setup = DEFAULT) -> Failure | None:
    with tempfile.TemporaryDirectory() as folder:
        return Trial(kernels, Path(folder), setup).failure()


def is_well_defined(kernels: Sequence[Kernel]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return Trial(kernels, Path(folder)).is_well_defined()


def findings(kernels: Sequence[Kernel], setup: Setup = DEFAULT) -> Iterator[Finding]:
    """Each kernel of a batch that fails, or the least group found if they fail only together."""
    failure = check(kernels, setup)
    if failure is None:
        return
    parts: list[Finding] = []
    if len(kernels) > 1:
        suspects = [kernel for kernel in kernels if kernel.name == failure.suspect]
        first = suspects or kernels[: len(kernels) // 2]
        rest = [kernel for kernel in kernels if kernel not in first]
        parts = [*findings(first, setup), *findings(rest, setup)]
    yield from parts or [Finding(kernels, failure)]
