#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the samples of one boot, for sample.sh: ROW VARIANT SAMPLING REQUEST..."""

import argparse
import os
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from row import EVERY, FORMS, SHAPES, Row, Settings
from rows import all_rows


def number(name: str, default: int, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or not least <= int(text) < 2**32:
        sys.exit(f"error: {name} must be a number from {least}, not '{text}'")
    return int(text)


def pattern(name: str) -> re.Pattern[str]:
    text = os.environ.get(name, "").strip()
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        sys.exit(f"error: {name}='{text}' is not a regular expression: {error}")


def lineup(row: Row, every_shape: bool) -> list[str]:
    """A row that lets a workqueue keep its default limit does not fix the number of workers."""
    if not every_shape or not any("/default" in variant for variant in row.lineup):
        return list(row.lineup)
    rivals = {variant.split("/")[0] for variant in row.lineup}
    return [variant for variant in EVERY if variant.split("/")[0] in rivals]


def variants(row: Row, every_shape: bool) -> Iterator[tuple[str, Settings]]:
    for form in row.pools:
        yield form, {"peer": "ktpool", **FORMS[form]}
    for variant in lineup(row, every_shape):
        rival, shape = variant.split("/")
        parts = (item for word in shape.split("-") for item in SHAPES[word].items())
        yield variant, {"peer": rival, **dict(parts)}


def request(settings: Settings) -> str:
    rest = dict(settings)
    head = [rest.pop("sampling", 1), rest.pop("peer"), rest.pop("load")]
    return " ".join([*map(str, head), *(f"{key}={value}" for key, value in rest.items())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpus", type=int, required=True)
    parser.add_argument("--boot", type=int, default=1, help="varies the order of the peers")
    parser.add_argument("--taskq", action="store_true", help="taskq may be a peer")
    parser.add_argument("--stores", action="store_true",
                        help="plan the boot that counts stores, in place of one that times")
    args = parser.parse_args()
    wanted_rows, wanted_peers = pattern("ROWS"), pattern("PEERS")
    repeat, seed = number("REPEAT", 5, 1), number("SEED", 1, 0)
    every_shape = number("SHAPES", 0, 0) > 0

    rows = [row for row in all_rows(args.cpus, seed) if not row.samples_of]
    order = random.Random(f"{seed} {args.boot}")
    # Each round passes over all rows, so that a spell of noise spoils few samples of any one.
    rounds: dict[int, list[str]] = defaultdict(list)
    for row in filter(lambda row: wanted_rows.search(row.name), rows):
        base: Settings = {"workers": args.cpus, "seed": seed, **row.settings}
        turn = [f"{row.name} {variant} {request(base | settings)}"
                for variant, settings in variants(row, every_shape)
                if wanted_peers.search(variant.split("/")[0])
                and (args.taskq or settings["peer"] != "taskq")]
        for i in range(max(1, round(repeat * row.weight))):
            rounds[i] += order.sample(turn, len(turn))
    lines = [line for turns in rounds.values() for line in turns]
    if not lines:
        sys.exit("error: ROWS and PEERS select nothing. The rows are: "
                 + " ".join(row.name for row in rows))
    lines = [line for line in lines if ("marks=1" in line.split()) == args.stores]
    print(f"# seed {seed}", f"# cpus {args.cpus}", *lines, sep="\n")


if __name__ == "__main__":
    main()
