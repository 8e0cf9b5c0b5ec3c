"""Times stencilcc's output against its source and plain OpenMP, and compares their bits."""

import argparse
import platform
import sys
import tempfile
from pathlib import Path

from bench import report
from bench.build import Build
from bench.long_function import STATEMENTS_PER_NEST, long_function
from bench.measure import measure, measure_translation
from bench.workloads import WORKLOADS
from support.toolchain import CLANG, GCC, CommandError

COMPILERS = {"gcc": GCC, "clang": CLANG}
TRANSLATION = "translation"


def parse_arguments() -> argparse.Namespace:
    names = [*WORKLOADS, TRANSLATION]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", default=names, help=f"any of {', '.join(names)} (default: all)"
    )
    parser.add_argument("--compiler", choices=COMPILERS, default="gcc")
    parser.add_argument(
        "--march", action="append", help="repeatable (default: native; for hdiff, x86-64-v3 too)"
    )
    parser.add_argument("--repetitions", type=int, help="default: 21, or 7 for time loops")
    parser.add_argument("--pipeline", help="a pipeline's name or file, for stencilcc")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build here, and keep it")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in names]:
        parser.error(f"unknown workload {unknown[0]}; there are {', '.join(names)}")
    if arguments.repetitions is not None and arguments.repetitions < 1:
        parser.error("--repetitions must be at least 1")
    return arguments


def default_marches(name: str) -> list[str]:
    # AVX-512's masks hide a flux limiter that would not vectorise on AVX2.
    also_avx2 = name.startswith("hdiff") and platform.machine() == "x86_64"
    return ["native", "x86-64-v3"] if also_avx2 else ["native"]


def translation_times(folder: Path) -> dict[str, tuple[float, float]]:
    times = {"hdiff": measure_translation(WORKLOADS["hdiff"].source)}
    for nests in (40, 400):
        source = folder / f"nests{nests}.cpp"
        source.write_text(long_function(nests))
        name = f"{nests} nests, {nests * STATEMENTS_PER_NEST} statements"
        times[name] = measure_translation(source, repetitions=3)
    return times


def benchmark(arguments: argparse.Namespace, folder: Path) -> bool:
    compiler = COMPILERS[arguments.compiler]
    measurements = []
    for name in arguments.workloads:
        if name == TRANSLATION:
            continue
        for march in arguments.march or default_marches(name):
            print(f"Timing {name} with -march={march}", file=sys.stderr)
            build = Build(compiler, march, folder, arguments.pipeline)
            measurements.append(measure(WORKLOADS[name], build, arguments.repetitions))

    print(f"\n{report.machine(compiler)}. Medians.")
    if measurements:
        print(f"\n{report.run_times(measurements)}")
    if TRANSLATION in arguments.workloads:
        print(f"\n{report.translation_times(translation_times(folder))}")
    return not any(each.wrong for each in measurements)


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return 0 if benchmark(arguments, folder) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
