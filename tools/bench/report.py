#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the benchmark's results, and on request put them in the manual."""

import argparse
import sys
from pathlib import Path

import page
import terminal
from results import Results

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", nargs="+", type=Path, help="the raw file of each boot")
    parser.add_argument("--details", action="store_true", help="show every figure and target")
    parser.add_argument("--base", nargs="+", type=Path, metavar="RAW",
                        help="compare with the raw files of another run")
    parser.add_argument("--docs", nargs="?", const="stock", metavar="KERNEL",
                        help="rewrite that kernel's figures in the page; for stock, the chart too")
    parser.add_argument("--drivers", type=Path, metavar="FILE",
                        help="what tools/drivers/bench.sh printed")
    parser.add_argument("--page", type=Path, default=PAGE, help="default: docs/performance.md")
    args = parser.parse_args()
    try:
        results = Results(args.raw)
        if args.details:
            print(*terminal.details(results), sep="\n")
        print(*terminal.summary(results), sep="\n")
        if args.base:
            print(*terminal.comparison(results, Results(args.base)), sep="\n")
        drivers = args.drivers.read_text().splitlines() if args.drivers else []
        if drivers:
            print("", *drivers, sep="\n")
        if args.docs:
            page.update(results, args.page, args.docs, drivers)
    except (OSError, UnicodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
