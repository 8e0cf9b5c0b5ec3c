"""Writes the results as a page of the documentation."""

from collections.abc import Sequence
from pathlib import Path

from bench import report
from bench.chart import chart
from bench.measure import Measurement

PAGE = """# Benchmark results

{machine}. Medians, written by this command ([method](development.md#the-benchmark)):

```sh
{command}
```

{summary}

![Speed-up over plain OpenMP](benchmark.svg)

## Each contender's best configuration

The difference is the largest from the source's result, relative to the field's largest value.

{contenders}
"""


def write_page(
    folder: Path, measurements: Sequence[Measurement], machine: str, command: str
) -> None:
    page = PAGE.format(
        machine=machine,
        command=command,
        summary=report.run_times(measurements),
        contenders=report.contenders(measurements),
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "benchmark.md").write_text(page)
    (folder / "benchmark.svg").write_text(chart(measurements))
