// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

#include "sweep.h"

#define MIN_STEP_NS	200
#define MAX_OFFSET_NS	(50 * NSEC_PER_MSEC)
#define WAKE_UP_NS	(400 * NSEC_PER_USEC)

static unsigned int effort = 1;
module_param(effort, uint, 0444);
MODULE_PARM_DESC(effort, "multiplies the rounds of each race and of the model");

static struct {
	unsigned int rounds, wins, losses, streak;
	unsigned long progress;		/* jiffies when the side behind last won */
	bool won_last;
	long offset, step;		/* how much later our side starts, in ns */

	struct actor *rival;
	op_t op;			/* the rival's next step, until it has taken it */
	struct job *job;
	ktime_t when;
	long result;
} sweep;

unsigned int scaled(unsigned int rounds)
{
	return rounds * effort;
}

/* Spins for the last stretch, unless that would keep the other side off the CPU. */
static void wait_until(ktime_t when)
{
	ktime_t wake = near_cpu() == far_cpu() ? when : ktime_sub_ns(when, WAKE_UP_NS);

	while (ktime_before(ktime_get(), wake)) {
		set_current_state(TASK_UNINTERRUPTIBLE);
		schedule_hrtimeout(&wake, HRTIMER_MODE_ABS_HARD);
	}
	while (ktime_before(ktime_get(), when))
		cpu_relax();
}

static op_t rival_step(void)
{
	/* Pairs with each release of sweep.op, which hands the other fields over. */
	return smp_load_acquire(&sweep.op);
}

static long rival_main(struct job *unused)
{
	for (;;) {
		wait_event_idle(fx->gates, rival_step() || READ_ONCE(fx->closing));
		if (!rival_step())
			return 0;
		wait_until(sweep.when);
		sweep.result = sweep.op(sweep.job);
		/* See rival_step(). */
		smp_store_release(&sweep.op, NULL);
	}
}

struct race_result race(struct kunit *test, op_t ours, int our_id, op_t theirs, int their_id)
{
	struct race_result result;
	ktime_t go;

	if (!sweep.rival)
		sweep.rival = spawn(test, rival_main, 0);
	go = ktime_add_ns(ktime_get(), WAKE_UP_NS);
	sweep.when = go + max(-sweep.offset, 0L);
	sweep.job = job(their_id);
	/* See rival_step(). */
	smp_store_release(&sweep.op, theirs);
	wake_up_all(&fx->gates);

	wait_until(go + max(sweep.offset, 0L));
	result.ours = ours(job(our_id));
	AWAIT(test, !rival_step());
	result.theirs = sweep.result;
	return result;
}

void race_clock(ktime_t when)
{
	wait_until(when + sweep.offset);
}

void score(bool we_won)
{
	if (we_won ? sweep.wins < sweep.losses : sweep.losses < sweep.wins)
		sweep.progress = jiffies;
	if (we_won)
		sweep.wins++;
	else
		sweep.losses++;

	sweep.streak = we_won == sweep.won_last ? sweep.streak + 1 : 0;
	sweep.won_last = we_won;
	if (!sweep.streak)
		sweep.step = max_t(long, sweep.step / 2, MIN_STEP_NS);
	else if (sweep.streak > 1)
		sweep.step = min(sweep.step * 2, MAX_OFFSET_NS);
	sweep.offset += we_won ? sweep.step : -sweep.step;
	sweep.offset = clamp(sweep.offset, -MAX_OFFSET_NS, MAX_OFFSET_NS);
}

/* The rival is the only actor of a case that sweeps, and serves all its sweeps. */
void sweep_begin(unsigned int rounds)
{
	sweep = (typeof(sweep)){
		.rival = fx->nr_actors ? sweep.rival : NULL,
		.rounds = scaled(rounds),
		.progress = jiffies,
		.step = 32 * NSEC_PER_USEC,
	};
}

bool sweep_next(struct kunit *test)
{
	bool fair = min(sweep.wins, sweep.losses) >= sweep.rounds / 5;
	bool stuck = time_is_before_jiffies(sweep.progress + msecs_to_jiffies(patience_ms));

	if (test->status == KUNIT_FAILURE)
		return false;
	if (fair ? sweep.wins + sweep.losses < sweep.rounds : !stuck)
		return true;

	kunit_info(test, "won %u, lost %u, last offset %ld ns\n", sweep.wins, sweep.losses,
		   sweep.offset);
	KUNIT_EXPECT_TRUE_MSG(test, fair, "the race was not reached");
	return false;
}
