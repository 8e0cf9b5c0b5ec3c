"""Takes the measurements: run times, interleaved and checked, and the time of a translation."""

import random
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.build import Build
from bench.harness import Fields
from bench.variants import LIMIT, OURS, PLAIN, SOURCE, Variant, limit_variants, own_variants
from bench.workloads import Workload
from support.toolchain import CLANG, STENCILCC, Argument, run

Peer = Callable[[Fields, Build], Iterable[Variant]]

# Peers may regroup and contract their arithmetic.
TOLERANCE_OF_DOUBLE, TOLERANCE_OF_FLOAT = 1e-12, 1e-4
# A configuration that takes this many times its contender's best is not run again.
HOPELESS = 1.3
# But a first run may pay for page faults, so one of fewer seconds than this gets a second chance.
QUICK = 0.25
# Of the configurations that take more seconds than this, only a contender's best is run again.
SLOW = 1.0
# A contender that takes this many times the fastest peer's time gets only a few runs.
DISTANT, FEW_RUNS = 1.5, 3


@dataclass
class Samples:
    """What the runs of one variant gave."""

    contender: str
    configuration: str
    seconds: list[float] = field(default_factory=list)
    difference: float = 0.0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def is_peer(self) -> bool:
        return self.contender not in (SOURCE, PLAIN, OURS, LIMIT)

    @property
    def name(self) -> str:
        return f"{self.contender} ({self.configuration})" if self.configuration else self.contender


@dataclass(frozen=True)
class Measurement:
    workload: Workload
    march: str
    samples: list[Samples]

    @property
    def best(self) -> dict[str, Samples]:
        """Each contender's fastest configuration."""
        best: dict[str, Samples] = {}
        for each in self.samples:
            if each.median <= best.get(each.contender, each).median:
                best[each.contender] = each
        return best

    @property
    def seconds(self) -> dict[str, float]:
        return {contender: each.median for contender, each in self.best.items()}

    @property
    def fastest_peer(self) -> Samples | None:
        peers = [each for each in self.samples if each.is_peer]
        return min(peers, key=lambda each: each.median, default=None)

    @property
    def wrong(self) -> list[str]:
        tolerance = TOLERANCE_OF_FLOAT if self.workload.single else TOLERANCE_OF_DOUBLE
        return [s.name for s in self.samples if s.difference > (tolerance if s.is_peer else 0)]

    def speed_up(self, over: str) -> float:
        return self.seconds[over] / self.seconds[OURS]


def time_once(variant: Variant, samples: Samples, fields: Fields, flush: bool) -> None:
    fields.reset()
    variant.load()
    if flush:
        fields.harness.flush_caches()
    start = time.perf_counter()
    variant.run()
    samples.seconds.append(time.perf_counter() - start)
    variant.store()
    if variant.contender != LIMIT:
        samples.difference = max(samples.difference, fields.difference())


def worth_repeating(samples: Samples, everyone: Sequence[Samples]) -> bool:
    if not samples.seconds or samples.contender in (PLAIN, OURS, LIMIT):
        return True
    peers = [each for each in everyone if each.is_peer]
    if not peers:
        return True
    siblings = [each for each in everyone if each.contender == samples.contender]
    if samples.median > max(SLOW, min(each.median for each in siblings)):
        return False
    if min(samples.seconds) > HOPELESS * min(min(each.seconds) for each in siblings):
        return len(samples.seconds) == 1 and samples.seconds[0] < QUICK
    distant = min(samples.seconds) > DISTANT * min(min(each.seconds) for each in peers)
    return not distant or len(samples.seconds) < FEW_RUNS


def interleave(
    variants: Sequence[Variant], fields: Fields, repetitions: int, flush: bool = True
) -> list[Samples]:
    """Runs the variants in shuffled rounds. The first is the oracle."""
    fields.reset()
    variants[0].run()
    fields.keep_as_expected()

    samples = [Samples(each.contender, each.configuration) for each in variants]
    shuffler = random.Random(0)
    for _ in range(repetitions):
        order = [n for n, each in enumerate(samples) if worth_repeating(each, samples)]
        shuffler.shuffle(order)
        for n in order:
            time_once(variants[n], samples[n], fields, flush)
    return samples


def measure(
    workload: Workload, build: Build, repetitions: int | None = None, peers: Sequence[Peer] = ()
) -> Measurement:
    fields = Fields(workload, build)
    variants = own_variants(fields, build) + limit_variants(fields, build)
    variants += [variant for peer in peers for variant in peer(fields, build)]
    samples = interleave(variants, fields, repetitions or workload.repetitions)
    return Measurement(workload, build.march, samples)


def measure_translation(source: Path, repetitions: int = 11) -> tuple[float, float]:
    """The median seconds that stencilcc takes on a file, and that Clang takes to parse it."""

    def seconds(*command: Argument) -> float:
        start = time.perf_counter()
        run(*command)
        return time.perf_counter() - start

    ours, parse = [], []
    for _ in range(repetitions):
        ours.append(seconds(STENCILCC, source))
        parse.append(seconds(*CLANG.command(source), "-fsyntax-only", source))
    return statistics.median(ours), statistics.median(parse)
