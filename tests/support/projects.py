"""For tests that set up a small project in the current folder, and build it."""

import textwrap
import time
from pathlib import Path

from support.toolchain import Argument, run

KERNEL = """\
#pragma stencil kernel
void scale(int n, double* a) {
  for (int i = 0; i < n; ++i) a[i] *= FACTOR;
}
"""
MAIN = """\
#include <stdio.h>
void scale(int n, double* a);
static double a[1000000] = {1};
int main(void) { scale(1000000, a); printf("%g\\n", a[0]); return 0; }
"""


def write(name: str, text: str) -> Path:
    """The file is newer than any that is there, even by the file system's coarse clock."""
    path = Path(name)
    if path.exists():
        time.sleep(0.02)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).encode())
    return path


def edit(name: str, old: str, new: str) -> None:
    text = Path(name).read_text()
    assert old in text
    write(name, text.replace(old, new))


def tuned_output(*command: Argument) -> str:
    """What a program prints, which must start a team of threads and pass its entry checks."""
    env = {"OMP_NUM_THREADS": "2", "OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team"}
    result = run(*command, env=env)
    assert "team" in result.stderr + result.stdout, "no tuned code ran"
    assert "stencilcc:" not in result.stderr, result.stderr
    return result.stdout.replace("team\n", "")
