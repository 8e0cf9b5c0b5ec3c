"""These tests use an installed copy that has been moved, from a folder with a space in its name."""

import os
import shutil

import pytest

from support.toolchain import STENCILCC, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", STENCILCC.parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(autouse=True)
def project(prefix, tmp_path, monkeypatch):
    folder = tmp_path / "my modèle"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STENCILCC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    for name in ("STENCILCC", "STENCILCC_PIPELINE", "CC", "CXX", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def example(prefix, project):
    def copy(name):
        shutil.copytree(prefix / "share/stencilcc/examples" / name, project, dirs_exist_ok=True)

    return copy
