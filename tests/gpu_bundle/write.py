"""The bundle's files: those in files/, the headers, the cases and the benchmark's kernels."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import gridtools
from support.cuda import TARGET, for_nvcc, nvcc_flags
from support.programs import FOLDER, Program
from support.toolchain import EXAMPLES, GCC, ROOT, STENCILCC, run

FILES = Path(__file__).with_name("files")
PEER = ROOT / "tests/bench/peers/gridtools"
# The GPU has its own versions of these, whose last bits differ from the C library's.
INEXACT = re.compile(
    r"\b(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot3?|erfc?|tgamma"
    r"|stencilcc::(abs|arg|polar|power))f?\("
)
# For each workload: its example, and that from which one kernel for each nest is made.
WORKLOADS = {
    "hdiff": ("hdiff.cpp", "hdiff_scratch.c"),
    "vadv": ("vadv.cpp", "vadv.cpp"),
    "heat": ("heat.cpp", "heat.cpp"),
    "add_square": ("add_square.cpp", "add_square.cpp"),
}
NAIVE_PIPELINE = "version: 1\noir: [{repeat: [MapInterchange]}, MapToGrid]\n"


def is_inexact(output: Path) -> bool:
    kernels = re.findall(r"__global__.*?^}", output.read_text(), re.S | re.M)
    return any(INEXACT.search(kernel) for kernel in kernels)


def write_case(program: Program, folder: Path) -> str:
    """Returns its lines for the Makefile."""
    name = re.sub(r"\W", "_", program.name)
    output = folder / f"{name}.cu"
    program.translate(*TARGET, "-Werror", "-o", output)
    # Hashes cannot be compared within a tolerance, so such a program prints its numbers.
    close = ["-DCASE_SHOWS_NUMBERS"] if is_inexact(output) else []
    with tempfile.TemporaryDirectory() as scratch:
        output.with_suffix(".expected").write_text(program.expected(GCC, Path(scratch), *close))
    for header in program.path.parent.glob("*.h"):
        shutil.copy(header, folder)
    flags = [*program.flags_for("cuda"), *close]
    lines = [f"CASES += {name}", f"{name}_FLAGS = {shlex.join(for_nvcc(flags))}"]
    return "\n".join([*lines, f"{name}_TOLERANCE = {'1e-6' if close else '0'}", ""])


def write_kernels(folder: Path, scratch: Path) -> None:
    pipeline = scratch / "naive.yaml"
    pipeline.write_text(NAIVE_PIPELINE)
    for name, (tuned, plain) in WORKLOADS.items():
        run(STENCILCC, EXAMPLES / tuned, *TARGET, "-Werror", "-o", folder / f"{name}.cu")
        source = scratch / f"naive_{plain}"
        source.write_text((EXAMPLES / plain).read_text().replace(f" {name}(", f" naive_{name}("))
        output = folder / f"naive_{name}.cu"
        run(STENCILCC, source, *TARGET, "-Werror", "--pipeline", pipeline, "-o", output)


def write_peer(folder: Path) -> None:
    """GridTools' headers, and the benchmark's stencils for it."""
    shutil.copytree(PEER, folder, ignore=shutil.ignore_patterns("__*"))
    shutil.copytree(gridtools.headers(), folder / "include")


def write_bundle(folder: Path, programs: Sequence[Program]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        bundle = Path(shutil.copytree(FILES, scratch / "bundle"))
        shutil.copytree(ROOT / "share/include", bundle / "include")
        for name in ("cases", "kernels"):
            (bundle / name).mkdir()
        shutil.copy(FOLDER / "case.h", bundle / "cases")
        write_kernels(bundle / "kernels", scratch)
        if not gridtools.absence():
            write_peer(bundle / "peer")
        flags = [f"STENCIL_FLAGS = {shlex.join(nvcc_flags()[1:])}\n"]
        flags.append(f"STENCIL_LIBS = {shlex.join(nvcc_flags('--libs'))}\n")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            cases = list(pool.map(lambda each: write_case(each, bundle / "cases"), programs))
        (bundle / "cases.mk").write_text("".join([*flags, *cases]))
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(bundle, folder)
