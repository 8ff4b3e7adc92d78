# SPDX-License-Identifier: GPL-2.0
"""What the kernel calls things, and what ktpool does."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    TASK = auto()
    TIMER = auto()
    POOL = auto()
    FUNCTION = auto()
    UNTYPED = auto()    # a macro's parameter, or a void pointer


TYPES = {
    "work_struct": (Kind.TASK, "ktpool_task"),
    "kthread_work": (Kind.TASK, "ktpool_task"),
    "delayed_work": (Kind.TIMER, "ktpool_timer"),
    "kthread_delayed_work": (Kind.TIMER, "ktpool_timer"),
    "workqueue_struct": (Kind.POOL, "ktpool"),
    "kthread_worker": (Kind.POOL, "ktpool"),
}
FUNCTION_TYPES = {"work_func_t": "ktpool_func_t", "kthread_work_func_t": "ktpool_func_t"}


class Shared(NamedTuple):
    pool: str
    per_cpu: bool


SHARED = {
    "system_wq": Shared("ktpool_system", True),
    "system_percpu_wq": Shared("ktpool_system", True),
    "system_long_wq": Shared("ktpool_system", True),
    "system_unbound_wq": Shared("ktpool_system", False),
    "system_dfl_wq": Shared("ktpool_system", False),
    "system_dfl_long_wq": Shared("ktpool_system", False),
    "system_power_efficient_wq": Shared("ktpool_system", False),
    "system_highpri_wq": Shared("ktpool_system_highpri", True),
    "system_freezable_wq": Shared("ktpool_system_freezable", True),
    "system_freezable_power_efficient_wq": Shared("ktpool_system_freezable", False),
}
BH_QUEUES = ("system_bh_wq", "system_bh_highpri_wq")

# An empty name is a flag that ktpool has no need of.
FLAGS = {
    "WQ_MEM_RECLAIM": "KTPOOL_MEM_RECLAIM",
    "WQ_FREEZABLE": "KTPOOL_FREEZABLE",
    "KTW_FREEZABLE": "KTPOOL_FREEZABLE",
    "WQ_HIGHPRI": "KTPOOL_ALLOC_HIGHPRI",
    **dict.fromkeys(("WQ_UNBOUND", "WQ_PERCPU", "WQ_POWER_EFFICIENT", "WQ_CPU_INTENSIVE",
                     "WQ_SYSFS", "__WQ_LEGACY", "__WQ_ORDERED", "0"), ""),
}
UNBINDS = {"WQ_UNBOUND", "WQ_POWER_EFFICIENT"}


class Creator(NamedTuple):
    takes: str                  # its arguments, before those of the format
    implied: tuple[str, ...]
    twin: str = ""              # if it is not one of the two that return NULL


CREATORS = {
    "alloc_workqueue": Creator("format flags limit", ()),
    "alloc_ordered_workqueue": Creator("format flags", ("WQ_UNBOUND",)),
    "create_workqueue": Creator("name", ("WQ_MEM_RECLAIM",)),
    "create_freezable_workqueue": Creator("name", ("WQ_UNBOUND", "WQ_FREEZABLE", "WQ_MEM_RECLAIM")),
    "create_singlethread_workqueue": Creator("name", ("WQ_UNBOUND", "WQ_MEM_RECLAIM")),
    "kthread_create_worker": Creator("flags format", ("WQ_UNBOUND",), "ktpool_create_ordered"),
    "kthread_run_worker": Creator("flags format", ("WQ_UNBOUND",), "ktpool_create_ordered"),
}


class Does(Enum):
    DEFINE = auto()
    INIT = auto()
    SUBMIT = auto()
    MOVE = auto()       # a submit that also moves a pending timer
    WATCH = auto()      # cancels, waits for or tests one item
    FLUSH = auto()      # waits for a whole queue
    NOTHING = auto()


class Call(NamedTuple):
    """How a call converts. In "gives", "item.task" is the task of the timer "item"."""

    does: Does
    takes: str
    twin: str
    gives: str
    true_if: str | None = ""    # what the twin's result is compared with; None if it has none


def calls(names: str, *call: object) -> dict[str, Call]:
    return dict.fromkeys(names.split(), Call._make((*call, "")[:5]))


ARMED, MOVED = "0", "KTPOOL_ALREADY_PENDING"
CALLS = {
    **calls("DECLARE_WORK DEFINE_KTHREAD_WORK",
            Does.DEFINE, "item run", "DEFINE_KTPOOL_TASK", "item run NULL"),
    **calls("DECLARE_DELAYED_WORK DEFINE_KTHREAD_DELAYED_WORK",
            Does.DEFINE, "item run", "DEFINE_KTPOOL_COARSE_TIMER", "item run NULL"),
    **calls("DECLARE_DEFERRABLE_WORK",
            Does.DEFINE, "item run", "DEFINE_KTPOOL_DEFERRABLE_TIMER", "item run NULL"),
    **calls("INIT_WORK INIT_WORK_ONSTACK kthread_init_work",
            Does.INIT, "item run", "ktpool_task_init", "item run NULL"),
    **calls("INIT_DELAYED_WORK INIT_DELAYED_WORK_ONSTACK kthread_init_delayed_work",
            Does.INIT, "item run", "ktpool_timer_init_coarse", "item run NULL"),
    **calls("INIT_DEFERRABLE_WORK INIT_DEFERRABLE_WORK_ONSTACK",
            Does.INIT, "item run", "ktpool_timer_init_deferrable", "item run NULL"),
    **calls("devm_work_autocancel",
            Does.INIT, "dev item run", "devm_ktpool_task_init", "dev item run NULL"),
    **calls("devm_delayed_work_autocancel",
            Does.INIT, "dev item run", "devm_ktpool_timer_init_coarse", "dev item run NULL"),
    **calls("destroy_work_on_stack destroy_delayed_work_on_stack", Does.NOTHING, "item", "", ""),

    **calls("schedule_work", Does.SUBMIT, "item", "ktpool_queue", "ktpool_system item"),
    **calls("queue_work kthread_queue_work", Does.SUBMIT, "pool item", "ktpool_queue", "pool item"),
    **calls("schedule_work_on", Does.SUBMIT, "cpu item", "", ""),
    **calls("queue_work_on", Does.SUBMIT, "cpu pool item", "ktpool_queue_on", "pool cpu item"),
    **calls("schedule_delayed_work",
            Does.SUBMIT, "item delay", "ktpool_schedule", "ktpool_system item delay", ARMED),
    **calls("queue_delayed_work kthread_queue_delayed_work",
            Does.SUBMIT, "pool item delay", "ktpool_schedule", "pool item delay", ARMED),
    **calls("schedule_delayed_work_on", Does.SUBMIT, "cpu item delay", "", ""),
    **calls("queue_delayed_work_on",
            Does.SUBMIT, "cpu pool item delay", "ktpool_schedule_on", "pool cpu item delay", ARMED),
    **calls("mod_delayed_work kthread_mod_delayed_work",
            Does.MOVE, "pool item delay", "ktpool_reschedule", "pool item delay", MOVED),
    **calls("mod_delayed_work_on",
            Does.MOVE, "cpu pool item delay", "ktpool_reschedule_on", "pool cpu item delay", MOVED),

    **calls("work_pending", Does.WATCH, "item", "ktpool_task_pending", "item"),
    **calls("delayed_work_pending", Does.WATCH, "item", "ktpool_task_pending", "item.task"),
    **calls("cancel_work", Does.WATCH, "item", "ktpool_cancel", "NULL item"),
    **calls("cancel_delayed_work", Does.WATCH, "item", "ktpool_cancel", "NULL item.task"),
    **calls("cancel_work_sync kthread_cancel_work_sync",
            Does.WATCH, "item", "ktpool_cancel_sync", "NULL item"),
    **calls("cancel_delayed_work_sync kthread_cancel_delayed_work_sync",
            Does.WATCH, "item", "ktpool_cancel_sync", "NULL item.task"),
    **calls("disable_work_sync", Does.WATCH, "item", "ktpool_disable_sync", "NULL item"),
    **calls("disable_delayed_work_sync", Does.WATCH, "item", "ktpool_disable_sync", "NULL item.task"),
    **calls("enable_work", Does.WATCH, "item", "ktpool_enable", "NULL item", None),
    **calls("enable_delayed_work", Does.WATCH, "item", "ktpool_enable", "NULL item.task", None),
    **calls("flush_work kthread_flush_work",
            Does.WATCH, "item", "ktpool_flush_task", "NULL item", None),
    **calls("flush_delayed_work", Does.WATCH, "item", "ktpool_flush_timer", "NULL item", None),

    **calls("flush_workqueue __flush_workqueue kthread_flush_worker",
            Does.FLUSH, "pool", "ktpool_flush", "pool"),
    **calls("drain_workqueue", Does.FLUSH, "pool", "ktpool_drain", "pool"),
    **calls("destroy_workqueue kthread_destroy_worker",
            Does.FLUSH, "pool", "ktpool_drain_and_destroy", "pool"),
}

PRIORITIES = {"sched_set_fifo": "MAX_RT_PRIO / 2", "sched_set_fifo_low": "1"}

NO_TWIN = set("""
    rcu_work INIT_RCU_WORK INIT_RCU_WORK_ONSTACK queue_rcu_work flush_rcu_work to_rcu_work
    execute_work execute_in_process_context queue_work_node work_busy workqueue_congested
    disable_work disable_delayed_work enable_and_queue_work workqueue_set_max_active
    workqueue_set_min_active alloc_workqueue_attrs apply_workqueue_attrs work_on_cpu
    work_on_cpu_safe schedule_on_each_cpu flush_scheduled_work current_work
    current_is_workqueue_rescuer __INIT_WORK __INIT_DELAYED_WORK __WORK_INITIALIZER
    __DELAYED_WORK_INITIALIZER KTHREAD_WORK_INIT KTHREAD_DELAYED_WORK_INIT kthread_init_worker
    kthread_worker_fn kthread_create_worker_on_cpu kthread_run_worker_on_cpu
    alloc_workqueue_lockdep_map alloc_ordered_workqueue_lockdep_map
