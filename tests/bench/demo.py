"""Translates two weather kernels, says what was done to them, and times them."""

import argparse
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from bench import report
from bench.build import Build
from bench.measure import Measurement, measure
from bench.variants import OURS, PLAIN, SOURCE
from bench.workloads import WORKLOADS, Workload
from support.toolchain import GCC, ROOT, STENCILCC, CommandError, run

KERNELS = {"hdiff": "Horizontal diffusion", "vadv": "Vertical advection"}
# The comment above each tuned nest, which says what was done to it.
NEST_COMMENT = re.compile(r"^ *// Lines? [\d-]+(?: of \S+)?: .*\n(?: *// .*\n)*", re.M)


def translation(title: str, workload: Workload) -> str:
    source = workload.source.relative_to(ROOT)
    lines = [f"{title}: stencilcc {source}"]
    for comment in NEST_COMMENT.findall(run(STENCILCC, source, cwd=ROOT).stdout):
        text = " ".join(comment.replace("//", " ").split())
        lines += textwrap.wrap(text, 80, initial_indent="  ", subsequent_indent="  ")
    return "\n".join(lines)


def timing(result: Measurement) -> str:
    lines = [f"  On {result.workload.size_text} points:"]
    for name in (SOURCE, PLAIN, OURS):
        lines.append(f"    {name:<14}{report.milliseconds(result.seconds[name]):>10}")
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
    print(report.machine(GCC), end="\n\n")
    with tempfile.TemporaryDirectory() as temporary:
        build = Build(GCC, "native", Path(temporary))
        for name, title in KERNELS.items():
            print(translation(title, WORKLOADS[name]), flush=True)
            result = measure(WORKLOADS[name], build, repetitions=11)
            print(timing(result), end="\n\n", flush=True)
            status |= bool(result.wrong)
    example = WORKLOADS["hdiff"].source.relative_to(ROOT)
    print(f"To read the code: build/bin/stencilcc {example}")
    print("Add --explain for the reasons, or --emit html -o hdiff.html for a page.")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
