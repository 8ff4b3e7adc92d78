// SPDX-License-Identifier: GPL-2.0
/* Waiting for a future. */

#include "future/future.h"
#include "worker/poll.h"

static bool ktpool_sees_result(void *future)
{
	return ktpool_future_is_done(future);
}

static bool ktpool_join_prepare(struct ktpool_wait *wait, unsigned int state)
{
	struct ktpool_join *join = container_of(wait, struct ktpool_join, wait);

	/* This takes the future's lock, which orders it against ktpool_publish(). */
	prepare_to_swait_exclusive(&join->future->waiters, &join->entry, state);
	return ktpool_future_is_done(join->future);
}

static void ktpool_spare_victim(struct ktpool_join *join)
{
	if (join->victim)
		ktpool_future_release(join->victim);
	join->victim = NULL;
}

static int ktpool_join_survey(struct ktpool_wait *wait)
{
	struct ktpool_join *join = container_of(wait, struct ktpool_join, wait);
	enum ktpool_outlook outlook;

	ktpool_spare_victim(join);
	outlook = ktpool_survey_future(join, join->future);
	/* A batch's calls may be waiting for each other, so see to the next unstarted one. */
	for (unsigned int i = 0; i < join->nr_others && !join->victim; i++) {
		struct ktpool_future *other = join->others[i];

		if (other && ktpool_task_pending(ktpool_future_task(other)))
			return ktpool_survey_future(join, other) ?: outlook;
	}
	return outlook;
}

/* Returns as ktpool_wait(), so -EDEADLK once it has ended a future that could never start. */
static int ktpool_join(struct ktpool_join *join)
{
	struct ktpool_future *future = join->future;
	int ret;

	might_sleep();
	if (ktpool_future_is_done(future) ||
	    (future->pool && ktpool_poll_as_waiter(ktpool_local_lane(future->pool),
						   ktpool_sees_result, future)))
		return 0;

	join->wait.prepare = ktpool_join_prepare;
	join->wait.survey = ktpool_join_survey;
	join->entry = (struct swait_queue)__SWAITQUEUE_INITIALIZER(join->entry);
	ret = ktpool_wait(&join->wait);
	finish_swait(&future->waiters, &join->entry);
	/* Whoever queues after this has taken the lock, and so sees the result for itself. */
	if (swq_has_sleeper(&future->waiters) && ktpool_future_is_done(future))
		swake_up_one(&future->waiters);

	if (ret == -EDEADLK)
		ktpool_future_withdraw(join->victim, -EDEADLK);
	ktpool_spare_victim(join);
	return ret;
}

static int ktpool_future_await(struct ktpool_future *future, ktime_t deadline, unsigned int state)
{
	struct ktpool_join join = { { .deadline = deadline, .state = state }, future };
	int ret;

	do
		ret = ktpool_join(&join);
	while (ret == -EDEADLK);
	return ktpool_future_is_done(future) ? 0 : ret;
}

/*
 * For a batch: wait for the first of @n members. Returns as ktpool_wait(); after
 * -EDEADLK, one of them may have ended with that, for the caller to make the call.
 */
int ktpool_await_member(struct ktpool_future **members, unsigned int n, ktime_t deadline)
{
	struct ktpool_join join = {
		{ .deadline = deadline, .state = TASK_KILLABLE, .for_batch = true },
		members[0], members + 1, n - 1
	};

	return ktpool_join(&join);
}

/* A result may be a deadline or a promise away, so this is no hung task. Stalls have alarms. */
long ktpool_future_join(struct ktpool_future *future)
{
	long error = ktpool_future_error(future);

	if (!error && !ktpool_future_is_done(future))
		error = ktpool_future_await(future, KTIME_MAX, TASK_IDLE);
	return error ?: future->result;
}
EXPORT_SYMBOL_GPL(ktpool_future_join);

int ktpool_future_wait(struct ktpool_future *future, struct ktpool_duration timeout)
{
	long error = ktpool_future_error(future);

	if (error || ktpool_future_is_done(future))
		return error;
	if (timeout.ns <= 0)
		return -ETIMEDOUT;
	return ktpool_future_await(future, ktpool_deadline(ktime_get(), timeout),
				   TASK_INTERRUPTIBLE);
}
EXPORT_SYMBOL_GPL(ktpool_future_wait);
