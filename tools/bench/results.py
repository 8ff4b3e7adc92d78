# SPDX-License-Identifier: GPL-2.0
"""From sample.sh's raw lines to medians, ratios and verdicts."""

import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from everyday import MEANS
from row import RIVALS, WORKQUEUES, Limit, Row, Target
from rows import all_rows


@dataclass(frozen=True)
class Sample:
    """Costs in nanoseconds; less is better."""

    wall: float
    cpu: float
    own: float  # a latency, a CPU time, or a size in bytes
    neighbour: float  # the time in which a hog got 1 ms of CPU
    foreign: float  # stores for each operation, where the emulator counted them...
    hottest: float  # ...and those to one cache line


@dataclass(frozen=True)
class Figure:
    """All the samples of one peer, in one shape, on one row."""

    variant: str
    median: float
    spread: float | None  # the interquartile range, as a share of the median
    cpu: float | None  # unknown beside hogs, which use up what is left, and if nothing is timed

    @property
    def peer(self) -> str:
        return self.variant.split("/")[0]


@dataclass(frozen=True)
class Verdict:
    target: Target | Limit
    met: bool


def geometric_mean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return statistics.geometric_mean(known) if known else None


def parse_sample(fields: list[str]) -> Sample:
    ops, wall, cpu, own, hog_wall, hog_cpu, *stores = map(int, fields)
    foreign, hottest = stores or (0, 0)
    return Sample(wall / ops, cpu / ops, own, 1e6 * hog_wall / hog_cpu if hog_cpu else 0,
                  foreign / ops, hottest / ops)


def summarise(row: Row, variant: str, samples: list[Sample]) -> Figure:
    costs: list[float] = [getattr(sample, row.metric) for sample in samples]
    median, spread = statistics.median(costs), None
    if len(costs) > 1:
        low, _, high = statistics.quantiles(costs, method="inclusive")
        spread = (high - low) / median if median else None
    cpu = None if "hogs" in row.settings else statistics.median(s.cpu for s in samples) or None
    return Figure(variant, median, spread, cpu)


class Results:
    """The raw files of one or more boots of the same kernel, pooled."""

    def __init__(self, paths: list[Path]) -> None:
        self.facts: dict[str, str] = {}
        self.samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
        boots_of_row = Counter(name for path in paths for name in self.read(path))
        self.boots = max(boots_of_row.values(), default=0)
        if not self.samples or not self.facts.keys() >= {"cpus", "seed", "kernel"}:
            sys.exit(f"error: {paths[0]} holds no results of the benchmark")
        rows = all_rows(int(self.facts["cpus"]), int(self.facts["seed"]))
        self.rows = {row.name: row for row in rows if self.samples_of(row)}

    def read(self, path: Path) -> set[str]:
        """Returns the names of the rows that the file holds."""
        names = set()
        for number, line in enumerate(path.read_text().splitlines(), 1):
            try:
                first, second, *rest = line.split()
                if first != "#":
                    self.samples[first][second].append(parse_sample(rest))
                    names.add(first)
                elif self.facts.setdefault(second, " ".join(rest)) != " ".join(rest):
                    sys.exit(f"error: {path}:{number}: the boots differ in their {second}")
            except (ValueError, ZeroDivisionError):
                sys.exit(f"error: {path}:{number}: not a sample: '{line}'")
        return names

    def samples_of(self, row: Row) -> dict[str, list[Sample]]:
        return self.samples.get(row.samples_of or row.name, {})

    def figures(self, row: Row) -> list[Figure]:
        """Every figure of a row, the best first."""
        return sorted((summarise(row, *entry) for entry in self.samples_of(row).items()),
                      key=lambda figure: figure.median)

    def best(self, row: Row, who: str) -> Figure | None:
        """The best figure of a peer, of the workqueues ("wq") or of all rivals ("best")."""
        peers = {"wq": WORKQUEUES, "best": RIVALS}.get(who, (who,))
        return next((figure for figure in self.figures(row) if figure.peer in peers), None)

    def ratio(self, row: Row, peer: str, against: str) -> float | None:
        """How many times faster a peer is; None unless both sides were measured."""
        ours, theirs = self.best(row, peer), self.best(row, against)
        return theirs.median / ours.median if ours and theirs and ours.median else None

    def cpu_ratio(self, row: Row, peer: str) -> float | None:
        """A peer's CPU time for each operation, as a multiple of the faster workqueue's."""
        ours, theirs = self.best(row, peer), self.best(row, "wq")
        return ours.cpu / theirs.cpu if ours and theirs and ours.cpu and theirs.cpu else None

    def everyday(self) -> list[Row]:
        return [row for row in self.rows.values() if row.in_mean]

    def mean_ratio(self, peer: str) -> float | None:
        return geometric_mean(self.ratio(row, peer, "wq") for row in self.everyday())

    def mean_cpu_ratio(self, peer: str) -> float | None:
        return geometric_mean(self.cpu_ratio(row, peer) for row in self.everyday())

    def mean_verdicts(self) -> list[Verdict]:
        return [Verdict(Target(aim, "wq", peer), ratio >= aim) for peer, aim in MEANS.items()
                if (ratio := self.mean_ratio(peer)) is not None]

    def meets(self, row: Row, target: Target | Limit) -> bool | None:
        """None unless all that it takes was measured."""
        if isinstance(target, Limit):
            figure = self.best(row, target.peer)
            return figure.median <= target.most if figure else None
        ours, theirs = self.best(row, target.peer), self.best(row, target.against)
        return theirs.median >= target.ratio * ours.median if ours and theirs else None

    def verdicts(self, row: Row) -> list[Verdict]:
        return [Verdict(target, met) for target in row.targets
                if (met := self.meets(row, target)) is not None]

    def spread(self) -> float | None:
        """The median spread of all figures: how noisy the run was."""
        spreads = [figure.spread for row in self.rows.values() for figure in self.figures(row)
                   if figure.spread is not None]
        return statistics.median(spreads) if spreads else None

    def caption(self) -> str:
        machine = self.facts.get("machine", "unknown")
        cpus = "emulated CPUs" if machine.startswith("QEMU") else f"CPUs ({machine})"
        return (f"Linux {self.facts['kernel']}, {self.facts['cpus']} {cpus}, "
                f"seed {self.facts['seed']}, {self.boots} boot{'s' * (self.boots > 1)}")
