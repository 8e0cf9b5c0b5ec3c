"""Compares random kernels with their translations, and shrinks those that fail."""

import argparse
import os
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.choices import Choices
from fuzz.generator import Generator, generate_batches
from fuzz.kernel import kernel_text, program_text
from fuzz.layouts import LayoutGenerator
from fuzz.runner import BACKENDS, BUILDS, INCLUDE, KNOBS, Finding, Setup, findings
from fuzz.schedules import Schedules
from fuzz.shrinker import shrink_finding
from support.gridtools import CPU_BACKENDS
from support.toolchain import ROOT, CommandError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    add("--count", type=int, default=600, help="kernels to generate (default: %(default)s)")
    add("--jobs", type=int, default=os.cpu_count(), help="default: one for each core")
    add("--pipeline", help="a pipeline's name or file, for stencilcc")
    add(
        "--target",
        choices=("openmp", "cuda", "gridtools", "mpi", "cuda+mpi"),
        default="openmp",
        help="cuda runs on a stand-in",
    )
    add(
        "--backend",
        action="append",
        choices=BACKENDS,
        help="for gridtools; repeatable. gpu runs on the stand-in, and nvcc only compiles "
        "(default: the two cpu_ ones)",
    )
    add("--choices", type=int, metavar="N", help="try N random transformations on each kernel")
    add("--schedules", action="store_true", help="give each kernel a random pipeline of passes")
    add(
        "--respell",
        action="store_true",
        help="use classes, macros and helpers, and random floating-point modes",
    )
    add(
        "--layouts",
        action="store_true",
        help="use arrays of structs, periodic stores and grids of two resolutions",
    )
    add("--verify", action="store_true", help="translate with --verify")
    add("--build", choices=BUILDS, default="checked", help="how to compile (default: %(default)s)")
    add("--shrink", type=float, default=120, metavar="SECONDS", help="for each kind of failure")
    add("--save", type=Path, default=ROOT / "build/fuzz", metavar="FOLDER", help="for failures")
    arguments = parser.parse_args()
    if arguments.schedules and (
        arguments.choices or arguments.pipeline or arguments.target != "openmp"
    ):
        parser.error("--schedules is for the OpenMP target, without --choices or --pipeline")
    return arguments


def save(finding: Finding, folder: Path, seed: int, setup: Setup) -> Path:
    first = finding.kernels[0]
    path = folder / f"seed{seed}_{first.name}{first.suffix}"
    strict = "" if any(kernel.alias for kernel in finding.kernels) else " -DSTENCIL_STRICT"
    header = [
        f"// {finding.failure.kind}",
        f"// flags: {INCLUDE}",
        f"// build-flags: {INCLUDE} {' '.join(KNOBS)}{strict}",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*header, program_text(finding.kernels)]))
    path.with_suffix(".log").write_text(finding.failure.detail)
    if pipeline := setup.pipeline(finding.kernels):
        path.with_suffix(".yaml").write_text(pipeline)
    return path


def main() -> int:
    arguments = parse_arguments()
    flags = ["--pipeline", arguments.pipeline] if arguments.pipeline else []
    flags += ["--verify"] if arguments.verify else []
    base = arguments.pipeline or arguments.target
    choices = Choices(arguments.seed, arguments.choices, base) if arguments.choices else None
    backends = arguments.backend or CPU_BACKENDS
    schedules = Schedules(arguments.seed) if arguments.schedules else None
    setup = Setup(flags, arguments.build, arguments.target, backends, choices, schedules=schedules)
    generator = LayoutGenerator if arguments.layouts else Generator
    batches = generate_batches(arguments.seed, arguments.count, arguments.respell, generator)
    if "nvcc" in setup.backends:
        # It takes about a gigabyte for each kernel of a file.
        batches = [batch[n : n + 3] for batch in batches for n in range(0, len(batch), 3)]
    print(f"Fuzzing {arguments.count} kernels with --seed {arguments.seed}", flush=True)

    kinds: Counter[str] = Counter()
    done = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda batch: list(findings(batch, setup)), batches)
        for batch, found in zip(batches, results, strict=True):
            for finding in found:
                kind = finding.failure.kind
                kinds[kind] += 1
                # Shrinking is slow, and more failures of one kind mostly have the same cause.
                if kinds[kind] == 1 and arguments.shrink > 0:
                    finding = shrink_finding(finding, setup, arguments.shrink)
                    print(f"\n{kernel_text(finding.kernels[0])}\n")
                    print("\n".join(finding.failure.detail.splitlines()[:12]))
                print(f"FAILED: {kind}: {save(finding, arguments.save, arguments.seed, setup)}")
            done += len(batch)
            print(f"{done} of {arguments.count} kernels", flush=True)

    if setup.unsplit:
        causes = arguments.save / "unsplit.txt"
        arguments.save.mkdir(parents=True, exist_ok=True)
        causes.write_text("".join(f"{name}: {why}\n" for name, why in setup.unsplit.items()))
        print(f"{len(setup.unsplit)} had nests that each rank ran all of: {causes}")
    if choices:
        print("Applied:", ", ".join(f"{name} {n}" for name, n in sorted(choices.applied.items())))
    for kind, count in kinds.most_common():
        print(f"{count:5}  {kind}")
    print(f"{done - kinds.total()} passed, {kinds.total()} failed")
    return 1 if kinds else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
