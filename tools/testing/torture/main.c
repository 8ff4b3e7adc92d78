// SPDX-License-Identifier: GPL-2.0
/* The director, the actors that make the moves, and the module's parameters. */
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/jhash.h>
#include <linux/kthread.h>
#include <linux/percpu.h>
#include <linux/suspend.h>
#include <linux/sysfs.h>

#include "../../../ktpool/compat.h"
#include "torture.h"

#define MOST_ACTORS	9
#define BURST_MS	500	/* the most, on a slow machine */

static unsigned int seed;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Chooses the pools, the bursts and the moves");

static unsigned int flood_ms = 25;
module_param(flood_ms, uint, 0444);
MODULE_PARM_DESC(flood_ms, "How long the dense submits last that open one burst in ten");

static unsigned int rounds;
module_param(rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "Output: bursts that are over and accounted for");

unsigned int failures;
module_param(failures, uint, 0444);
MODULE_PARM_DESC(failures, "Output: 1 once a check has failed");

unsigned int epoch;
module_param(epoch, uint, 0644);
MODULE_PARM_DESC(epoch, "Odd while CPUs or their masks may be changing");

atomic_long_t path_counts[NR_PATHS];

static int paths_get(char *buffer, const struct kernel_param *param)
{
	static const char * const names[] = {
#define PATH(name) #name
#include "paths.h"
	};
	int path, length = 0;

	for (path = 0; path < NR_PATHS; path++)
		length += sysfs_emit_at(buffer, length, "%s %lu\n", names[path],
					atomic_long_read(&path_counts[path]));
	return length;
}

static const struct kernel_param_ops paths_ops = { .get = paths_get };
module_param_cb(paths, &paths_ops, NULL, 0444);
MODULE_PARM_DESC(paths, "Output: how often each path was reached");

/* A number below @sides, in any context. */
u32 roll(u32 sides)
{
	static DEFINE_PER_CPU(u32, rolls);

	return reciprocal_scale(jhash_2words(this_cpu_inc_return(rolls), raw_smp_processor_id(),
					     seed), sides);
}

/* The director's own dice, which depend on the seed alone. */
u32 plan(u32 sides)
{
	static u32 rolls;

	return reciprocal_scale(jhash_1word(rolls++, seed), sides);
}

/* This burst is for the fast path: it starts with dense submits, and nothing lingers. */
static bool flood;

/* Sweeps the offset between racing sides, from nothing to a sleep. */
void linger(void)
{
	if (READ_ONCE(flood))
		return;
	if (one_in(32))
		fsleep(20 + roll(500));
	else if (one_in(4))
		udelay(roll(1 << roll(7)));
}

enum context { HARDIRQ, SOFTIRQ, THREAD };

/* By the most restricted context that may make them. */
static const struct move {
	void (*make)(void);
	enum context context;
	unsigned int weight;
} moves[] = {
	{ move_execute,			HARDIRQ, 60 },
	{ move_schedule,		HARDIRQ, 10 },
	{ move_series,			HARDIRQ, 2 },
	{ move_cancel,			HARDIRQ, 15 },
	{ move_shared_on,		HARDIRQ, 15 },
	{ move_static,			HARDIRQ, 3 },
	{ move_complete,		HARDIRQ, 10 },
	{ move_loose,			SOFTIRQ, 30 },
	{ move_loose_on,		SOFTIRQ, 15 },
	{ move_execute_many,		SOFTIRQ, 10 },
	{ move_forget,			SOFTIRQ, 4 },
	{ move_execute_sleeping,	THREAD, 30 },
	{ move_disable,			THREAD, 4 },
	{ move_cancel_and_free,		THREAD, 4 },
	{ move_unbind,			THREAD, 1 },
	{ move_flush_task,		THREAD, 3 },
	{ move_flush_pool,		THREAD, 1 },
	{ move_future,			THREAD, 4 },
	{ move_nested,			THREAD, 1 },
	{ move_stages,			THREAD, 2 },
	{ move_invoke,			THREAD, 1 },
	{ move_nested_invoke,		THREAD, 2 },
	{ move_parallel_for,		THREAD, 1 },
	{ move_tune,			THREAD, 1 },
};

static void make_move(enum context context)
{
	const struct move *move;
	int total = 0, pick;

	for (move = moves; move < moves + ARRAY_SIZE(moves) && move->context <= context; move++)
		total += move->weight;
	pick = roll(total);
	for (move = moves; pick >= move->weight; move++)
		pick -= move->weight;
	move->make();
}

/* Interrupts whatever runs, a limited number of times so that a drain can end. */
struct heckler {
	struct hrtimer timer;
	enum context context;
	unsigned int moves_left;
};

struct actor {
	struct task_struct *thread;
	struct completion go;
	struct completion done;
	struct heckler hecklers[THREAD];
	unsigned int nr_moves;
};

static struct actor actors[MOST_ACTORS];
static unsigned int nr_actors;
static struct task_struct *director;

