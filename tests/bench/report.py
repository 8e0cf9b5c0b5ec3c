"""Writes measurements as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from bench.measure import Measurement
from bench.variants import LIMIT, OURS, PLAIN, SOURCE
from support.toolchain import Compiler, run


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"


def ratio(value: float) -> str:
    return f"{value:.2f}\N{MULTIPLICATION SIGN}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine(compiler: Compiler) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    threads = os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))
    version = run(compiler.cxx, "--version").stdout.splitlines()[0]
    return f"{model[1] if model else platform.machine()}, {threads} threads, {version}"


def run_times(measurements: Sequence[Measurement]) -> str:
    others = [SOURCE, PLAIN]
    header = [
        "Workload",
        "Size",
        "-march",
        *others,
        OURS,
        *(f"over {name}" for name in others),
        "Time ÷ limit",
        "Bits",
    ]
    rows = [
        [
            each.workload.name,
            each.workload.size_text,
            each.march,
            *(milliseconds(each.seconds[name]) for name in (*others, OURS)),
            *(ratio(each.speed_up(name)) for name in others),
            f"{1 / each.speed_up(LIMIT):.2f}" if LIMIT in each.seconds else "",
            f"DIFFERENT: {', '.join(each.wrong)}" if each.wrong else "identical",
        ]
        for each in measurements
    ]
    return table(header, rows)


def translation_times(times: dict[str, tuple[float, float]]) -> str:
    header = ["Translation", "stencilcc", "Clang's parse", "Beyond the parse"]
    rows = [
        [name, *map(milliseconds, (ours, parse, ours - parse))]
        for name, (ours, parse) in times.items()
    ]
    return table(header, rows)
