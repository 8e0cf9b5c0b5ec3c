import pytest

from support.choosing import MODEL, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds model.c."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STENCILCC_PIPELINE", "none")
    write("model.c", MODEL)
