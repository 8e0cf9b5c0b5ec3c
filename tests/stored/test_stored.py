"""Files that users stored with the first release must open, and give the source's bits.

The pipelines and IR texts are as that release wrote them, so they are never reformatted or
brought up to date.
"""

import re
from pathlib import Path

import pytest

from support.toolchain import GCC, ROOT, STENCILCC, TEST_ENVIRONMENT, run

INPUTS = Path(__file__).with_name("inputs")
INCLUDE = f"-I{ROOT}/tests/programs"
# Each IR text was edited, and so stands for its source with the same edit.
EDITS = {
    "hdiff_scratch": (r"\b4(\.0)? \* in", r"5\1 * in"),
    "jacobi_region": (r"0\.2 \*", "0.25 *"),
}


def check(folder, text, *arguments):
    source, output = folder / "source.c", folder / "output.c"
    source.write_text(text)
    expected = GCC.build_source(source, "-O1", "-w", INCLUDE, into=folder / "source")
    run(STENCILCC, *arguments, INCLUDE, "-o", output, cwd=INPUTS)
    flags = ("-O1", "-DSTENCIL_STRICT", "-DSTENCIL_CACHE_BYTES=65536", INCLUDE)
    program = GCC.build_output(output, *flags, into=folder / "output")
    printed = run(program, env=TEST_ENVIRONMENT | {"OMP_NUM_THREADS": "2"}).stdout
    assert printed == run(expected).stdout


@pytest.mark.parametrize("name", ["copied", "options", "groups", "by_hand", "after_default"])
def test_a_pipeline_opens(name, tmp_path):
    # A choice on a loop that the default passes made may be left out, with a warning.
    strict = [] if name == "after_default" else ["-Werror"]
    text = (INPUTS / "hdiff_scratch.c").read_text()
    check(tmp_path, text, "hdiff_scratch.c", "--pipeline", f"{name}.yaml", *strict)


@pytest.mark.parametrize("stage", ["defir", "gtir", "oir"])
@pytest.mark.parametrize("name", EDITS)
def test_edited_ir_of_format_1_opens(name, stage, tmp_path):
    text, count = re.subn(*EDITS[name], (INPUTS / f"{name}.c").read_text())
    assert count > 0
    check(tmp_path, text, f"{name}.{stage}")
