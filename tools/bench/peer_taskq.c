// SPDX-License-Identifier: GPL-2.0
/* OpenZFS's taskq, with embedded entries: its fastest call, which does not allocate. */
#include "bench.h"

#include <sys/sysmacros.h>
#include <sys/taskq.h>

/* Entries kept for timers, which cannot be embedded. */
#define SPARE_ENTRIES 64

static taskq_t *taskq __read_mostly;

static int tq_create(void)
{
	taskq = taskq_create("bench", bench.spec.workers ?: 1, defclsyspri, SPARE_ENTRIES, INT_MAX,
			     bench.spec.lazy ? TASKQ_DYNAMIC : 0);
	return taskq ? 0 : -ENOMEM;
}

static void tq_flush(void)
{
	taskq_wait(taskq);
}

static void tq_destroy(void)
{
	taskq_destroy(taskq);
}

static taskq_ent_t *entry_of(struct bench_item *item)
{
	return bench_handle(item);
}

static void entry_run(void *item)
{
	bench_run(item);
}

static void entry_init(struct bench_item *item, unsigned int index)
{
	taskq_init_ent(entry_of(item));
}

static int entry_submit(struct bench_item *item)
{
	taskq_dispatch_ent(taskq, entry_run, item, 0, entry_of(item));
	return 0;
}

static void entry_wait(struct bench_item *item)
{
	taskq_wait_id(taskq, entry_of(item)->tqent_id);
}

static bool entry_cancel(struct bench_item *item)
{
	return !taskq_cancel_id(taskq, entry_of(item)->tqent_id);
}

static const struct bench_calls entry_calls = {
	.size = sizeof(taskq_ent_t),
	.init = entry_init,
	.submit = entry_submit,
	.wait = entry_wait,
	.cancel = entry_cancel,
};

/* The embedded entry only remembers the id of the one that taskq allocates. */
static int delayed_submit(struct bench_item *item)
{
	taskqid_t id = taskq_dispatch_delay(taskq, entry_run, item, TQ_SLEEP,
					    jiffies + usecs_to_jiffies(item->us));

	entry_of(item)->tqent_id = id;
	return id == TASKQID_INVALID;
}

static const struct bench_calls delayed_calls = {
	.size = sizeof(taskq_ent_t),
	.init = entry_init,
	.submit = delayed_submit,
	.cancel = entry_cancel,
};

const struct bench_peer bench_taskq = {
	.name = "taskq",
	.create = tq_create,
	.flush = tq_flush,
	.destroy = tq_destroy,
	.calls = { &entry_calls, &entry_calls, &delayed_calls },
};
