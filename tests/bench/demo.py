"""Translates two weather kernels, shows the code and the reasons for it, and times them."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench import report
from bench.build import Build
from bench.measure import Measurement, measure
from bench.variants import OURS, PLAIN, SOURCE
from bench.workloads import WORKLOADS, Workload
from support.toolchain import GCC, ROOT, STENCILCC, CommandError, run

KERNELS = {"hdiff": "Horizontal diffusion", "vadv": "Vertical advection"}


def heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}\n", flush=True)


def show_translation(title: str, workload: Workload, folder: Path) -> None:
    source, output = workload.source.relative_to(ROOT), folder / workload.example
    remarks = run(STENCILCC, source, "--explain", "-o", output, cwd=ROOT).stderr
    heading(f"{title}: stencilcc {source}")
    print(output.read_text(), end="")
    heading(f"Why it looks so: stencilcc {source} --explain")
    print(remarks, end="")


def summary(title: str, result: Measurement) -> str:
    lines = [f"{title}, {result.workload.size_text}"]
    lines += [f"  {name:<14}{report.milliseconds(s):>10}" for name, s in result.seconds.items()]
    lines.append(
        f"  {OURS} is {report.ratio(result.speed_up(SOURCE))} as fast as the {SOURCE}, "
        f"and {report.ratio(result.speed_up(PLAIN))} as fast as {PLAIN}."
    )
    wrong = " and ".join(result.wrong)
    lines.append(f"  The bits of {wrong} DIFFER." if wrong else "  The bits are identical.")
    return "\n".join(lines)


def main() -> int:
    argparse.ArgumentParser(prog="./dev demo", description=__doc__).parse_args()
    status = 0
    with tempfile.TemporaryDirectory() as temporary:
        build = Build(GCC, "native", Path(temporary))
        for name, title in KERNELS.items():
            show_translation(title, WORKLOADS[name], build.folder)
        heading(f"Timing on {report.machine(GCC)}")
        for name, title in KERNELS.items():
            result = measure(WORKLOADS[name], build, repetitions=11)
            print(summary(title, result), end="\n\n", flush=True)
            status |= bool(result.wrong)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
