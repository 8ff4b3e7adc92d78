#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""List the cache lines and the instructions that had the most foreign stores, for each task."""

import argparse
import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

LINE_BYTES = 64
SITES_OF_A_LINE = 4

# Foreign stores, by their address and that of their instruction.
Sites = Counter[tuple[int, int]]


class Symbols:
    def __init__(self, path: Path) -> None:
        entries = (line.split() for line in path.read_text().splitlines())
        self.names = {int(address, 16): name for address, _, name, *_ in entries}
        self.starts = sorted(self.names)

    def name(self, address: int) -> str:
        if not (index := bisect.bisect(self.starts, address)):
            return f"{address:#x}"
        start = self.starts[index - 1]
        return f"{self.names[start]}+{address - start:#x}"


def read_sites(path: Path) -> dict[int, Sites]:
    spans: dict[int, Sites] = defaultdict(Counter)
    for line in path.read_text().splitlines():
        span, address, instruction, stores = (int(field, 0) for field in line.split())
        spans[span][address, instruction] = stores
    return spans


def listing(sites: Sites, tasks: int, symbols: Symbols, most: int) -> Iterator[str]:
    lines: dict[int, Sites] = defaultdict(Counter)
    instructions: Counter[int] = Counter()
    for (address, instruction), stores in sites.items():
        lines[address - address % LINE_BYTES][address, instruction] = stores
        instructions[instruction] += stores
    for line in sorted(lines, key=lambda line: -lines[line].total())[:most]:
        yield f"{lines[line].total() / tasks:9.3f}  to the line at {line:#x}"
        for (address, instruction), stores in lines[line].most_common(SITES_OF_A_LINE):
            yield f"{stores / tasks:16.3f}  at +{address - line:<2} by {symbols.name(instruction)}"
    for instruction, stores in instructions.most_common(most):
        yield f"{stores / tasks:9.3f}  to any line by {symbols.name(instruction)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boot", type=Path, help="the directory with raw, sites and symbols")
    parser.add_argument("most", type=int, help="how many of each to list")
    args = parser.parse_args()
    symbols, spans = Symbols(args.boot / "symbols"), read_sites(args.boot / "sites")
    samples = (line.split() for line in (args.boot / "raw").read_text().splitlines()
               if not line.startswith("#"))
    for span, (_, variant, tasks, *_) in enumerate(samples):
        print(f"Foreign stores for each task on {variant}:",
              *listing(spans[span], int(tasks), symbols, args.most), "", sep="\n")


if __name__ == "__main__":
    main()
