"""Clang's polyhedral optimiser, on the same sources as stencilcc."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.build import Build
from bench.harness import Fields
from bench.peers.cache import cached_library, compile_object
from bench.variants import Variant
from bench.workloads import FOLDER, WORKLOADS
from support.toolchain import CLANG

OPTIONS = ["-polly", "-polly-parallel", "-polly-invariant-load-hoisting"]
CONFIGURATIONS = {
    "tiled": ["-polly-vectorizer=stripmine"],
    "long tiles": ["-polly-tile-sizes=16,64", "-polly-default-tile-size=1024"],
    "untiled": ["-polly-tiling=false"],
}
# Polly's schedule for a time loop may leave no loop parallel.
FOR_TIME_LOOPS = {
    "loops as written": [
        "-polly-reschedule=false",
        "-polly-tiling=false",
        "-polly-process-unprofitable",
        "-polly-parallel-force",
    ],
}
# Over a hundred times slower than the source.
TOO_SLOW = {("heat", "tiled")}
# The workloads whose loops with work arrays are another example.
STAGED = {"hdiff": WORKLOADS["hdiff_scratch"]}


def library(build: Build, sources: Sequence[Path], options: Sequence[str]) -> Path:
    flags = [word for option in (*OPTIONS, *options) for word in ("-mllvm", option)]
    return cached_library(
        build,
        f"polly.{sources[0].stem}",
        [*sources, FOLDER / "variant.h", flags],
        lambda folder: [compile_object(build, s, folder, *flags, compiler=CLANG) for s in sources],
    )


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    forms = {"": [workload.source, workload.call]}
    if workload.work_arrays:
        # Without -fopenmp, the baseline is the same loops with nothing to allocate.
        forms[", work arrays"] = [STAGED.get(workload.kernel, workload).baseline]
    if (rewritten := Path(__file__).with_name(f"{workload.kernel}.c")).exists():
        forms = {", rewritten": [rewritten]}
    configurations = CONFIGURATIONS | (FOR_TIME_LOOPS if workload.steps else {})
    for form, sources in forms.items():
        for name, options in configurations.items():
            if (workload.kernel, name) in TOO_SLOW:
                continue
            yield Variant("Polly", name + form, fields.bind(library(build, sources, options)))
