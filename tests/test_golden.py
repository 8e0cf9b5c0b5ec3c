"""The translation of each example is kept in golden/, so that a review shows how it changes.

UPDATE_GOLDEN=1 rewrites the files.
"""

import os

import pytest

from support.toolchain import EXAMPLES, ROOT, STENCILCC, run, sources_in


@pytest.mark.parametrize("example", sources_in(EXAMPLES), ids=lambda path: path.name)
def test_translation(example):
    golden = ROOT / "tests/golden" / f"{example.name}.expected"
    code = run(STENCILCC, example.name, "-Werror", cwd=example.parent).stdout
    if os.environ.get("UPDATE_GOLDEN") == "1":
        golden.write_text(code)
    assert code == golden.read_text(), "if the change is meant, run again with UPDATE_GOLDEN=1"
