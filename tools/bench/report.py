#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the benchmark's results, and on request put them in the manual."""

import argparse
import sys
from pathlib import Path

import terminal
from results import Results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", nargs="+", type=Path, help="the raw file of each boot")
    parser.add_argument("--details", action="store_true", help="show every figure and target")
    parser.add_argument("--base", nargs="+", type=Path, metavar="RAW",
                        help="compare with the raw files of another run")
    args = parser.parse_args()
    try:
        results = Results(args.raw)
        if args.details:
            print(*terminal.details(results), sep="\n")
        print(*terminal.summary(results), sep="\n")
        if args.base:
            print(*terminal.comparison(results, Results(args.base)), sep="\n")
    except (OSError, UnicodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
