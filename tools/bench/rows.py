# SPDX-License-Identifier: GPL-2.0
"""Every row of the benchmark. Those that are defined here guard against slowing down."""

import random
from dataclasses import replace

from everyday import bound_rows, everyday_rows, stores_rows, wakeup_rows
from row import (EXACT, HEAVY, LIGHT, LIGHT_UNBOUND, POOLS, SERIAL, WORKQUEUES, WORKQUEUES_ONLY,
                 Row, Settings, Target, load, log_uniform, tasks)

# The rows on which a FIFO pool must stay this many times faster than the workqueues.
WINS = {"empty": 3, "roundtrip": 4, "chain": 2}


def own_row(name: str, what: str, settings: Settings, weight: float = 1) -> Row:
    """A row for something that no rival can do."""
    return Row(name, what, settings, (), pools=("fifo",), weight=weight)


def short(n: int) -> str:
    return f"{n // 10**6}m" if n >= 10**6 else f"{n // 1000}k" if n >= 1000 else str(n)


def weight_of(depth: int) -> float:
    return 0 if depth >= 10**6 else 0.4 if depth >= 10**5 else 1


def headline() -> list[Row]:
    return [
        Row("empty", "empty tasks, one submitter", tasks("flood", 30000), LIGHT_UNBOUND),
        Row("bounded", "empty tasks, blocking at 1,024 queued; rivals have no bound",
            tasks("flood", 30000, capacity=1024, policy="block"), LIGHT),
        Row("many", "empty tasks through execute_many, 64 at a time",
            tasks("flood", 30000, batch=64), LIGHT),
        Row("two", "empty tasks, two submitters", tasks("contend", 30000, submitters=2),
            (*LIGHT, "unbound/one", "kthread/n-bound")),
        Row("chain", "a task that submits itself again", load("chain", count=15000), LIGHT),
        Row("roundtrip", "execute, then flush_task", load("round_trip", count=400), LIGHT),
        Row("future", "submit, join and put, against queue and flush",
            load("round_trip", count=400, kind="future"), LIGHT),
        Row("cpu", "50 us CPU tasks", tasks("flood", 2000, us=50), (*HEAVY, "kthread/n-spread")),
        Row("sleep", "200 us sleeps on 64 workers",
            tasks("flood", 2560, us=200, work="sleep", workers=64), EXACT),
        Row("latency", "start latency of an idle pool, p50",
            load("latency", count=40, period_us=600), LIGHT_UNBOUND, metric="own"),
        Row("trickle", "CPU time at one task a millisecond", tasks("trickle", 60),
            (*WORKQUEUES_ONLY, "unbound/one", "unbound/default"), metric="own"),
    ]


def wins() -> list[Row]:
    """Three of the headline rows again, with a target and only the peers that it names."""
    return [replace(row, name=f"day-win-{row.name}", pools=("fifo",),
                    lineup=tuple(rival for rival in row.lineup if rival.startswith(WORKQUEUES)),
                    targets=(Target(WINS[row.name], "wq"),))
            for row in headline() if row.name in WINS]


def overheads(cpus: int) -> list[Row]:
    """What polling costs a neighbour, and what sampling and alarms cost a task."""
    return [
        *(Row(f"neighbour-{name}", f"time for 1 ms of work by a neighbour on {where}",
              load("bursts", count=480, batch=8, hogs=hogs), WORKQUEUES_ONLY,
              metric="neighbour", weight=0.6)
          for name, where, hogs in (("one", "one CPU", 1), ("all", "each CPU", cpus))),
        Row("observed", "empty tasks, against no sampling and no alarms", tasks("flood", 30000),
            (), pools=("fifo", "bare"), weight=5),
    ]


def sizes() -> list[Row]:
    return [
        Row(f"size-{name}", f"bytes of {what}", settings, (), pools=("fifo",), metric="own",
            weight=0)
        for name, what, settings in (
            ("task", "a queued task, with all that is allocated for it",
             tasks("task_size", 200000, workers=1)),
            ("future", "a queued future", tasks("task_size", 100000, workers=1, kind="future")),
            ("pool", "an idle pool, without threads", tasks("pool_size", 500)),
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
            tasks("parallel_for", 1000, us=100), (), pools=("fifo", "local", "loop")),
        own_row("invoke_all", "a batch of 1,000 empty calls", tasks("invoke_all", 1000)),
    ]


def timers() -> list[Row]:
    return [
        *(Row(f"timer-{short(n)}", f"cancel and arm a timer, of {n:,} armed",
              load("cancel", count=5000, depth=n, kind="timer", us=600 * 10**6),
              WORKQUEUES_ONLY if n > 1000 else LIGHT, pools=("fifo",), weight=weight_of(n))
          for n in (10, 1000, 10**6)),
        *(Row(f"late-p{p}", f"lateness of a 500 us timer, p{p}",
              load("latency", count=count, kind="timer", us=500, period_us=4000, percentile=p),
              WORKQUEUES_ONLY, pools=("fifo",), metric="own", weight=0)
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
                load("flood", count=count, depth=n, kind="future"), WORKQUEUES_ONLY,
                pools=pools, weight=weight),
            own_row(f"priority-{size}", f"cancel and queue by priority, of {n:,} queued",
                    {**cancel, "order": "priority"}, weight),
            own_row(f"stages-{size}", f"build and run a chain of {n:,} stages",
                    load("stages", count=count, depth=n), weight),
        ]

    def drain(order: str, n: int) -> Row:
        return own_row(f"drain-{order}-{short(n)}", f"queue {n:,} in {order} order, then run them",
                       load("backlog", count=max(n, 10000), depth=n, workers=1, order=order),
                       weight_of(n))

    return [
        *(row for family in zip(*map(rows_at, (10, 1000, 10**6))) for row in family),
        drain("lifo", 1000),
        drain("priority", 1000),
        drain("priority", 10**5),
        *(Row(f"capacity-{short(n)}", f"empty tasks, blocking at {n:,} queued",
              tasks("throttle", count, capacity=n, policy="block"), LIGHT, weight=0.6)
          for n, count in ((10, 2000), (10**6, 15000))),
    ]


def mixes(cpus: int, seed: int) -> list[Row]:
    """Rows that vary the workers, the work and the machine."""
    draw = random.Random(seed)

    def random_row(i: int) -> Row:
        workers, depth = log_uniform(draw, 1, 64), log_uniform(draw, 10, 3000)
        us = log_uniform(draw, 1, 20) - 1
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
    return [*everyday_rows(cpus, seed), *wins(), *bound_rows(), *headline(), *overheads(cpus),
            *sizes(), *calls(), *timers(), *depths(), *mixes(cpus, seed), *wakeup_rows(),
            *stores_rows()]
