// SPDX-License-Identifier: GPL-2.0
/* Runs the steps, and has what they share. */
#include "duties.h"

struct ktpool *held;
atomic_t runs, drops, at_gate;

static DECLARE_COMPLETION(gate);
static int failed;

static char figures[128];
module_param_string(figures, figures, sizeof(figures), 0444);
MODULE_PARM_DESC(figures, "Output: what the latest step measured");

void report(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(figures, sizeof(figures), format, args);
	va_end(args);
}

bool verified(bool ok, const char *condition, const char *function)
{
	if (!ok && !READ_ONCE(failed)) {
		WRITE_ONCE(failed, 1);
		report("%s: not true: %s", function, condition);
	}
	return ok;
}

bool hold(struct ktpool_config config)
{
	step_release(0);
	atomic_set(&runs, 0);
	atomic_set(&drops, 0);
	atomic_set(&at_gate, 0);
	reinit_completion(&gate);
	held = ktpool_create(&config, "duty");
	return verify(!IS_ERR(held));
}

void step_release(unsigned int unused)
{
	step_open_gate(0);
	ktpool_destroy(held);
	held = NULL;
}

struct ktpool_stats held_stats(void)
{
	struct ktpool_stats stats;

	ktpool_get_stats(held, &stats);
	return stats;
}

void count_run(struct ktpool_task *task)
{
	atomic_inc(&runs);
}

void count_drop(struct ktpool_task *task, int reason)
{
	atomic_inc(&drops);
}

long pass_on(long value, void *unused)
{
	return value;
}

void wait_at_gate(struct ktpool_task *task)
{
	atomic_inc(&at_gate);
	wait_for_completion_state(&gate, TASK_IDLE);
}

/* One at a time, since complete_all() keeps interrupts off while it wakes everyone. */
void step_open_gate(unsigned int unused)
{
	for (int n = atomic_read(&at_gate); n > 0; n--)
		complete(&gate);
	complete_all(&gate);
}

void occupy_workers(unsigned int n)
{
	static struct ktpool_task tasks[KTPOOL_MAX_WORKERS];
	unsigned int i, arrived;

	for (i = 0; i < n; i++) {
		ktpool_task_init(&tasks[i], wait_at_gate, NULL);
		verify(!ktpool_execute(held, &tasks[i], GFP_KERNEL));
	}
	do
		arrived = atomic_read(&at_gate);
	while (arrived < n && eventually(atomic_read(&at_gate) > arrived));
}

static int step_set(const char *text, const struct kernel_param *param)
{
	void (*step)(unsigned int arg) = param->arg;
	unsigned int arg;
	int err = kstrtouint(text, 10, &arg);

	if (err)
		return err;
	step(arg);
	return xchg(&failed, 0) ? -EIO : 0;
}

const struct kernel_param_ops step_ops = { .set = step_set };

static void __exit duties_exit(void)
{
	step_release(0);
}
module_exit(duties_exit);

MODULE_DESCRIPTION("Client for ktpool's guest tests");
MODULE_LICENSE("GPL");
