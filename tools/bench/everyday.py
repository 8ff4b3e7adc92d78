# SPDX-License-Identifier: GPL-2.0
"""The loads that drivers have, on the presets and the workqueues, all with default settings."""

import random
from dataclasses import replace

from row import DEFAULT_WORKQUEUES, PRESETS, Limit, Row, Settings, Target, load, log_uniform, tasks

# What each preset aims at, as a multiple of the faster workqueue's speed.
ON_EVERY_LOAD = {"system": 0.95, "elastic": 0.95, "cached": 0.85, "fixed": 0.85}
ON_A_FLOOD = ON_EVERY_LOAD | {"system": 2, "elastic": 2}
MEANS = {"system": 1.15, "elastic": 1.15, "cached": 1, "fixed": 1}

SAMPLE_MS = 28
# Beside hogs, a sample must span many of the scheduler's slices.
HOGGED_SAMPLE_MS = 60
# Stores are counted in a guest of their own, which has a CPU for each client.
STORES_CPUS = 8


def day_row(name: str, what: str, settings: Settings, metric: str = "wall",
            aims: dict[str, float] = ON_EVERY_LOAD) -> Row:
    if settings["submitters"] != 1:
        what += ", from each CPU"
    if "hogs" in settings:
        what += ", beside hogs"
    targets = tuple(Target(ratio, "wq", preset) for preset, ratio in aims.items())
    return Row(f"day-{name}", what, settings, DEFAULT_WORKQUEUES, targets, PRESETS, metric,
               in_mean=True)


def rounds(name: str, burst: int, us: int, clients: int = 1, hogs: int = 0, beside: int = 0,
           between: int = 0, work: str = "spin", aims: dict[str, float] = ON_EVERY_LOAD) -> Row:
    kind = f"{us:,} us {'sleeps' if work == 'sleep' else 'tasks'}" if us else "empty tasks"
    what = f"{kind}, {burst:,} at a time"
    what += f", {beside:,} us of work beside each" if beside else ""
    what += f", {between:,} us of work between" if between else ""
    settings = load("rounds", depth=burst * clients, submitters=clients, us=us, work=work,
                    beside_us=beside, between_us=between, ms=SAMPLE_MS)
    if hogs:
        settings |= {"hogs": hogs, "ms": HOGGED_SAMPLE_MS}
    return day_row(name, what, settings, aims=aims)


def paced(name: str, us: int, period: int, clients: int = 1) -> Row:
    count = clients * SAMPLE_MS * 1000 // period
    return day_row(name, f"time to the end of a {us} us task, one every {period} us",
                   tasks("stream", count, us=us, period_us=period, submitters=clients), "own")


def drawn(cpus: int, seed: int) -> list[Row]:
    draw = random.Random(f"everyday {seed}")

    def row(i: int) -> Row:
        us, work = log_uniform(draw, 1, 1000), draw.choice(("spin", "spin", "spin", "sleep"))
        return rounds(f"random-{i}", log_uniform(draw, 1, 64), us, work=work,
                      clients=draw.choice((1, cpus)), hogs=draw.choice((0, 0, 0, cpus)),
                      beside=draw.choice((0, 0, log_uniform(draw, 1, 2 * us))),
                      between=draw.choice((0, log_uniform(draw, 1, 1000))))

    return [row(i) for i in range(1, 5)]


def everyday_rows(cpus: int, seed: int) -> list[Row]:
    return [
        *(rounds(f"one-{us}", 1, us) for us in (1, 20, 200, 1000)),
        *(rounds(f"one-{us}-each", 1, us, cpus) for us in (1, 200)),
        rounds("one-20-hogs", 1, 20, hogs=cpus),
        rounds("one-20-each-hogs", 1, 20, cpus, hogs=cpus),
        *(rounds(f"between-{us}", 1, us, between=us) for us in (20, 200)),
        *(rounds(f"beside-{us}", 1, us, beside=us) for us in (20, 200, 1000)),
        rounds("beside-200-each", 1, 200, cpus, beside=200),
        *(rounds(f"burst-{n}x{us}", n, us) for us in (1, 30) for n in (4, 16, 64)),
        rounds("burst-16x1-each", 16, 1, cpus),
        rounds("burst-16x30-each", 16, 30, cpus),
        rounds("burst-16x30-hogs", 16, 30, hogs=cpus),
        paced("paced", 20, 250),
        paced("paced-each", 20, 250, cpus),
        rounds("sleep-16", 16, 200, work="sleep"),
        rounds("sleep-4-each", 4, 200, cpus, work="sleep"),
        rounds("backlog", 128, 200),
        rounds("backlog-hogs", 128, 200, hogs=cpus),
        rounds("flood", 4096, 0),
        rounds("flood-each", 4096, 0, cpus, aims=ON_A_FLOOD),
        *drawn(cpus, seed),
        Row("day-p99", "p99 wait for 20 us tasks, which a 10 ms task now and then interrupts",
            tasks("stream", 384, us=20, period_us=250, long_us=10000, percentile=99),
            DEFAULT_WORKQUEUES[:1], tuple(Target(1, "percpu", preset) for preset in PRESETS),
            PRESETS, "own", weight=0.6),
    ]


def bound_rows() -> list[Row]:
    """ktpool_queue_on() against queue_work_on(). Only the per-CPU workqueue keeps to that CPU."""
    def row(where: str, cpu: int, shape: str, burst: int, us: int, aim: float) -> Row:
        free, pools = rounds(shape, burst, us), ("system", "elastic")
        return Row(f"on-{where}-{shape}", f"{free.what}, bound to {where} CPU",
                   free.settings | {"kind": "bound", "cpu": cpu}, DEFAULT_WORKQUEUES[:1],
                   tuple(Target(aim, "percpu", pool) for pool in pools), pools)

    return [row(where, cpu, *shape) for cpu, where in enumerate(("this", "another"))
            for shape in (("one-1", 1, 1, 0.95), ("one-20", 1, 20, 0.95),
                          ("burst-16", 16, 0, 1.5), ("burst-64", 64, 0, 1.5))]


def wakeup_rows() -> list[Row]:
    def row(name: str, what: str, target: Target, *forms: str, **timer: int) -> Row:
        return Row(f"wakeups-{name}", f"wake-ups in 3 s, with 100 {what}",
                   load("pollers", kind="timer", depth=100, us=10**6, ms=3000, **timer),
                   DEFAULT_WORKQUEUES, (target,), ("elastic", *forms), "own", weight=0.2,
                   is_count=True)

    return [
        row("slack", "pollers of 1 s and 10% slack", Target(1, "wq", "elastic"), slack_us=10**5),
        row("deferrable", "deferrable pollers", Target(1, "idle", "elastic"), "idle", deferrable=1),
    ]


def stores_rows() -> list[Row]:
    every = Row("stores", f"foreign stores a task, with bursts of 16 on each of {STORES_CPUS} CPUs",
                load("rounds", depth=16 * STORES_CPUS, submitters=STORES_CPUS, ms=2000, marks=1),
                DEFAULT_WORKQUEUES, (Limit(1, "elastic"),), ("elastic",), "foreign", weight=0.2,
                is_count=True)
    return [every, replace(every, name="stores-line", what="of those, to the hottest line",
                           targets=(Limit(0.1, "elastic"),), metric="hottest",
                           samples_of=every.name)]