static const enum hrtimer_mode heckler_modes[] = {
	[HARDIRQ] = HRTIMER_MODE_REL_HARD,
	[SOFTIRQ] = HRTIMER_MODE_REL_SOFT,
};

static ktime_t heckler_gap(void)
{
	return (20 + roll(1000)) * NSEC_PER_USEC;
}

static enum hrtimer_restart heckle(struct hrtimer *timer)
{
	struct heckler *heckler = container_of(timer, struct heckler, timer);

	make_move(heckler->context);
	if (!--heckler->moves_left)
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, heckler_gap());
	return HRTIMER_RESTART;
}

static void act_one_burst(struct actor *actor)
{
	unsigned long end = jiffies + msecs_to_jiffies(flood_ms);
	unsigned int i;

	for (i = 0; i < THREAD; i++) {
		actor->hecklers[i].moves_left = DIV_ROUND_UP(actor->nr_moves, 4);
		hrtimer_start(&actor->hecklers[i].timer, heckler_gap(), heckler_modes[i]);
	}
	while (flood && time_before(jiffies, end)) {
		if (one_in(4))
			make_move(SOFTIRQ);
		else
			move_loose();
		cond_resched();
	}
	end = jiffies + msecs_to_jiffies(BURST_MS);
	for (i = 0; i < actor->nr_moves && time_before(jiffies, end); i++) {
		make_move(THREAD);
		linger();
		cond_resched();
	}
	for (i = 0; i < THREAD; i++)
		hrtimer_cancel(&actor->hecklers[i].timer);
}

static int act(void *data)
{
	struct actor *actor = data;

	/* Only kthread_stop() interrupts this wait. */
	while (!wait_for_completion_interruptible(&actor->go)) {
		act_one_burst(actor);
		complete(&actor->done);
	}
	return 0;
}

/* Most bursts are a few moves long: only the last ones can lose a wake-up for good. */
static void burst(bool last)
{
	unsigned int i, cast = 1 + plan(nr_actors);
	unsigned int most_moves = last ? 64 : 1 << plan(9);

	WRITE_ONCE(last_burst, last);
	WRITE_ONCE(flood, !plan(10));
	for (i = 0; i < cast; i++) {
		actors[i].nr_moves = 1 + plan(most_moves);
		complete(&actors[i].go);
	}
	if (last)
		pools_shut_down();
	for (i = 0; i < cast; i++)
		wait_for_completion(&actors[i].done);
}

static int direct(void *unused)
{
	unsigned int bursts;

	while (!kthread_should_stop()) {
		pools_create();
		for (bursts = plan(16); bursts; bursts--) {
			burst(false);
			pools_go_quiet();
			WRITE_ONCE(flood, false);
			if (!plan(3))
				pools_gather_gangs();
			WRITE_ONCE(rounds, rounds + 1);
			/* The next burst meets workers that poll, sleep or retire. */
			fsleep(plan(1 << plan(14)));
		}
		burst(true);
		pools_destroy();
	}
	return 0;
}

/* How many threads need the system awake, or -1 during a suspend. */
static atomic_t awake;

void stay_awake(void)
{
	poll_until(atomic_inc_unless_negative(&awake));
}

void allow_suspend(void)
{
	atomic_dec(&awake);
}

static int pm_event(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE)
		poll_until(atomic_dec_unless_positive(&awake));
	else if (event == PM_POST_SUSPEND)
		atomic_set(&awake, 0);
	return NOTIFY_OK;
}

static struct notifier_block pm_block = { .notifier_call = pm_event };

static int actor_start(struct actor *actor)
{
	enum context context;

	init_completion(&actor->go);
	init_completion(&actor->done);
	for (context = HARDIRQ; context < THREAD; context++) {
		actor->hecklers[context].context = context;
		hrtimer_setup(&actor->hecklers[context].timer, heckle, CLOCK_MONOTONIC,
			      heckler_modes[context]);
	}
	actor->thread = kthread_run(act, actor, "torturer");
	if (IS_ERR(actor->thread))
		return PTR_ERR(actor->thread);
	get_task_struct(actor->thread);
	return 0;
}

static void stop_actors(void)
{
	while (nr_actors--) {
		kthread_stop(actors[nr_actors].thread);
		put_task_struct(actors[nr_actors].thread);
	}
	unregister_pm_notifier(&pm_block);
}

static int __init torture_init(void)
{
	unsigned int wanted = clamp_val(num_present_cpus() + 1, 3, MOST_ACTORS);
	int err = register_pm_notifier(&pm_block);

	if (err)
		return err;
	for (; nr_actors < wanted; nr_actors++) {
		err = actor_start(&actors[nr_actors]);
		if (err)
			goto stop;
	}
	director = kthread_run(direct, NULL, "torturer");
	err = PTR_ERR_OR_ZERO(director);
	if (!err)
		return 0;
stop:
	stop_actors();
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
	kthread_stop(director);
	stop_actors();
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for ktpool");
MODULE_LICENSE("GPL");
