// SPDX-License-Identifier: GPL-2.0
/*
 * The everyday loads. A client does what a driver does: it initialises tasks,
 * submits them, and sleeps on a completion of its own, which the last of them
 * signals. So the peer never learns that anybody waits. Each submitter is a
 * client, and has an equal share of the depth tasks.
 */
#include "bench.h"

#include <linux/hrtimer.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/slab.h>

/* One task of a stream in this many is the long one, if it has any. */
#define LONG_EVERY	128
/* How often the long one offers its CPU, as kernel code of that length must. */
#define LONG_STEP_US	100

struct bench_client {
	atomic_t unfinished;
	struct completion done;
	unsigned int submitted;
} ____cacheline_aligned;

static const struct bench_spec *const spec = &bench.spec;
static struct bench_client *clients __read_mostly;
static unsigned int share __read_mostly;
/* For each task of a stream: when it was submitted, and then how long it took to end. */
static u64 *waits __read_mostly;

static void finish_task(struct bench_item *item)
{
	struct bench_client *client = item->client;

	if (atomic_dec_and_test(&client->unfinished))
		complete(&client->done);
}

static void submit_fresh(struct bench_client *client, unsigned int index,
			 void (*work)(struct bench_item *))
{
	struct bench_item *item = bench_item(index);

	item->client = client;
	item->work = work;
	bench.calls->init(item, index);
	if (bench_submit(item))
		finish_task(item);
}

static void begin_round(struct bench_client *client)
{
	init_completion(&client->done);
	atomic_set(&client->unfinished, share);
	client->submitted += share;
}

static void compute_or_sleep(struct bench_item *item)
{
	if (spec->work == BENCH_SLEEP)
		bench_sleep(item->us);
	else
		bench_spin(item->us);
}

static void round_work(struct bench_item *item)
{
	compute_or_sleep(item);
	finish_task(item);
}

static void rounds_client(unsigned int index)
{
	unsigned long end = jiffies + msecs_to_jiffies(spec->ms);
	struct bench_client *client = &clients[index];

	do {
		begin_round(client);
		for (unsigned int i = 0; i < share; i++) {
			submit_fresh(client, index * share + i, round_work);
			bench_spin(spec->beside_us);
		}
		wait_for_completion(&client->done);
		bench_spin(spec->between_us);
	} while (time_before(jiffies, end));
}

static void stream_work(struct bench_item *item)
{
	u64 *wait = &waits[bench_item_index(item)];

	compute_or_sleep(item);
	*wait = ktime_get_ns() - *wait;
	finish_task(item);
}

/* Its own time is not a wait, and counts as none. */
static void long_work(struct bench_item *item)
{
	for (unsigned int us = 0; us < spec->long_us; us += LONG_STEP_US) {
		bench_spin(LONG_STEP_US);
		cond_resched();
	}
	waits[bench_item_index(item)] = 0;
	finish_task(item);
}

/* A client that was held up catches up, so that a slow peer gets no lighter load. */
static void stream_client(unsigned int index)
{
	struct bench_client *client = &clients[index];
	ktime_t next = ktime_get();

	begin_round(client);
	for (unsigned int i = 0; i < share; i++) {
		bool is_long = spec->long_us && i % LONG_EVERY == LONG_EVERY / 4;

		next = ktime_add_us(next, spec->period_us);
		while (ktime_before(ktime_get(), next)) {
			set_current_state(TASK_UNINTERRUPTIBLE);
			schedule_hrtimeout(&next, HRTIMER_MODE_ABS);
		}
		waits[index * share + i] = ktime_get_ns();
		submit_fresh(client, index * share + i, is_long ? long_work : stream_work);
	}
	wait_for_completion(&client->done);
}

static unsigned int count_submitted(void)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < spec->submitters; i++)
		sum += clients[i].submitted;
	return sum;
}

static int run_clients(void (*client)(unsigned int index))
{
	int err;

	share = spec->depth / spec->submitters;
	if (!share) {
		pr_err("%s needs a task for each submitter\n", bench.load->name);
		return -EINVAL;
	}
	clients = kcalloc(spec->submitters, sizeof(*clients), GFP_KERNEL);
	if (!clients)
		return -ENOMEM;
	err = bench_race(client, count_submitted);
	bench.peer->flush();
	kfree(clients);
	return err;
}

/*
 * For ms, each client submits its share and waits for it, over and over. It
 * computes for beside_us after each submit, and for between_us after each wait.
 */
static int rounds(void)
{
	return run_clients(rounds_client);
}

/* Each client submits a task every period. The figure is the time from a submit to the end. */
static int stream(void)
{
	int err;

	waits = kvcalloc(spec->depth, sizeof(*waits), GFP_KERNEL);
	if (!waits)
		return -ENOMEM;
	err = run_clients(stream_client);
	if (!err)
		bench_record_percentile(waits, share * spec->submitters);
	kvfree(waits);
	return err;
}

const struct bench_load bench_client_loads[] = {
	{ "rounds", rounds, .kinds = BIT(BENCH_BOUND) },
	{ "stream", stream },
	{}
};
