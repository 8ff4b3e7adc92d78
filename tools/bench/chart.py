# SPDX-License-Identifier: GPL-2.0
"""An SVG chart of ktpool's speed as a multiple of its rivals', on a logarithmic scale."""

import math
from collections.abc import Iterator
from html import escape

from results import Results
from row import Row

PANELS = (("wq", "against the faster workqueue"), ("best", "against the best rival"))
SERIES = (("fifo", "#1f6fb5"), ("local", "#e08a1e"))
OCTAVES = range(-3, 5)  # 1/8x to 16x; a longer bar is cut, but its label is not
OCTAVE, LABELS, PANEL, TOP, ROW, BAR = 40, 130, 380, 92, 24, 9


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" '
            f'fill="{colour}"/>')


def position(panel: int, ratio: float) -> float:
    octave = min(max(math.log2(ratio), OCTAVES[0]), OCTAVES[-1])
    return LABELS + panel * PANEL + 30 + (octave - OCTAVES[0]) * OCTAVE


def axes(panel: int, title: str, height: int) -> Iterator[str]:
    yield text(position(panel, 1), TOP - 26, title, 'text-anchor="middle" font-weight="bold"')
    for octave in OCTAVES:
        x = position(panel, 2**octave)
        yield box(x - 0.5, TOP - 4, 1, height + 4, "#d8d8d8" if octave else "#333")
        yield text(x, TOP - 9, f"{2**octave}x" if octave >= 0 else f"1/{2**-octave}",
                   'text-anchor="middle"')


def bars(results: Results, row: Row, top: int) -> Iterator[str]:
    yield text(LABELS, top + ROW / 2 + 4, row.name, 'text-anchor="end"')
    for panel, (against, _) in enumerate(PANELS):
        for i, (peer, colour) in enumerate(SERIES):
            if (ratio := results.ratio(row, peer, against)) is None:
                continue
            y, origin, end = top + 2 + i * (BAR + 1), position(panel, 1), position(panel, ratio)
            yield box(min(origin, end), y, abs(end - origin), BAR, colour)
            yield text(max(origin, end) + 4, y + BAR - 1, f"{ratio:.2f}", 'font-size="9"')


def draw(results: Results) -> str:
    rows = [row for row in results.rows.values() if results.best(row, "wq")]
    width, height = LABELS + PANEL * len(PANELS), TOP + ROW * len(rows) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">',
        box(0, 0, width, height, "#fff"),
        text(12, 22, "ktpool's speed; right of 1x is faster", 'font-size="15" font-weight="bold"'),
        text(12, 40, results.caption()),
        *(box(0, TOP + i * ROW, width, ROW, "#f4f4f4") for i in range(0, len(rows), 2)),
    ]
    for i, (peer, colour) in enumerate(SERIES):
        x = width - 160 + 70 * i
        parts += [box(x, 13, 14, BAR, colour), text(x + 19, 22, peer.upper())]
    for panel, (_, title) in enumerate(PANELS):
        parts += axes(panel, title, ROW * len(rows))
    for i, row in enumerate(rows):
        parts += bars(results, row, TOP + i * ROW)
    return "\n".join([*parts, "</svg>", ""])
