# SPDX-License-Identifier: GPL-2.0
"""What the benchmark measures, on whom, and what ktpool aims at."""

import math
import random
from dataclasses import dataclass

# Keys of struct bench_spec. A later key overrides an earlier one.
Settings = dict[str, int | str]

WORKQUEUES = ("percpu", "unbound")
RIVALS = (*WORKQUEUES, "kthread", "taskq")

# The forms of ktpool. "bare" has no sampling and no alarms; "loop" has no pool.
FORMS: dict[str, Settings] = {
    "fifo": {},
    "local": {"order": "local"},
    "nopoll": {"poll": 0},
    "bare": {"alarms": 0, "sampling": 0},
    "loop": {"load": "plain_loop"},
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
WORKQUEUES_ONLY: Lineup = ("percpu/default", "unbound/n")
# For empty tasks, which one thread runs best.
LIGHT: Lineup = (*WORKQUEUES_ONLY, "kthread/one", "kthread/one-bound", "taskq/one")
# For a target that names the unbound workqueue.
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

    `against` is a peer, "wq" for the faster workqueue, "best" for the fastest
    rival, "row:NAME" for the same peer on another row, or a limit "N bytes".
    """

    ratio: float
    against: str
    peer: str = "fifo"


@dataclass
class Row:
    name: str
    what: str
    settings: Settings
    lineup: Lineup
    targets: tuple[Target, ...] = (Target(1, "wq"),)
    pools: tuple[str, ...] = POOLS
    metric: str = "wall"  # a field of results.Sample
    weight: float = 1  # samples, as a multiple of REPEAT; at least one a boot


def load(name: str, **settings: int | str) -> Settings:
    return {"load": name, **settings}


def tasks(name: str, n: int, **settings: int | str) -> Settings:
    """A load of n distinct tasks."""
    return load(name, count=n, depth=n, **settings)


def own_row(name: str, what: str, settings: Settings, *targets: Target, weight: float = 1) -> Row:
    """A row for something that no rival can do."""
    return Row(name, what, settings, (), targets, ("fifo",), weight=weight)


def short(n: int) -> str:
    return f"{n // 10**6}m" if n >= 10**6 else f"{n // 1000}k" if n >= 1000 else str(n)


def weight_of(depth: int) -> float:
    return 0 if depth >= 10**6 else 0.4 if depth >= 10**5 else 1


def log_growth(small: str, small_n: int, n: int) -> Target:
    return Target(round(math.log(small_n) / math.log(n), 3), f"row:{small}")


def wq(*ratios: float) -> tuple[Target, ...]:
    return tuple(Target(ratio, "wq") for ratio in ratios)


def headline() -> list[Row]:
    best = Target(1, "best")
    return [
        Row("empty", "empty tasks, one submitter", tasks("flood", 30000), LIGHT_UNBOUND,
            (*wq(2, 3.5), best)),
        Row("bounded", "the same, blocking at 1,024 queued; rivals have no bound",
            tasks("flood", 30000, capacity=1024, policy="block"), LIGHT, (*wq(2, 3), best)),
        Row("many", "empty tasks through execute_many, 64 at a time",
            tasks("flood", 30000, batch=64), LIGHT, (Target(2, "best"),)),
        Row("two", "empty tasks, two submitters", tasks("contend", 30000, submitters=2),
            (*LIGHT, "unbound/one", "kthread/n-bound"),
            (*wq(1.2), Target(2.5, "wq", "local"), Target(1.5, "best", "local"))),
        Row("chain", "a task that submits itself again", load("chain", count=15000), LIGHT,
            (*wq(2), best)),
        Row("roundtrip", "execute, then flush_task", load("round_trip", count=400), LIGHT, wq(2)),
        Row("future", "submit, join and put, against queue and flush",
            load("round_trip", count=400, kind="future"), LIGHT, (*wq(3), Target(5, "best"))),
        Row("cpu", "50 us CPU tasks", tasks("flood", 2000, us=50), (*HEAVY, "kthread/n-spread"),
            (*wq(0.95), Target(0.97, "best"), Target(0.97, "best", "local"))),
        Row("sleep", "200 us sleeps on 64 workers",
            tasks("flood", 2560, us=200, work="sleep", workers=64), EXACT, (*wq(0.95), best)),
        Row("latency", "start latency of an idle pool, p50",
            load("latency", count=40, period_us=600), LIGHT_UNBOUND,
            (Target(0.95, "unbound"), Target(0.9, "best", "local")), metric="own"),
        Row("trickle", "CPU time at one task a millisecond", tasks("trickle", 60),
            (*WORKQUEUES_ONLY, "unbound/one", "unbound/default"),
            (Target(1, "unbound"),), metric="own"),
    ]


def overheads(cpus: int) -> list[Row]:
    """What polling costs a neighbour, and what sampling and alarms cost a task."""
    polling = (Target(0.98, "nopoll"), Target(0.98, "nopoll", "local"))
    return [
        *(Row(f"neighbour-{name}", f"time for 1 ms of work by a neighbour on {where}",
              load("bursts", count=480, batch=8, hogs=hogs), WORKQUEUES_ONLY, polling,
              metric="neighbour", weight=0.6)
          for name, where, hogs in (("one", "one CPU", 1), ("all", "each CPU", cpus))),
        Row("observed", "empty tasks, against no sampling and no alarms", tasks("flood", 30000),
            (), (Target(0.953, "bare"),), ("fifo", "bare"), weight=5),
    ]


def sizes() -> list[Row]:
    return [
        Row(f"size-{name}", f"bytes of {what}", settings, (), (Target(1, f"{limit} bytes"),),
            ("fifo",), "own", weight=0)
        for name, what, settings, limit in (
            ("task", "a queued task, with all that is allocated for it",
             tasks("task_size", 200000, workers=1), 64),
            ("future", "a queued future", tasks("task_size", 100000, workers=1, kind="future"),
             256),
            ("pool", "an idle pool, without threads", tasks("pool_size", 500), 16383),
        )
    ]


def calls() -> list[Row]:
    full: Settings = {"workers": 1, "capacity": 64}
    return [
        Row("create", "create a pool, run one task, destroy it",
            load("lifetime", count=8, lazy=1), LIGHT),
        Row("cold", "from no pool to 64 sleeps of 1 ms done",
            tasks("cold", 64, us=1000, work="sleep", workers=64, lazy=1), EXACT, weight=0.6),
        Row("irq", "empty tasks from hard interrupts, 16 in each",
            tasks("interrupt", 8000, batch=16), LIGHT),
        *(Row(f"flush-{n}", f"{n} empty tasks, then flush the pool",
              load("flood", count=count, depth=n), LIGHT) for n, count in ((1, 200), (100, 8000))),
        Row("handoff", "5 us tasks through a hand-off queue, blocking",
            tasks("throttle", 400, us=5, handoff=1, policy="block"), (*HEAVY, LIGHT[0])),
        *(Row(f"overload-{policy}", f"5 us tasks into a queue of 64, {policy}",
              tasks("throttle", 3000, us=5, capacity=64, policy=policy), (*HEAVY, LIGHT[0]))
          for policy in ("block", "caller_runs")),
        *(own_row(f"overload-{policy}", f"a submit to a full pool, {policy}",
                  tasks("reject", 10000, policy=policy, **full))
          for policy in ("abort", "discard", "discard_oldest", "custom")),
        Row("parallel_for", "100 ms of work in 1,000 pieces, against a plain loop",
            tasks("parallel_for", 1000, us=100), (), (Target(1.85, "loop"),),
            ("fifo", "local", "loop")),
        own_row("invoke_all", "a batch of 1,000 empty calls", tasks("invoke_all", 1000)),
    ]


def timers() -> list[Row]:
    def armed(n: int, *targets: Target) -> Row:
        return Row(f"timer-{short(n)}", f"cancel and arm a timer, of {n:,} armed",
                   load("cancel", count=5000, depth=n, kind="timer", us=600 * 10**6),
                   WORKQUEUES_ONLY if n > 1000 else LIGHT, targets, ("fifo",),
                   weight=weight_of(n))

    return [
        armed(10, *wq(1)),
        armed(1000, *wq(0.7)),
        armed(10**6, *wq(1), log_growth("timer-10", 10, 10**6)),
        *(Row(f"late-p{p}", f"lateness of a 500 us timer, p{p}",
              load("latency", count=count, kind="timer", us=500, period_us=4000, percentile=p),
              WORKQUEUES_ONLY, wq(4), ("fifo",), "own", weight=0)
          for p, count in ((50, 40), (99, 101))),
    ]


def depths() -> list[Row]:
    """Rows that vary how much is outstanding."""
    def rows_at(n: int) -> list[Row]:
        size, weight, huge = short(n), weight_of(n), n >= 10**6
        count = max(n, min(100 * n, 10000))
        pools = ("fifo",) if huge else POOLS
        cancel = load("cancel", count=5000, depth=n, workers=1)
        return [
            Row(f"backlog-{size}", f"queue {n:,} behind a busy worker, then run them",
                load("backlog", count=count, depth=n, workers=1), SERIAL, pools=pools,
                weight=weight),
            # taskq searches its queue to cancel, which would take minutes.
            Row(f"cancel-{size}", f"cancel and queue a task, of {n:,} queued", cancel,
                SERIAL[:3] if huge else SERIAL, pools=pools, weight=weight),
            Row(f"futures-{size}", f"submit {n:,} futures, then join and put them",
                load("flood", count=count, depth=n, kind="future"), WORKQUEUES_ONLY, wq(3), pools,
                weight=weight),
            own_row(f"priority-{size}", f"cancel and queue by priority, of {n:,} queued",
                    {**cancel, "order": "priority"},
                    *([log_growth("priority-10", 10, n)] if huge else []), weight=weight),
            # Linear: a stage costs no more than twice what it does in a short chain.
            own_row(f"stages-{size}", f"build and run a chain of {n:,} stages",
                    load("stages", count=count, depth=n),
                    *([Target(0.5, "row:stages-1k")] if huge else []), weight=weight),
        ]

    def drain(order: str, n: int, *targets: Target) -> Row:
        return own_row(f"drain-{order}-{short(n)}", f"queue {n:,} in {order} order, then run them",
                       load("backlog", count=max(n, 10000), depth=n, workers=1, order=order),
                       *targets, weight=weight_of(n))

    return [
        *(row for family in zip(*map(rows_at, (10, 1000, 10**6))) for row in family),
        drain("lifo", 1000),
        drain("priority", 1000),
        drain("priority", 10**5, log_growth("drain-priority-1k", 1000, 10**5)),
        *(Row(f"capacity-{short(n)}", f"empty tasks, blocking at {n:,} queued",
              tasks("throttle", count, capacity=n, policy="block"), LIGHT, weight=0.6)
          for n, count in ((10, 2000), (10**6, 15000))),
    ]


def mixes(cpus: int, seed: int) -> list[Row]:
    """Rows that vary the workers, the work and the machine."""
    draw = random.Random(seed)

    def log_uniform(low: int, high: int) -> int:
        return round(math.exp(draw.uniform(math.log(low), math.log(high))))

    def random_row(i: int) -> Row:
        workers, depth, us = log_uniform(1, 64), log_uniform(10, 3000), log_uniform(1, 20) - 1
        return Row(f"random-{i}", f"{us} us tasks, {depth:,} at a time, on {workers} workers",
                   load("flood", count=min(50 * depth, 30000 // (us + 3)), depth=depth, us=us,
                        workers=workers), EXACT, weight=0.6)

    return [
        *(Row(f"workers-{n}", f"empty tasks on {n} workers", tasks("flood", count, workers=n),
              EXACT, weight=0.6) for n, count in ((1, 10000), (16, 10000), (256, 5000))),
        Row("sleep-256", "2 ms sleeps on 256 workers",
            tasks("flood", 2048, us=2000, work="sleep", workers=256), EXACT[1:], weight=0.4),
        Row("mixed", "empty, 20 us, 500 us and sleeping tasks on 8 workers",
            tasks("flood", 4000, us=20, work="mixed", workers=8), EXACT[1:]),
        Row("loaded-empty", "empty tasks, with a hog on each CPU",
            tasks("flood", 30000, hogs=cpus), LIGHT, weight=0.6),
        Row("loaded-roundtrip", "execute and flush_task, with a hog on each CPU",
            load("round_trip", count=100, hogs=cpus), LIGHT, weight=0.6),
        *map(random_row, (1, 2, 3)),
    ]


def all_rows(cpus: int, seed: int) -> list[Row]:
    return [*headline(), *overheads(cpus), *sizes(), *calls(), *timers(), *depths(),
            *mixes(cpus, seed)]
