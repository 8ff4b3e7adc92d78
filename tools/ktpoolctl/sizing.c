// SPDX-License-Identifier: GPL-2.0
/*
 * How many workers a watched pool can use. There are two bounds: the workers that
 * its tasks would keep busy, and the workers that would fill its CPUs.
 *
 * Time spent waiting for a CPU is in neither ratio, since more workers only add to it.
 */
#include <math.h>
#include <sys/param.h>

#include "ktpoolctl.h"

/* Arrivals are uneven, and a backlog only clears with workers to spare. */
constexpr double DEMAND_MARGIN = 1.25;
/*
 * Sleeps overlap by chance, and a worker may wake on a busy CPU beside an idle one. This is the
 * most that stays within twice the workers that sleeps in step need for 90% of the throughput.
 */
constexpr double SLEEP_MARGIN = 1.8;
/* A smaller part of a worker is noise, and is not rounded up. */
constexpr double NOISE = 0.15;
/* A gain in throughput that is not worth a change. */
constexpr double SMALL_GAIN = 0.08;
/* Even a full machine shows this much of a CPU as idle. */
constexpr double LEAST_IDLE = 0.05;
/* What tasks sleep on has limits that cannot be seen from here, so one step is bounded. */
constexpr int STEP_SIZE = 256;
constexpr int STEP_FACTOR = 4;
/* A queue drifts if it changes by this many tasks, and by this share of those done. */
constexpr int TREND_TASKS = 3;
constexpr double TREND_SHARE = 0.03;
/* With fewer arrivals for each task done, the backlog is a batch that is being worked off. */
constexpr double BATCH_ARRIVALS = 0.25;
/* With less of its workers' time asked for, a pool is sure to catch up. */
constexpr double CATCHING_UP = 0.9;

static double rate(const struct load *load, const char *member)
{
	return amount_at(load->recent, member);
}

/* A kernel may not count one of the two waits, or either: they are the rest of the busy time. */
void load_measure(struct load *load, const json_t *pool, int stuck)
{
	json_t *recent = lookup(pool, "recent");
	double rest;

	*load = (struct load){
		.pool = pool,
		.recent = recent,
		.size = number_at(pool, "pool_size"),
		.stuck = stuck,
		.busy = amount_at(recent, "busy"),
		.computing = amount_at(recent, "computing"),
		.runnable = amount_at(recent, "runnable"),
		.blocked = amount_at(recent, "blocked"),
		.allowed = amount_at(recent, "cpus.allowed"),
		.idle = amount_at(recent, "cpus.idle"),
	};
	load->measured = load->computing + load->blocked > 0 && load->allowed;
	rest = MAX(load->busy - load->computing - load->runnable - load->blocked, 0);
	if (!lookup(recent, "blocked"))
		load->blocked = rest;
	else if (!lookup(recent, "runnable"))
		load->runnable = rest;
	load->blocked = MAX(load->blocked - stuck, 0);
}

static int whole(double workers)
{
	return MAX(MIN(ceil(workers - NOISE), MAX_WORKERS), 1);
}

/* The workers that are asleep for each one that computes. */
static double sleepers(const struct load *load)
{
	return load->blocked / MAX(load->computing, 1.0 / MAX_WORKERS);
}

static int size_to_fill(const struct load *load, double cpus)
{
	return whole(cpus * (1 + SLEEP_MARGIN * sleepers(load)) + load->stuck);
}

/* Whether its workers spend a good part of their time waiting for a CPU. */
bool load_is_starved(const struct load *load)
{
	return load->measured && load->runnable >= MAX(load->busy / 4, 0.25);
}

/* The scheduler runs sleepers at once even on a full machine, up to about a fair share. */
static double cpus_within_reach(const struct load *load)
{
	double cpus = load->computing + load->idle;

	if (load->blocked > load->computing && !load_is_starved(load))
		return MAX(cpus, load->allowed / 2);
	return cpus;
}

/* Whether @cpus more of them would be worth having. */
bool load_would_gain(const struct load *load, double cpus)
{
	double used = load->measured ? load->computing : MIN(load->busy, load->allowed);

	return cpus > MAX(SMALL_GAIN * used, LEAST_IDLE);
}

/* Whether more workers would find no CPU time. */
bool load_fills_cpus(const struct load *load)
{
	if (!load->measured)
		return load->allowed && !load_would_gain(load, load->idle);
	return !load_would_gain(load, cpus_within_reach(load) - load->computing);
}

/* Little's law: the workers that the submits would keep busy. 0 if that is unknown. */
static double workers_offered(const struct load *load)
{
	double seconds = rate(load, "mean_run_ns") / NS_PER_SECOND;
	double submits = rate(load, "accepted");

	/* This policy counts a submit as both. */
	if (!string_is(load->pool, "settings.policy", "discard_oldest"))
		submits += rate(load, "rejected");
	if (!seconds && rate(load, "completed"))
		seconds = load->busy / rate(load, "completed");
	return submits * seconds;
}

/*
 * Whether tasks arrive at a pace of their own, so that the queue drifts up or down.
 * Submitters that wait for their tasks keep it level, or refill it in jumps.
 */
static bool queue_drifts(const struct load *load)
{
	double done = rate(load, "completed") * rate(load, "seconds");

	return done && fabs(rate(load, "backlog.change")) >= MAX(TREND_TASKS, TREND_SHARE * done) &&
	       rate(load, "backlog.jump") <= rate(load, "backlog.swing") / 2 &&
	       rate(load, "accepted") >= BATCH_ARRIVALS * rate(load, "completed");
}

bool load_is_catching_up(const struct load *load)
{
	return !rate(load, "rejected") && rate(load, "backlog.change") < 0 && queue_drifts(load) &&
	       workers_offered(load) < CATCHING_UP * (load->size - load->stuck);
}

static int size_for_demand(const struct load *load)
{
	double offered = workers_offered(load);

	/* A submitter that runs tasks itself has no time to show how many more it has. */
	if (rate(load, "caller_ran") || (rate(load, "rejected") && !offered))
		return whole(MAX(2 * load->size, rate(load, "backlog.peak_tasks")));
	if (rate(load, "rejected") || queue_drifts(load))
		return whole(MAX(DEMAND_MARGIN * offered + load->stuck, load->size + 1));
	return whole(MAX(rate(load, "backlog.peak_tasks"), load->size + 1));
}

/* For a pool whose tasks wait. It is no more than the present size if more would not help. */
int load_best_size(const struct load *load)
{
	int most = load->measured ? size_to_fill(load, cpus_within_reach(load)) :
				    whole(2 * load->size);

	most = MIN(most, MAX(STEP_SIZE, STEP_FACTOR * load->size));
	return MIN(size_for_demand(load), most);
}

/* For a pool that fills its CPUs by itself: fewer workers if it has twice too many, or else 0. */
int load_smaller_size(const struct load *load)
{
	double needed = load->allowed * (1 + sleepers(load)) + load->stuck;
	int size = size_to_fill(load, load->allowed);

	return load->measured && load->size >= 2 * needed - NOISE && size < load->size ? size : 0;
}
