# SPDX-License-Identifier: GPL-2.0
"""The generated parts of docs/performance.md, each between a pair of marker comments."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import chart
from results import Results
from row import Row
from rows import all_rows
from terminal import amount, times

PRESETS = ("elastic", "cached", "fixed")
SHOWN = ("day-one-20", "day-one-20-each-hogs", "day-beside-200", "day-burst-16x1",
         "day-burst-16x30", "day-paced", "day-sleep-16", "day-backlog", "day-flood-each")
# The page lists this many of the worst losses of each kind, among the ratios below LOSS.
LOSSES, LOSS = 5, 0.9
RIVAL_NAMES = {"percpu": "per-CPU workqueue", "unbound": "unbound workqueue",
               "kthread": "`kthread_worker`", "taskq": "OpenZFS taskq"}


def table(heading: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> Iterator[str]:
    rule = ["---"] * text_columns + ["--:"] * (len(heading) - text_columns)
    for cells in (heading, rule, *rows):
        yield f"| {' | '.join(cells)} |"


def sentence(row: Row) -> str:
    return row.what[0].upper() + row.what[1:]


def speed_and_cpu(speed: float | None, cpu: float | None) -> str:
    return times(speed) + (f" ({times(cpu)})" if cpu else "")


def measured(results: Results, row: Row, form: str) -> str:
    return speed_and_cpu(results.ratio(row, form, "wq"), results.cpu_ratio(row, form))


def mean(results: Results, form: str) -> str:
    return speed_and_cpu(results.mean_ratio(form), results.mean_cpu_ratio(form))


def cost(results: Results, row: Row, peer: str, scale: float = 1) -> str:
    figure = results.best(row, peer)
    return amount(figure.median / scale) if figure else ""


def everyday(results: Results, image: Path) -> Iterator[str]:
    rows = [[sentence(row), cost(results, row, "wq", 1000),
             *(measured(results, row, form) for form in PRESETS)]
            for row in results.rows.values() if row.name in SHOWN]
    rows.append([f"**Geometric mean of all {len(results.everyday())} loads**", "",
                 *(f"**{mean(results, form)}**" for form in PRESETS)])
    yield from (f"![Speed and CPU time on each everyday load]({image.name})", "",
                f"{results.caption()}. Speed, and in brackets CPU time:", "")
    yield from table(["Load", "Workqueue, us a task", *(f"`ktpool_{form}()`" for form in PRESETS)],
                     rows)


def counts(results: Results) -> Iterator[str]:
    peers = ("elastic", "percpu", "unbound", "idle")
    yield from table(["", "`ktpool_elastic()`", "Per-CPU workqueue", "Unbound workqueue", "None"],
                     ([sentence(row), *(cost(results, row, peer) for peer in peers)]
                      for row in results.rows.values() if row.is_count))


def worst(results: Results, rows: list[Row], form: str) -> Iterator[list[str]]:
    losing = [(ratio, row, rival) for row in rows if (rival := results.best(row, "best"))
              and (ratio := results.ratio(row, form, "best")) and ratio < LOSS]
    for ratio, row, rival in sorted(losing, key=lambda loss: loss[0])[:LOSSES]:
        yield [sentence(row), "FIFO" if form == "fifo" else form, RIVAL_NAMES[rival.peer],
               times(ratio)]


def losses(results: Results) -> Iterator[str]:
    speeds = [row for row in results.rows.values() if not row.is_count]
    others = [row for row in speeds if not row.name.startswith("day-")]
    yield from table(["Load", "Pool", "Against", "Speed"],
                     [*worst(results, speeds, "elastic"), *worst(results, others, "fifo")], 3)


def other_kernel(results: Results) -> Iterator[str]:
    means = ", ".join(f"{form} {mean(results, form)}" for form in PRESETS)
    yield f"{results.caption()}: {means}."


def replace_part(text: str, name: str, lines: Iterable[str]) -> str:
    begin, end = f"<!-- bench {name}: begin -->\n", f"<!-- bench {name}: end -->"
    part = "\n".join([begin, *lines, "", end])
    text, found = re.subn(f"{re.escape(begin)}.*?{re.escape(end)}", lambda _: part, text,
                          flags=re.DOTALL)
    if found != 1:
        sys.exit(f"error: the page needs one '{begin.strip()}', followed by '{end}'")
    return text


def update(results: Results, page: Path, kernel: str, drivers: list[str]) -> None:
    """The stock kernel fills the page from every row; any other gets its everyday means."""
    rows = all_rows(int(results.facts["cpus"]), int(results.facts["seed"]))
    if missing := [row.name for row in rows
                   if row.name not in results.rows and (row.in_mean or kernel == "stock")]:
        sys.exit(f"error: the page also needs samples of: {' '.join(missing)}")
    text, image = page.read_text(), page.with_suffix(".svg")
    if kernel == "stock":
        text = replace_part(text, "everyday", everyday(results, image))
        text = replace_part(text, "counts", counts(results))
        text = replace_part(text, "losses", losses(results))
        image.write_text(chart.draw(results))
    else:
        text = replace_part(text, kernel, other_kernel(results))
    if drivers:
        text = replace_part(text, "drivers", (line for line in drivers if line.startswith("|")))
    page.write_text(text)
