"""Writes a folder that checks and times the CUDA output, given only nvcc and make."""

import argparse
import sys
from pathlib import Path

from gpu_bundle.write import write_bundle
from support.programs import FOR_CUDA
from support.toolchain import ROOT, CommandError


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev gpu-bundle", description=__doc__)
    default = ROOT / "build/gpu-bundle"
    parser.add_argument(
        "folder", nargs="?", type=Path, default=default, help="default: %(default)s"
    )
    folder = parser.parse_args().folder.absolute()
    if folder.exists() and any(folder.iterdir()) and not (folder / "cases.mk").exists():
        parser.error(f"{folder} holds other files; name a new folder")
    write_bundle(folder, FOR_CUDA)
    print(f"Copy {folder} to a machine with a GPU, and run `make` there.")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
