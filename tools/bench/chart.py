# SPDX-License-Identifier: GPL-2.0
"""An SVG chart of the everyday loads: multiples of the workqueue, on a logarithmic scale."""

import math
from collections.abc import Iterator
from html import escape

from results import Results

PANELS = ("Speed: right is faster", "CPU time: left is cheaper")
SERIES = (("elastic", "#1f6fb5"), ("cached", "#e08a1e"))
OCTAVES = range(-2, 3)  # 1/4x to 4x; a longer bar is cut, but its label is not
OCTAVE, LABELS, PANEL, TOP, ROW, BAR = 50, 440, 270, 92, 24, 9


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


def bars(label: str, ratios: list[tuple[float | None, float | None]], top: int) -> Iterator[str]:
    """The ratios are the speed and the CPU time of each series."""
    yield text(LABELS, top + ROW / 2 + 4, label, 'text-anchor="end"')
    for i, (_, colour) in enumerate(SERIES):
        for panel, ratio in enumerate(ratios[i]):
            if ratio is None:
                continue
            y, origin, end = top + 2 + i * (BAR + 1), position(panel, 1), position(panel, ratio)
            yield box(min(origin, end), y, abs(end - origin), BAR, colour)
            yield text(max(origin, end) + 4, y + BAR - 1, f"{ratio:.2f}", 'font-size="9"')


def draw(results: Results) -> str:
    rows = [(row.what, [(results.ratio(row, form, "wq"), results.cpu_ratio(row, form))
                        for form, _ in SERIES])
            for row in results.everyday() if "random" not in row.name]
    rows.append((f"geometric mean, with {len(results.everyday()) - len(rows)} random loads",
                 [(results.mean_ratio(form), results.mean_cpu_ratio(form)) for form, _ in SERIES]))
    width, height = LABELS + PANEL * len(PANELS), TOP + ROW * len(rows) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">',
        box(0, 0, width, height, "#fff"),
        text(12, 22, "ktpool against the faster of the per-CPU and the unbound workqueue",
             'font-size="15" font-weight="bold"'),
        text(12, 40, results.caption()),
        *(box(0, TOP + i * ROW, width, ROW, "#f4f4f4") for i in range(0, len(rows), 2)),
    ]
    for i, (peer, colour) in enumerate(SERIES):
        x = width - 270 + 135 * i
        parts += [box(x, 13, 14, BAR, colour), text(x + 19, 22, f"ktpool_{peer}()")]
    for panel, title in enumerate(PANELS):
        parts += axes(panel, title, ROW * len(rows))
    for i, (label, ratios) in enumerate(rows):
        parts += bars(label, ratios, TOP + i * ROW)
    return "\n".join([*parts, "</svg>", ""])
