# SPDX-License-Identifier: GPL-2.0
"""What a row of the benchmark is made of: a load, who runs it, and what ktpool aims at."""

import math
import random
from dataclasses import dataclass

# Keys of struct bench_spec. A later key overrides an earlier one.
Settings = dict[str, int | str]

WORKQUEUES = ("percpu", "unbound")
RIVALS = (*WORKQUEUES, "kthread", "taskq")

PRESETS = ("system", "elastic", "cached", "fixed")
# The forms of ktpool. "bare" has no sampling and no alarms; "loop" and "idle" have no pool.
FORMS: dict[str, Settings] = {
    **{preset: {"preset": preset} for preset in PRESETS},
    "fifo": {},
    "local": {"order": "local"},
    "nopoll": {"poll": 0},
    "bare": {"alarms": 0, "sampling": 0},
    "loop": {"load": "plain_loop"},
    "idle": {"load": "silence"},
}
POOLS = ("fifo", "local", "nopoll")

# A rival runs in each shape that could suit a row, and its best one counts.
# A shape is one or more of these, joined by "-".
SHAPES: dict[str, Settings] = {
    "n": {},
    "one": {"workers": 1},
    "default": {"workers": 0},
    "spread": {"spread": 1},
    "bound": {"bind": 1},
}
Lineup = tuple[str, ...]
DEFAULT_WORKQUEUES: Lineup = ("percpu/default", "unbound/default")
WORKQUEUES_ONLY: Lineup = ("percpu/default", "unbound/n")
# For empty tasks, which one thread runs best.
LIGHT: Lineup = (*WORKQUEUES_ONLY, "kthread/one", "kthread/one-bound", "taskq/one")
# For rows that the unbound workqueue might win.
LIGHT_UNBOUND: Lineup = (*LIGHT, "unbound/one", "unbound/default")
# For work that needs every CPU.
HEAVY: Lineup = ("percpu/default-spread", "unbound/n", "kthread/n-spread-bound", "taskq/n")
# For rows about the number of workers.
EXACT: Lineup = ("percpu/n", "percpu/n-spread", "unbound/n", "kthread/n-spread-bound", "taskq/n")
# For a queue that builds up behind one busy worker.
SERIAL: Lineup = tuple(f"{rival}/one" for rival in RIVALS)
# Every shape, for rows where the number of workers is the rival's choice.
EVERY: Lineup = tuple(dict.fromkeys((*LIGHT_UNBOUND, *HEAVY, "kthread/n-bound",
                                     "kthread/n-spread")))


@dataclass(frozen=True)
class Target:
    """The cost of `against`, divided by that of `peer`, should be at least `ratio`.

    `against` is a peer, or "wq" for the faster workqueue.
    """

    ratio: float
    against: str
    peer: str = "fifo"

    def __str__(self) -> str:
        return f"{self.peer} at least {self.ratio:g}x {self.against}"


@dataclass(frozen=True)
class Limit:
    """The cost of `peer` should be at most `most`."""

    most: float
    peer: str

    def __str__(self) -> str:
        return f"{self.peer} at most {self.most:g}"


@dataclass
class Row:
    name: str
    what: str
    settings: Settings
    lineup: Lineup
    targets: tuple[Target | Limit, ...] = ()
    pools: tuple[str, ...] = POOLS
    metric: str = "wall"  # a field of results.Sample
    weight: float = 1  # samples, as a multiple of REPEAT; at least one a boot
    in_mean: bool = False  # it counts in the geometric mean of the everyday loads
    is_count: bool = False  # it is read as a count, not as a speed
    samples_of: str = ""  # the row whose samples it reads, if it takes none of its own


def load(name: str, **settings: int | str) -> Settings:
    return {"load": name, **settings}


def tasks(name: str, n: int, **settings: int | str) -> Settings:
    """A load of n distinct tasks."""
    return load(name, count=n, depth=n, **settings)


def log_uniform(draw: random.Random, low: int, high: int) -> int:
    return round(math.exp(draw.uniform(math.log(low), math.log(high))))
