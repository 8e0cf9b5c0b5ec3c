"""Random schedules: for each kernel, the default passes with other options, in another order."""

import functools
import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fuzz.kernel import Kernel
from support.toolchain import ROOT, STENCILCC, run

# Each works on the loops that Vectorize marks, and must come after it.
_AFTER_VECTORIZE = ("CacheLines", "ShareLoads", "VectorMath")


@functools.cache
def _default_passes() -> list[str]:
    text = re.sub(r"#.*", "", (ROOT / "share/pipelines/openmp.yaml").read_text())
    return re.findall(r"\b[A-Z]\w+", text)


@functools.cache
def _option_values() -> dict[str, dict[str, list[int]]]:
    """For each option of each pass: its ends, some small values, and those around its default."""
    listing = run(STENCILCC, "--list-passes").stdout
    values: dict[str, dict[str, list[int]]] = {}
    for name, lines in re.findall(r"^(\w+) \((?:gtir|oir)\)\n((?: .*\n)*)", listing, re.MULTILINE):
        values[name] = {}
        for option, *numbers in re.findall(r"(\w+): (\d+) \((\d+) to (\d+)\)", lines):
            default, least, most = map(int, numbers)
            tried = {least, 1, 2, 3, default // 2, 2 * default, min(most, 1000)}
            values[name][option] = sorted(n for n in tried if least <= n <= most)
    return values


@dataclass(frozen=True)
class Schedules:
    seed: int

    def pipeline(self, kernels: Sequence[Kernel]) -> str:
        lists = "".join(f"  {each.name}: {json.dumps(self.items(each.name))}\n" for each in kernels)
        return f"version: 1\nextends: none\nkernels:\n{lists}"

    def items(self, kernel: str) -> list[dict[str, dict[str, int]]]:
        rng = random.Random(f"{self.seed} {kernel}")
        names = [name for name in _default_passes() if rng.random() > 0.1]
        for _ in range(rng.choice((0, 1, 3, 8))):
            name = rng.choice(names)
            if rng.random() < 0.7:
                names.remove(name)
            names.insert(rng.randrange(len(names) + 1), name)
        if "Vectorize" in names:
            first = min(names.index(each) for each in {"Vectorize", *_AFTER_VECTORIZE} & {*names})
            names.insert(first, names.pop(names.index("Vectorize")))
        return [
            {
                name: {
                    option: rng.choice(values)
                    for option, values in _option_values()[name].items()
                    if rng.random() < 0.3
                }
            }
            for name in names
        ]
