# SPDX-License-Identifier: GPL-2.0
"""The results as text: a line for each row, every figure, or the change since another run."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from results import Results, Verdict, geometric_mean
from row import PRESETS, Row

NAME, CELL = 24, 16
# Two runs of the same code often differ by this much on a row.
SLOWER = 0.9
# A median spread that an otherwise idle machine stays below.
NOISY = 0.2


def amount(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def line(name: str, cells: Iterable[str]) -> str:
    return (f"{name:<{NAME}}" + "".join(f"{cell:>{CELL}}" for cell in cells)).rstrip()


def cell(figure: str, marked: bool, cpu: float | None = None) -> str:
    return f"{figure}{'!' if marked else ' '}{f'({cpu:.2f})' if cpu else '':<7}"


def missed(verdicts: list[Verdict], form: str) -> bool:
    return any(verdict.target.peer == form and not verdict.met for verdict in verdicts)


def form_cell(results: Results, row: Row, form: str) -> str:
    """Where no workqueue ran, the cost itself stands in place of a ratio."""
    figure, ratio = results.best(row, form), results.ratio(row, form, "wq")
    shown = amount(figure.median) if figure and ratio is None else times(ratio)
    return cell(shown, missed(results.verdicts(row), form), results.cpu_ratio(row, form))


def row_line(results: Results, row: Row, forms: tuple[str, ...]) -> str:
    cells = [form_cell(results, row, form) if form in row.pools else "" for form in forms]
    wq, best = results.best(row, "wq"), results.best(row, "best")
    rivals = f"  {wq.peer} {amount(wq.median)}" if wq else ""
    if best and best != wq:
        rivals += f", {best.peer} {amount(best.median)}"
    return (line(row.name, cells).ljust(NAME + CELL * len(forms)) + rivals).rstrip()


def count_line(results: Results, row: Row) -> str:
    counts = (f"{figure.peer} {amount(figure.median)}"
              + "!" * missed(results.verdicts(row), figure.peer) for figure in results.figures(row))
    return f"{row.name:<{NAME}}{row.what}: {', '.join(counts)}"


def tables(results: Results) -> Iterator[tuple[tuple[str, ...], list[Row]]]:
    """Runs of rows that can share their columns, and the forms that head those."""
    speeds = (row for row in results.rows.values() if not row.is_count)
    for _, group in groupby(speeds, lambda row: row.pools[0] in PRESETS):
        rows = list(group)
        yield tuple(dict.fromkeys(form for row in rows for form in row.pools)), rows


def heading(forms: tuple[str, ...]) -> str:
    return "\n" + line("", (cell(form, False) for form in forms))


def summary(results: Results) -> Iterator[str]:
    yield results.caption()
    yield "Speed (and CPU time) as a multiple of the faster workqueue's; ! is a missed target."
    yield "A plain number is a cost: ns for each operation, or what the row counts."
    means = results.mean_verdicts()
    for forms, rows in tables(results):
        yield heading(forms)
        for row in rows:
            yield row_line(results, row, forms)
            if means and row is results.everyday()[-1]:
                yield line(f"geometric mean of {len(results.everyday())}",
                           (cell(times(results.mean_ratio(form)), missed(means, form),
                                 results.mean_cpu_ratio(form)) for form in forms))
    if counts := [count_line(results, row) for row in results.rows.values() if row.is_count]:
        yield from ("", *counts)
    verdicts = means + [each for row in results.rows.values() for each in results.verdicts(row)]
    yield f"\n{sum(verdict.met for verdict in verdicts)} of {len(verdicts)} targets met"
    if (spread := results.spread()) is not None:
        warning = ": was the machine busy with something else?" * (spread > NOISY)
        yield f"The samples of a figure typically spread by {spread:.0%}{warning}"


def details(results: Results) -> Iterator[str]:
    yield line("", ("median", "spread", "CPU"))
    for row in results.rows.values():
        yield f"{row.name}: {row.what}"
        for figure in results.figures(row):
            spread = "-" if figure.spread is None else f"{figure.spread:.0%}"
            yield line(f"  {figure.variant}", (amount(figure.median), spread, amount(figure.cpu)))
        for verdict in results.verdicts(row):
            yield f"  {'met   ' if verdict.met else 'MISSED'} {verdict.target}"
        yield ""


def gain(results: Results, base: Results, row: Row, form: str) -> float | None:
    """Boots differ in speed, so each run's workqueue is its yardstick, if both have one."""
    if row.name not in base.rows or base.rows[row.name].what != row.what:
        return None
    now, then = results.ratio(row, form, "wq"), base.ratio(row, form, "wq")
    if now and then:
        return now / then
    ours, theirs = results.best(row, form), base.best(row, form)
    return theirs.median / ours.median if ours and theirs and ours.median else None


def comparison(results: Results, base: Results) -> Iterator[str]:
    yield f"\nSpeed as a multiple of that in the base run; ! is below {SLOWER}x."
    yield f"Base: {base.caption()}"
    for forms, rows in tables(results):
        gains = {row.name: [gain(results, base, row, form) for form in forms] for row in rows}
        gains["geometric mean"] = [geometric_mean(column) for column in zip(*gains.values())]
        yield heading(forms)
        for name, ratios in gains.items():
            if any(ratios):
                yield line(name, (cell(times(ratio), ratio < SLOWER) if ratio else ""
                                  for ratio in ratios))
