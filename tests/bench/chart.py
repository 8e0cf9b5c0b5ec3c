"""Draws each contender's speed-up over plain OpenMP, as SVG."""

from collections.abc import Sequence
from html import escape

from bench.measure import Measurement
from bench.report import ratio
from bench.variants import LIMIT, OURS, PLAIN, SOURCE

WIDTH, LEFT, RIGHT, TOP = 760, 250, 60, 40
BAR, GAP = 15, 14
COLOURS = {OURS: "#0969da", PLAIN: "#d0d7de", LIMIT: "none"}
PEER_COLOUR = "#8c959f"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def speed_ups(measurement: Measurement) -> list[tuple[str, float]]:
    seconds = measurement.seconds
    shown = sorted(seconds.keys() - {SOURCE}, key=lambda contender: seconds[contender])
    return [(contender, seconds[PLAIN] / seconds[contender]) for contender in shown]


def group(measurement: Measurement, top: float) -> list[str]:
    """One workload's bars. The longest fills the width."""
    bars = speed_ups(measurement)
    scale = (WIDTH - LEFT - RIGHT) / bars[0][1]
    shapes = [
        text(10, top + BAR - 4, measurement.workload.name, 'font-weight="bold"'),
        text(10, top + 2 * BAR - 4, measurement.workload.size_text),
        text(10, top + 3 * BAR - 4, f"-march={measurement.march}"),
    ]
    for n, (contender, speed_up) in enumerate(bars):
        y, length = top + n * BAR, speed_up * scale
        fill = COLOURS.get(contender, PEER_COLOUR)
        outline = f' stroke="{PEER_COLOUR}" stroke-dasharray="3"' if contender == LIMIT else ""
        shapes += [
            text(LEFT - 6, y + BAR - 4, contender, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y + 1}" width="{length:.1f}" height="{BAR - 3}" '
            f'fill="{fill}"{outline}/>',
            text(LEFT + length + 6, y + BAR - 4, ratio(speed_up)),
        ]
    return shapes


def chart(measurements: Sequence[Measurement]) -> str:
    title = f"Speed-up over {PLAIN}; each workload has its own scale"
    shapes, top = [text(10, 22, title, 'font-size="14" font-weight="bold"')], TOP
    for each in measurements:
        shapes += group(each, top)
        top += max(3, len(speed_ups(each))) * BAR + GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
            'font-family="sans-serif" font-size="11" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
