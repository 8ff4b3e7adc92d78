#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the benchmark's results, and on request put them in the manual."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import chart
from results import Figure, Results, Verdict
from rows import FORMS, POOLS, RIVALS, Row

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
NAMES = {"wq": "the faster workqueue", "best": "the best rival", "loop": "a plain loop"}


def cost(ns: float | None) -> str:
    return "-" if ns is None else f"{ns:,.0f}"


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def spread(figure: Figure) -> str:
    return "-" if figure.spread is None else f"{figure.spread:.0%}"


def describe(verdict: Verdict) -> str:
    target = verdict.target
    if target.against.endswith(" bytes"):
        return f"at most {target.against}"
    against = NAMES.get(target.against, target.against.removeprefix("row:"))
    return f"{target.peer} {verdict.ratio:.3g}x {against}, target {target.ratio:g}x"


def tally(results: Results) -> str:
    verdicts = [verdict for row in results.rows.values() for verdict in results.verdicts(row)]
    return f"{sum(verdict.met for verdict in verdicts)} of {len(verdicts)} targets met"


def terminal_row(results: Results, row: Row, every_shape: bool) -> Iterator[str]:
    yield f"{row.name}: {row.what}"
    for peer in (*FORMS, *RIVALS):
        shapes = [figure for figure in results.figures(row) if figure.peer == peer]
        ratios = [results.ratio(row, peer, against) for against in ("wq", "best")]
        for figure in shapes if every_shape else shapes[:1]:
            yield (f"  {figure.variant:<24}{cost(figure.median):>12}{spread(figure):>8}"
                   f"{cost(figure.cpu):>12}"
                   + "".join(f"{times(ratio):>9}" for ratio in ratios if peer in FORMS))
    for verdict in results.verdicts(row):
        yield f"  {'met   ' if verdict.met else 'MISSED'} {describe(verdict)}"


def terminal(results: Results, every_shape: bool) -> Iterator[str]:
    yield results.caption()
    yield f"{'ns for each operation':<26}{'median':>12}{'spread':>8}{'CPU':>12}    vs wq  vs best"
    for row in results.rows.values():
        yield ""
        yield from terminal_row(results, row, every_shape)
    yield ""
    yield tally(results)


def markdown_row(results: Results, row: Row) -> list[str]:
    figures = [results.best(row, peer) for peer in (*POOLS, *RIVALS)]
    fifo = figures[0]
    return [
        f"`{row.name}`: {row.what}",
        *(cost(figure.median) if figure else "" for figure in figures),
        f"{spread(fifo)}, {cost(fifo.cpu)}" if fifo else "",
        "<br>".join(("met: " if verdict.met else "**missed**: ") + describe(verdict)
                    for verdict in results.verdicts(row)),
    ]


def markdown(results: Results) -> Iterator[str]:
    heading = ["Row", *POOLS, *RIVALS, "fifo's spread, CPU", "Targets"]
    yield f"{results.caption()}: {tally(results)}. Medians, in ns for each operation."
    yield ""
    for cells in (heading, ["---", *["--:"] * (len(heading) - 2), "---"],
                  *(markdown_row(results, row) for row in results.rows.values())):
        yield f"| {' | '.join(cells)} |"


def update_page(results: Results, page: Path, kernel: str) -> None:
    begin, end = f"<!-- bench {kernel}: begin -->\n", f"<!-- bench {kernel}: end -->"
    image = page.with_suffix(".svg") if kernel == "stock" else None
    table = "\n".join(markdown(results))
    if image:
        table = f"![ktpool's speed against its rivals]({image.name})\n\n{table}"
    text, found = re.subn(f"{re.escape(begin)}.*?{re.escape(end)}",
                          lambda _: f"{begin}{table}\n{end}", page.read_text(), flags=re.DOTALL)
    if found != 1:
        sys.exit(f"error: {page} needs one '{begin.strip()}', followed by '{end}'")
    page.write_text(text)
    if image:
        image.write_text(chart.draw(results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", nargs="+", type=Path, help="the raw file of each boot")
    parser.add_argument("--shapes", action="store_true", help="show a rival's slower shapes too")
    parser.add_argument("--docs", nargs="?", const="stock", metavar="KERNEL",
                        help="rewrite that kernel's table in the page; for stock, the chart too")
    parser.add_argument("--page", type=Path, default=PAGE, help="default: docs/performance.md")
    args = parser.parse_args()
    try:
        results = Results(args.raw)
        print(*terminal(results, args.shapes), sep="\n")
        if args.docs:
            update_page(results, args.page, args.docs)
    except (OSError, UnicodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
