"""Runs the commands and translates the kernels that README.md and docs/ show."""

import os
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import mpi
from support.cuda import NVCC
from support.gridtools import absence
from support.toolchain import GCC, ROOT, STENCILCC, cflags, run

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
ANNOTATION = re.compile(r"^\s*#pragma (stencil|scop)\b", re.M)
# A command, which a backslash continues, and the lines shown beneath it.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
# A kernel whose first line is `// NAME.c` is saved under that name for the page's commands.
FILE_NAME = re.compile(r"(?://|#) ([\w.-]+\.(?:c|cpp|h|yaml))\b")


@dataclass
class Block:
    place: str
    language: str
    text: str


def blocks_in(page):
    text = page.read_text()
    for match in FENCE.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        yield Block(f"{page.name}:{line}", match[2], textwrap.dedent(match[3]))


def shows(shown, printed):
    """Whether the shown text occurs in order, but for `...` and the amount of white space."""
    rest = " ".join(printed.split())
    for piece in re.split(r"\.\.\.|\n", shown):
        wanted = " ".join(piece.split())
        position = rest.find(wanted)
        if position < 0:
            return False
        rest = rest[position + len(wanted) :]
    return True


def dev_commands():
    return re.findall(r"^  ([\w-]+) ", run(ROOT / "dev", "--help").stdout, re.M)


KERNELS = [
    block
    for page in PAGES
    for block in blocks_in(page)
    if block.language in ("c", "cpp") and ANNOTATION.search(block.text)
]
PAGES_WITH_COMMANDS = [page for page in PAGES if "```console" in page.read_text()]


@pytest.mark.parametrize("block", KERNELS, ids=lambda block: block.place)
def test_kernel(block, tmp_path):
    source, output = (tmp_path / f"{name}.{block.language}" for name in ("kernel", "output"))
    source.write_text(block.text)
    run(STENCILCC, source, "-Werror", "-o", output)
    assert not ANNOTATION.search(output.read_text())
    run(*GCC.command(output), *cflags(), "-c", output, "-o", tmp_path / "output.o")


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS, ids=lambda page: page.name)
def test_commands(page, tmp_path):
    """A page's commands share one folder, so that each can use what an earlier one wrote."""
    (tmp_path / "share").symlink_to(ROOT / "share")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(STENCILCC.parent)
    folders = [STENCILCC.parent, Path(sys.executable).parent, os.environ["PATH"]]
    if "<stencilcc/plugin.h>" in page.read_text():
        # Plug-ins are built against an installed copy.
        run("cmake", "--install", STENCILCC.parents[1], "--prefix", tmp_path / "installed")
        folders.insert(0, tmp_path / "installed/bin")
    if page.name == "guide.md":
        # A newcomer has the package, and no checkout.
        run(
            "cpack",
            "--config",
            STENCILCC.parents[1] / "CPackConfig.cmake",
            "-G",
            "DEB",
            "-B",
            tmp_path / "packages",
        )
        run("dpkg-deb", "--extract", *tmp_path.glob("packages/*.deb"), tmp_path / "root")
        folders[0] = tmp_path / "root/usr/bin"
    env = {"PATH": os.pathsep.join(map(str, folders)), "STENCILCC_CACHE": str(tmp_path / "cache")}
    env |= mpi.SETTINGS
    for block in blocks_in(page):
        if name := FILE_NAME.match(block.text):
            (tmp_path / name[1]).write_text(block.text)
        if block.language != "console":
            continue
        for command, shown in COMMAND.findall(block.text):
            if dev := re.match(r"(?:\w+=\S+ )*\./dev (\S+)", command):
                assert dev[1] in dev_commands(), f"{block.place}: {command}"
                continue
            if command.startswith("nvcc") and NVCC is None:
                continue
            if "gridtools --cflags" in command and absence():
                continue
            script = f"exec 2>&1\n{command}"
            result = run("bash", "-c", script, check=False, cwd=tmp_path, env=env)
            context = f"{block.place}: {command}\n{result.stdout}"
            assert result.returncode == 0, context
            assert shows(shown, result.stdout), context
