"""Counts the registers, spills and instructions of the examples' CUDA kernels. It needs no GPU."""

import argparse
import re
import shutil
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.cuda import NVCC, TARGET, nvcc_flags
from support.toolchain import EXAMPLES, STENCILCC, CommandError, run

SOURCES = ("add_square.cpp", "jacobi.c", "heat.cpp", "hdiff.cpp", "vadv.cpp")
# Not every toolkit has it, so it is among the tests' Python packages.
NVDISASM = shutil.which("nvdisasm") or shutil.which(
    "nvdisasm", path=Path(sysconfig.get_path("purelib")) / "nvidia/cu13/bin"
)
USAGE = re.compile(
    r"entry function '(\w+)'.*?(\d+) bytes spill stores, (\d+) bytes spill loads"
    r".*?Used (\d+) registers",
    re.S,
)


@dataclass(frozen=True)
class Kernel:
    name: str
    registers: int
    spilled_bytes: int
    instructions: int
    loops: int


def count_code(listing: str, symbol: str) -> tuple[int, int]:
    """A function's instructions and its backward branches, without the padding at its end."""
    code = listing.split(f"\n.text.{symbol}:")[1].split("\n//-----")[0]
    labels: set[str] = set()
    instructions: list[bool] = []  # Whether each goes back.
    for label, text in re.findall(r"^(\.L\w+):|^\s*/\*[0-9a-f]+\*/\s*([^;]*);", code, re.M):
        if label:
            labels.add(label)
        elif not text.startswith("NOP"):
            instructions.append("BRA" in text and bool(labels & set(re.findall(r"\.L\w+", text))))
    instructions.pop()  # A branch to itself follows the last exit.
    return len(instructions), sum(instructions)


def kernels_of(source: Path, architecture: str, folder: Path) -> list[Kernel]:
    assert NVDISASM
    output, binary = folder / "kernels.cu", folder / "kernels.cubin"
    run(STENCILCC, source, *TARGET, "-o", output)
    command = ["nvcc", f"-arch={architecture}", *nvcc_flags(), "-Xptxas", "-v", "-cubin"]
    usage = run(*command, output, "-o", binary).stderr
    listing = run(NVDISASM, "--print-code", binary).stdout
    names = re.findall(r"__launch_bounds__\(\d+\)\s+(\w+)", output.read_text())
    return [
        Kernel(name, int(registers), int(stores) + int(loads), *count_code(listing, symbol))
        for name in names
        for symbol, stores, loads, registers in USAGE.findall(usage)
        if f"{len(name)}{name}" in symbol
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench registers", description=__doc__)
    default = [EXAMPLES / name for name in SOURCES]
    parser.add_argument("sources", nargs="*", type=Path, default=default, help="default: five")
    parser.add_argument("--arch", default="sm_90", help="default: %(default)s")
    arguments = parser.parse_args()
    if not NVCC or not NVDISASM:
        parser.error("this needs nvcc and nvdisasm")
    print("| Kernel | Registers | Spilled bytes | Instructions | Loops |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for source in arguments.sources:
            for kernel in kernels_of(source, arguments.arch, Path(folder)):
                print("|", " | ".join(map(str, vars(kernel).values())), "|")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
