"""Each input in diagnostics/ must give exactly the messages that it marks.

A mark is `// error: text` or `// warning: text` on the line concerned; a line may hold several.
The text is any part of the message. A line `// flags: ...` adds flags for stencilcc.
"""

import re
import shlex

import pytest

from support.diagnostics import Diagnostic, parse_diagnostics
from support.toolchain import ROOT, STENCILCC, run, sources_in

FOLDER = ROOT / "tests/diagnostics"
MARK = re.compile(r"// (error|warning): (.*?)\s*(?=// (?:error|warning): |$)")


def marks_in(source):
    return [
        Diagnostic(source.name, number, severity, text)
        for number, line in enumerate(source.read_text().splitlines(), start=1)
        for severity, text in MARK.findall(line)
    ]


def matches(mark, message):
    same_place = (mark.file, mark.line) == (message.file, message.line)
    return same_place and mark.severity == message.severity and mark.text in message.text


@pytest.mark.parametrize("source", sources_in(FOLDER), ids=lambda path: path.name)
def test_messages(source, tmp_path):
    flags = shlex.split(" ".join(re.findall(r"^// flags: (.*)$", source.read_text(), re.M)))
    output = tmp_path / f"output{source.suffix}"
    output.write_text("earlier")
    result = run(STENCILCC, source, "-o", output, *flags, check=False, timeout=60)
    print(result.stderr)

    marks, messages = marks_in(source), parse_diagnostics(result.stderr)
    missing = [mark for mark in marks if not any(matches(mark, m) for m in messages)]
    unexpected = [m for m in messages if not any(matches(mark, m) for mark in marks)]
    assert not missing
    assert not unexpected

    fails = any(mark.severity == "error" for mark in marks)
    assert result.returncode == (1 if fails else 0)
    assert (output.read_text() == "earlier") == fails
