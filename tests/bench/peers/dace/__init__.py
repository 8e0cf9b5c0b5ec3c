"""DaCe, as written and after its automatic optimiser, on the harness's arrays."""

import functools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dace
from dace.transformation.auto import auto_optimize

from bench.build import Build
from bench.harness import Fields
from bench.peers.cache import cached_library, compile_object
from bench.peers.dace import programs
from bench.variants import Variant
from bench.workloads import Workload

# auto_optimize fails on the column solvers, and gives wrong results for the shallow water.
ONLY_AS_WRITTEN = ("vadv", "vdiff", "shallow")

# The state holds the transient arrays, and is kept for as long as the sizes stay the same.
ENTRY = """
#include <vector>
#include "variant.h"
void run(const int* sizes, const Field* fields) {{
  {declarations}
  static auto* state = __dace_init_{name}({symbols});
  static std::vector<int> known{{{symbols}}};
  if (const std::vector<int> now{{{symbols}}}; now != known) {{
    __dace_exit_{name}(state);
    state = __dace_init_{name}({symbols});
    known = now;
  }}
  __program_{name}(state, {arguments});
}}
"""


def optimised(program: Any, automatic: bool) -> Any:
    sdfg = program.to_sdfg(simplify=True)
    if automatic:
        return auto_optimize.auto_optimize(sdfg, dace.DeviceType.CPU)
    sdfg.openmp_sections = False
    auto_optimize.make_transients_persistent(sdfg, dace.DeviceType.CPU)
    return sdfg


def entry(sdfg: Any, program: Any, workload: Workload) -> str:
    sizes = ["T"] * (workload.steps is not None) + ["K", "J", "I"][-len(workload.shape) :]
    declarations = [f"const int {name} = sizes[{n}];" for n, name in enumerate(sizes)]
    declarations += [
        f"const Field {name} = fields[{n}];" for n, name in enumerate(program.argnames)
    ]
    return ENTRY.format(
        name=sdfg.name,
        declarations=" ".join(declarations),
        symbols=sdfg.init_signature(for_call=True, free_symbols=sdfg.used_symbols(False)),
        arguments=sdfg.signature(with_types=False, for_call=True),
    )


def generate(build: Build, workload: Workload, automatic: bool, folder: Path) -> list[Path]:
    program = getattr(programs, workload.kernel)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        sdfg = optimised(program, automatic)
        code = next(each.clean_code for each in sdfg.generate_code() if each.title == "Frame")
    source = folder / "program.cpp"
    code = code.replace('#include "../../include/hash.h"', "")
    source.write_text(code + entry(sdfg, program, workload))
    runtime = Path(dace.__file__).parent / "runtime/include"
    return [compile_object(build, source, folder, "-fopenmp", f"-isystem{runtime}")]


def variants(fields: Fields, build: Build) -> Iterator[Variant]:
    workload = fields.workload
    if not hasattr(programs, workload.kernel):
        return
    for name, automatic in (("as written", False), ("auto_optimize", True)):
        if automatic and workload.kernel in ONLY_AS_WRITTEN:
            continue
        key = [Path(__file__), Path(programs.__file__), name]
        make = functools.partial(generate, build, workload, automatic)
        library = cached_library(build, f"dace.{workload.kernel}", key, make)
        yield Variant("DaCe", name, fields.bind(library))
