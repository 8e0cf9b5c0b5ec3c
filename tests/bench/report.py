"""Writes measurements as Markdown."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from bench.measure import Measurement
from bench.sizes import Size
from bench.variants import LIMIT, OURS, PLAIN, SOURCE
from bench.workloads import OTHERS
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


def verdict(measurement: Measurement) -> str:
    return f"DIFFERENT: {', '.join(measurement.wrong)}" if measurement.wrong else "identical"


def over_peer(measurement: Measurement) -> str:
    peer = measurement.fastest_peer
    return f"{ratio(measurement.speed_up(peer.contender))} {peer.contender}" if peer else ""


def run_time_row(each: Measurement) -> list[str]:
    return [
        each.workload.name,
        each.workload.size_text,
        each.march,
        *(milliseconds(each.seconds[name]) for name in (SOURCE, PLAIN, OURS)),
        *(ratio(each.speed_up(name)) for name in (SOURCE, PLAIN)),
        over_peer(each),
        f"{1 / each.speed_up(LIMIT):.2f}" if LIMIT in each.seconds else "",
        verdict(each),
    ]


def mean_rows(measurements: Sequence[Measurement]) -> Iterator[list[str]]:
    """A geometric mean for each -march that has all of the other workloads."""
    for march in dict.fromkeys(each.march for each in measurements):
        found = {each.workload: each for each in measurements if each.march == march}
        others = [found[workload] for workload in OTHERS.values() if workload in found]
        if len(others) < len(OTHERS):
            continue
        means = [geometric_mean(each.speed_up(name) for each in others) for name in (SOURCE, PLAIN)]
        peers = [each.speed_up(peer.contender) for each in others if (peer := each.fastest_peer)]
        over_peers = ratio(geometric_mean(peers)) if len(peers) == len(others) else ""
        name = f"{others[0].workload.name} to {others[-1].workload.name}"
        yield [name, "geometric mean", march, "", "", "", *map(ratio, means), over_peers, "", ""]


def run_times(measurements: Sequence[Measurement]) -> str:
    header = ["Workload", "Size", "-march", SOURCE, PLAIN, OURS, f"Over {SOURCE}", f"Over {PLAIN}"]
    header += ["Over the fastest peer", "Time \N{DIVISION SIGN} limit", "Bits"]
    rows = [*map(run_time_row, measurements), *mean_rows(measurements)]
    used = [n for n in range(len(header)) if any(row[n] for row in rows)]
    return table([header[n] for n in used], [[row[n] for n in used] for row in rows])


def contenders(measurements: Sequence[Measurement], every_configuration: bool = False) -> str:
    header = ["Workload", "Size", "-march", "Contender", "Time", "Runs", "Difference"]
    rows = []
    for each in measurements:
        shown = each.samples if every_configuration else each.best.values()
        for samples in sorted(shown, key=lambda samples: samples.median):
            difference = f"{samples.difference:.0e}" if samples.difference else "none"
            rows.append(
                [
                    each.workload.name,
                    each.workload.size_text,
                    each.march,
                    samples.name,
                    milliseconds(samples.median),
                    str(len(samples.seconds)),
                    "" if samples.contender == LIMIT else difference,
                ]
            )
    return table(header, rows)


def size_times(sizes: Sequence[Size]) -> str:
    names = (SOURCE, PLAIN, OURS)
    header = ["Workload", "Size", "-march", *(f"{name}, ns a point" for name in names)]
    header += [f"{OURS}, \N{MICRO SIGN}s a call", "Over the better", "Bits"]
    rows = [
        [
            each.measurement.workload.name,
            each.measurement.workload.size_text,
            each.measurement.march,
            *(f"{each.nanoseconds_per_point(name):.3f}" for name in names),
            f"{1e6 * each.seconds(OURS):.2f}",
            ratio(each.to_beat / each.seconds(OURS)) + (" SLOWER" if each.too_slow else ""),
            verdict(each.measurement),
        ]
        for each in sizes
    ]
    return table(header, rows)


def translation_times(times: dict[str, tuple[float, float]]) -> str:
    header = ["Translation", "stencilcc", "Clang's parse", "Beyond the parse"]
    rows = [
        [name, *map(milliseconds, (ours, parse, ours - parse))]
        for name, (ours, parse) in times.items()
    ]
    return table(header, rows)