""".split())

# Calls whose result stands for their first argument.
TRANSPARENT = ("READ_ONCE", "per_cpu", "per_cpu_ptr", "this_cpu_ptr", "raw_cpu_ptr", "xchg",
               "smp_load_acquire", "no_free_ptr")
STORES = ("WRITE_ONCE", "xchg", "smp_store_release")
EXPORTS = re.compile(r"EXPORT_SYMBOL(_NS)?(_GPL)?")
ALLOCATORS = re.compile(r"(devm_)?(kv?|v)[mzc]alloc(_array)?(_node)?|alloc_percpu")
# Calls that neither keep a pointer nor look behind it.
HARMLESS = re.compile(r"""if|while|sizeof|typeof|(un)?likely|IS_ERR(_OR_NULL)?|PTR_ERR(_OR_ZERO)?
    |ERR_CAST|ARRAY_SIZE|(devm_)?(kv?|v)free|free_percpu|(WARN|BUG)(_ON)?(_ONCE)?|printk
    |(pr|dev|netdev)_(err|warn|info|dbg|debug)""", re.VERBOSE)
# What makes sense only to code that knows its CPU.
CPU_BOUND = re.compile(r"""(raw_)?smp_processor_id|get_cpu(_ptr|_var)?|__this_cpu_\w+
    |(this|raw)_cpu_(ptr|read|write|xchg|cmpxchg)|(rd|wr)msr[lq]?(_safe)?""", re.VERBOSE)
ASKS_FOR_WORKER = ("current_work", "current_is_workqueue_rescuer", "PF_WQ_WORKER")
