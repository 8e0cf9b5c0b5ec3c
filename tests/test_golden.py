"""The translations of some examples are kept in golden/, so that a review shows how they change.

UPDATE_GOLDEN=1 rewrites the files.
"""

import os

import pytest

from support.toolchain import EXAMPLES, ROOT, STENCILCC, run

GOLDEN = sorted((ROOT / "tests/golden").glob("*.expected"))


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda path: path.stem)
def test_translation(golden):
    code = run(STENCILCC, golden.stem, "-Werror", cwd=EXAMPLES).stdout
    if os.environ.get("UPDATE_GOLDEN") == "1":
        golden.write_text(code)
    assert code == golden.read_text(), "if the change is meant, run again with UPDATE_GOLDEN=1"
