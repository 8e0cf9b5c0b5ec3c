"""Random sequences of transformations, as a pipeline."""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fuzz.kernel import Kernel

Options = Callable[[random.Random], dict[str, object]]


def _plain(_: random.Random) -> dict[str, object]:
    return {}


def _one_of(name: str, *values: object) -> Options:
    return lambda rng: {name: rng.choice(values)}


# The sizes are small, so that the fuzzer's domains have several tiles.
_TILES = _one_of("tile_sizes", [2], [3], [4], [1, 3], [0, 2], [3, 2], [2, 0, 5], [128])
REWRITES: dict[str, Options] = {
    "InLocalStorage": _plain,
    "MapDimShuffle": _plain,
    "MapFission": _one_of("after", 0, 0, 1, 2, 3),
    "MapFusion": _one_of("depth", 1, 16, 16),
    "MapInterchange": _plain,
    "MapTiling": _TILES,
    "MapTilingWithOverlap": _TILES,
    "MapToForLoop": _plain,
    "MapUnroll": _one_of("factor", 0, 2, 3),
    "OTFMapFusion": _plain,
    "OutLocalStorage": _plain,
    "RedundantArray": _plain,
    "StateFusion": _plain,
    "StripMining": _one_of("tile_size", 1, 2, 3, 5),
    "SubgraphFusion": _one_of("nests", 2, 3, 1000),
    "TaskletFusion": _plain,
}
SCHEDULES: dict[str, dict[str, Options]] = {
    "openmp": {
        "LoopToMap": _plain,
        "MapCollapse": _plain,
        "MapExpansion": _plain,
        "TimeTiling": _one_of("width", 0, 3),
        "Vectorize": _one_of("vector_len", 0, 4),
    },
    "cuda": {
        "GPUGridStridedTiling": _one_of("max_grid_dim", 2, 65535),
        "GPUTransform": _one_of("block_dim", 32, 96, 256),
    },
    "gridtools": {},
}
SCHEDULES["mpi"] = SCHEDULES["openmp"]
SCHEDULES["cuda+mpi"] = SCHEDULES["cuda"]
# Users choose these by name among the transformations. A group confines one to a kernel.
PASSES = ("Simplify", "SplitIntervals", "ShrinkTemporaries", "ShareValues", "CacheLevels")
HOST_PASSES = ("LineBuffers", "VectorizeColumns", "SkewedFusion", "HoistLoads", "SplitReductions")
# These have a match in nearly every kernel, and would crowd out the others.
_COMMON = ("InLocalStorage", "MapTiling", "MapToForLoop", "MapUnroll", "StripMining")


@dataclass(frozen=True)
class Choices:
    seed: int
    count: int  # tries for each kernel; one whose match does not exist is left out with a warning
    base: str
    applied: Counter[str] = field(default_factory=Counter)

    def pipeline(self, kernels: Sequence[Kernel], target: str) -> str:
        passes = PASSES + (HOST_PASSES if target in ("openmp", "mpi") else ())
        items = [item for kernel in kernels for item in self._items(kernel.name, target, passes)]
        groups = {f"Just{name}": [name] for name in passes}
        head = f"version: 1\nextends: {self.base}\ngroups: {json.dumps(groups)}\nchoices:\n"
        return head + "".join(f"  - {json.dumps(item)}\n" for item in items)

    def _items(self, kernel: str, target: str, passes: Sequence[str]) -> list[object]:
        rng = random.Random(f"{self.seed} {kernel}")
        known = REWRITES | SCHEDULES[target]
        weights = [1 if name in _COMMON else 2 for name in known]
        items: list[object] = []
        for name in rng.choices(list(known), weights, k=self.count):
            match = rng.choice((0, 0, 0, 0, 1, 1, 2, 3, 5) if name in _COMMON else (0, 0, 0, 1, 2))
            items.append({name: {"kernel": kernel, "match": match, **known[name](rng)}})
            if rng.random() < 0.08:
                items.append({f"Just{rng.choice(passes)}": {"kernel": kernel}})
        return items

    def tally(self, remarks: str) -> None:
        self.applied.update(re.findall(r"remark: (\w+) is applied to", remarks))
