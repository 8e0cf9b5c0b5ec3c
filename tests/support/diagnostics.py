"""Reads diagnostics in Clang's format."""

import re
from dataclasses import dataclass
from pathlib import Path

_DIAGNOSTIC = re.compile(r"^(?:(.*?):(\d+):\d+: |\S+: )?(?:fatal )?(error|warning): (.*)$", re.M)


@dataclass(frozen=True)
class Diagnostic:
    file: str  # without its folder; empty if the message has no location
    line: int
    severity: str
    text: str


def parse_diagnostics(stderr: str) -> list[Diagnostic]:
    """The errors and warnings in a compiler's standard error; notes and remarks are left out."""
    return [
        Diagnostic(Path(file).name, int(line or 0), severity, text)
        for file, line, severity, text in _DIAGNOSTIC.findall(stderr)
    ]
