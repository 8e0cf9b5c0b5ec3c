"""Times stencilcc's output against its source, plain OpenMP and its peers; checks the results."""

import argparse
import importlib
import platform
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import peers, report
from bench.build import Build
from bench.long_function import STATEMENTS_PER_NEST, long_function
from bench.measure import measure, measure_translation
from bench.page import write_page
from bench.peers import environment
from bench.sizes import measure_sizes
from bench.workloads import WORKLOADS, Workload
from support.toolchain import CLANG, GCC, ROOT, CommandError

COMPILERS = {"gcc": GCC, "clang": CLANG}
TRANSLATION, SIZES = "translation", "sizes"


def parse_arguments() -> argparse.Namespace:
    names = [*WORKLOADS, TRANSLATION]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add(
        "workloads",
        nargs="*",
        help=f"any of {', '.join(names)} (default: all). "
        f"With the word {SIZES}, each runs on grids from tiny to huge. "
        "The word overheads alone times calls from Python, and the launcher; "
        "the word registers counts those of the CUDA kernels",
    )
    add("--compiler", choices=COMPILERS, default="gcc")
    add(
        "--march",
        action="append",
        help="repeatable (default: native; for hdiff without peers, x86-64-v3 too)",
    )
    add("--repetitions", type=int, help="default: 21, or 7 for time loops")
    add("--pipeline", help="a pipeline's name or file, for stencilcc")
    add(
        "--target",
        choices=("openmp", "gridtools"),
        default="openmp",
        help="gridtools runs on cpu_ifirst",
    )
    add("--keep", type=Path, metavar="FOLDER", help="build here, and keep it")
    add("--peers", action="store_true", help="time all peers too, installing them if need be")
    add(
        "--peer", action="append", choices=peers.NAMES, default=[], help="time this one; repeatable"
    )
    add("--verbose", action="store_true", help="list every configuration's time")
    add(
        "--docs",
        type=Path,
        nargs="?",
        const=ROOT / "docs",
        metavar="FOLDER",
        help="write benchmark.md and benchmark.svg (default folder: docs)",
    )
    add(
        "--largest",
        type=float,
        default=10,
        metavar="FACTOR",
        help=f"for {SIZES}: the most points, over the usual number (default: 10)",
    )
    arguments = parser.parse_intermixed_args()
    arguments.peer = peers.NAMES if arguments.peers else tuple(dict.fromkeys(arguments.peer))
    arguments.sizes = SIZES in arguments.workloads
    chosen = [name for name in arguments.workloads if name != SIZES]
    # One workload for each example is enough to go through the sizes.
    arguments.workloads = chosen or (
        [n for n, w in WORKLOADS.items() if n == w.name] if arguments.sizes else names
    )
    if unknown := [name for name in chosen if name not in names]:
        parser.error(f"unknown workload {unknown[0]}; there are {', '.join(names)}")
    if arguments.repetitions is not None and arguments.repetitions < 1:
        parser.error("--repetitions must be at least 1")
    if not 0.001 <= arguments.largest <= 100:
        parser.error("--largest must be from 0.001 to 100")
    if arguments.sizes and (arguments.peer or arguments.docs or TRANSLATION in chosen):
        parser.error(f"{SIZES} does not go with peers, --docs or {TRANSLATION}")
    if arguments.docs and arguments.target != "openmp":
        parser.error("--docs is for the openmp target")
    return arguments


def marches(name: str, arguments: argparse.Namespace) -> list[str]:
    if arguments.march:
        return list(arguments.march)
    # AVX-512's masks hide a flux limiter that would not vectorise on AVX2.
    also_avx2 = name.startswith("hdiff") and platform.machine() == "x86_64"
    return (
        ["native", "x86-64-v3"]
        if also_avx2 and not (arguments.peer or arguments.sizes)
        else ["native"]
    )


def jobs(arguments: argparse.Namespace, folder: Path) -> Iterator[tuple[Workload, Build]]:
    for name in arguments.workloads:
        for march in marches(name, arguments) if name != TRANSLATION else ():
            print(f"Timing {name} with -march={march}", file=sys.stderr)
            compiler = COMPILERS[arguments.compiler]
            # A strict build would keep the tuned code on grids where users get the original.
            strict = not arguments.sizes
            yield (
                WORKLOADS[name],
                Build(compiler, march, folder, arguments.pipeline, strict, arguments.target),
            )


def translation_times(folder: Path) -> dict[str, tuple[float, float]]:
    times = {"hdiff": measure_translation(WORKLOADS["hdiff"].source)}
    for nests in (40, 400):
        source = folder / f"nests{nests}.cpp"
        source.write_text(long_function(nests))
        name = f"{nests} nests, {nests * STATEMENTS_PER_NEST} statements"
        times[name] = measure_translation(source, repetitions=3)
    return times


def benchmark(arguments: argparse.Namespace, folder: Path) -> bool:
    rivals = [importlib.import_module(f"bench.peers.{name}").variants for name in arguments.peer]
    measurements = [measure(*job, arguments.repetitions, rivals) for job in jobs(arguments, folder)]
    machine = report.machine(COMPILERS[arguments.compiler])
    print(f"\n{machine}. Medians.")
    if measurements:
        print(f"\n{report.run_times(measurements)}")
        if rivals or arguments.verbose:
            print(f"\n{report.contenders(measurements, arguments.verbose)}")
        if arguments.docs:
            command = shlex.join(["./dev", "bench", *sys.argv[1:]])
            write_page(arguments.docs, measurements, machine, command)
    if TRANSLATION in arguments.workloads:
        print(f"\n{report.translation_times(translation_times(folder))}")
    return not any(each.wrong for each in measurements)


def benchmark_sizes(arguments: argparse.Namespace, folder: Path) -> bool:
    sizes = [
        size
        for job in jobs(arguments, folder)
        for size in measure_sizes(*job, arguments.largest, arguments.repetitions)
    ]
    print(f"\n{report.machine(COMPILERS[arguments.compiler])}. Medians, with warm caches.")
    print(f"\n{report.size_times(sizes)}")
    print(f"\nSlower at {sum(each.too_slow for each in sizes)} of {len(sizes)} sizes.")
    return not any(each.measurement.wrong for each in sizes)


def main() -> int:
    arguments = parse_arguments()
    if arguments.peer:
        environment.enter()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return 0 if (benchmark_sizes if arguments.sizes else benchmark)(arguments, folder) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
