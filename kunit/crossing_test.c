// SPDX-License-Identifier: GPL-2.0
/* Where features meet: each case mixes some that the other suites take one at a time. */
#include <linux/hash.h>
#include <linux/timex.h>

#include "machine.h"

static struct ktpool_config local(unsigned int core, unsigned int max, unsigned int capacity)
{
	struct ktpool_config config = sized(core, max, capacity);

	config.order = KTPOOL_LOCAL;
	return config;
}

/* Returns the one CPU that this thread may use, or -1. */
static long bound_to(struct job *unused)
{
	return current->nr_cpus_allowed == 1 ? (long)cpumask_first(current->cpus_ptr) : -1;
}

static long flush_timer_anywhere(struct job *job)
{
	ktpool_flush_timer(NULL, &job->timer);
	return 0;
}

static long cancel_anywhere(struct job *job)
{
	return ktpool_cancel(NULL, &job->timer.task);
}

static long execute_far(struct job *job)
{
	return ktpool_execute_on(fx->pool, far_cpu(), &job->timer.task, GFP_KERNEL);
}

static long join_next(struct job *job)
{
	return op_join(job + 1);
}

/* Given CPUs and timers */

static void running_series_moves_between_cpus(struct kunit *test)
{
	const int cpus[] = { far_cpu(), near_cpu(), -1, far_cpu(), -1, near_cpu() };

	need_two_cpus(test);
	start(test, ktpool_elastic());
	ktpool_timer_set_slack(timer(1), KTPOOL_COARSE);
	job(1)->body = bound_to;
	gate(1);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_at_fixed_rate(fx->pool, timer(1), ktpool_ms(0),
							    AN_HOUR), 0);
	AWAIT(test, starts(1));
	for (int i = 0; i < ARRAY_SIZE(cpus); i++) {
		int ret = cpus[i] < 0 ? ktpool_reschedule(fx->pool, timer(1), ktpool_ms(0)) :
			  ktpool_reschedule_on(fx->pool, cpus[i], timer(1), ktpool_ms(0));

		KUNIT_EXPECT_EQ(test, ret, KTPOOL_ALREADY_PENDING);
		pass_once(1);
		AWAIT(test, starts(1) == i + 2);
		KUNIT_EXPECT_EQ_MSG(test, job(1)->result, i ? cpus[i - 1] : -1, "run %d", i);
	}
}

static void flushes_let_go_of_a_due_timer_that_moves_away(struct kunit *test)
{
	struct actor *of_pool, *of_task;

	start(test, local(1, 1, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, far_cpu(), timer(2), ktpool_ms(0)), 0);
	of_pool = spawn_blocked(test, op_flush, 0);
	of_task = spawn_blocked(test, op_flush_task, 2);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule_on(fx->pool, near_cpu(), timer(2), AN_HOUR),
			KTPOOL_ALREADY_PENDING);
	release(1);
	outcome(test, of_task);
	outcome(test, of_pool);
	KUNIT_EXPECT_EQ(test, starts(2), 0);
}

/* The timer is due before the move and after it, so the flush still has a run to wait for. */
static void flushes_wait_for_a_due_timer_that_is_moved_to_now(struct kunit *test)
{
	struct actor *of_timer, *of_pool;

	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	gate(2);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(2), AN_HOUR), 0);
	of_timer = spawn_blocked(test, flush_timer_anywhere, 2);
	of_pool = spawn_blocked(test, op_flush, 0);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(fx->pool, timer(2), ktpool_ms(0)),
			KTPOOL_ALREADY_PENDING);
	release(1);
	AWAIT(test, starts(2));
	KUNIT_EXPECT_TRUE(test, is_blocked(of_timer));
	KUNIT_EXPECT_TRUE(test, is_blocked(of_pool));
}

static void deferrable_bound_timers_end_after_a_shutdown(struct kunit *test)
{
	need_two_cpus(test);
	start(test, ktpool_elastic());
	for (int id = 1; id <= 3; id++) {
		ktpool_timer_set_slack(timer(id), KTPOOL_FOREVER);
		job(id)->body = bound_to;
		KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, far_cpu(), timer(id),
							 id == 1 ? ktpool_ms(20) : AN_HOUR), 0);
	}
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule_on(fx->pool, near_cpu(), timer(2), AN_HOUR),
			KTPOOL_ALREADY_PENDING);
	outcome(test, spawn_on(test, near_cpu(), flush_timer_anywhere, 2));
	KUNIT_EXPECT_EQ(test, job(2)->result, near_cpu());
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, job(1)->result, far_cpu());
	KUNIT_EXPECT_TRUE(test, from_irq(cancel_anywhere, 3));
	KUNIT_EXPECT_TRUE(test, terminates());
}

static void bindings_outlast_an_unplug(struct kunit *test)
{
	int cpu = far_cpu();

	need_two_cpus(test);
	start(test, local(1, 1, KTPOOL_UNBOUNDED));
	for (int id = 2; id <= 7; id++)
		job(id)->body = bound_to;
	gate(1);
	KUNIT_ASSERT_EQ(test, execute_far(job(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_ASSERT_EQ(test, execute_far(job(2)), 0);
	ktpool_timer_set_slack(timer(3), KTPOOL_FOREVER);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(3), ktpool_ms(30)), 0);

	unplug_far_cpu(test);
	ktpool_timer_set_slack(timer(4), KTPOOL_FOREVER);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(4), ktpool_ms(1)), 0);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(5), AN_HOUR), 0);
	KUNIT_ASSERT_EQ(test, ktpool_execute_on(fx->pool, cpu, task(6), GFP_KERNEL), 0);
	AWAIT(test, stats()->scheduled == 1);
	replug(test, cpu);

	release(1);
	ktpool_flush_timer(NULL, timer(5));
	enqueue(test, 7, 7);
	finish();
	for (int id = 2; id <= 6; id++)
		KUNIT_EXPECT_EQ_MSG(test, job(id)->result, cpu, "job %d", id);
	KUNIT_EXPECT_EQ(test, job(7)->result, -1);
}

static long flush_next_timer(struct job *job)
{
	return flush_timer_anywhere(job + 1) ?: runs(job->id + 1);
}

static void bound_worker_grows_the_pool_for_timers_on_other_cpus(struct kunit *test)
{
	start(test, local(1, 4, KTPOOL_UNBOUNDED));
	for (int id = 2; id <= 4; id++) {
		ktpool_timer_set_slack(timer(id), KTPOOL_FOREVER);
		KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, id % 2 ? far_cpu() : near_cpu(),
							 timer(id), AN_HOUR), 0);
		job(id - 1)->body = flush_next_timer;
	}
	KUNIT_ASSERT_EQ(test, execute_far(job(1)), 0);
	AWAIT(test, runs(1));
	for (int id = 1; id <= 3; id++)
		KUNIT_EXPECT_EQ_MSG(test, job(id)->result, 1, "job %d", id);
}

/* Nested waits */

static void shrinking_under_a_join_leaves_no_deadlock(struct kunit *test)
{
	long result;

	start_with(test, sized(2, 2, KTPOOL_UNBOUNDED), 0);
	job(1)->body = join_next;
	call_gated(test, 1);
	occupy(test, 5, 5);
	call(3);
	then(2, 3);
	release(1);
	AWAIT(test, workers_asleep());
	KUNIT_ASSERT_EQ(test, ktpool_resize(fx->pool, 1, 1), 0);
	release(5);
	AWAIT(test, !is_pending(1));
	result = op_join(job(1));
	KUNIT_EXPECT_TRUE_MSG(test, result == 2 || result == -EDEADLK, "%ld", result);
}

/* The worker already sleeps when the future that it needs, by way of another pool, is due. */
static void join_needs_a_future_that_is_due_later(struct kunit *test)
{
	start_other(test, ktpool_elastic());
	for (int max = 1; max <= 2; max++) {
		struct ktpool_future *inputs[2];

		start_with(test, sized(1, max, KTPOOL_UNBOUNDED), 0);
		reset_jobs();
		job(1)->body = join_next;
		call_gated(test, 1);
		keep(3, ktpool_submit_delayed(fx->pool, job_call, job(3), ktpool_ms(20),
					      GFP_KERNEL));
		keep(4, ktpool_future_then(future(3), fx->other, job_stage, job(4), GFP_KERNEL));
		inputs[0] = then(5, 4);
		inputs[1] = keep(6, ktpool_future_any(inputs, 1, GFP_KERNEL));
		keep(2, ktpool_future_all(inputs, 2, GFP_KERNEL));
		release(1);
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), max == 1 ? -EDEADLK : 0);
	}
}

static void join_needs_the_input_of_a_cancelled_stage(struct kunit *test)
{
	for (int shut = 0; shut <= 1; shut++) {
		start(test, sized(1, 2, KTPOOL_UNBOUNDED));
		reset_jobs();
		job(1)->body = join_next;
		call_gated(test, 1);
		call(3);
		then(4, 3);
		handle(2, 4);
		KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(4), true));
		keep(4, NULL);
		if (shut)
			ktpool_shutdown(fx->pool);
		release(1);
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), shut ? -ESHUTDOWN : 2);
		KUNIT_EXPECT_EQ(test, runs(3), 1);
		KUNIT_EXPECT_EQ(test, starts(4), 0);
	}
}

static long invoke_next_briefly(struct job *job)
{
	struct ktpool_call call = { job_call, job + 1 };

	return ktpool_invoke_all(fx->pool, &call, 1, ktpool_ms(30));
}

/* With so few workers, some of the nested calls are made by their callers. */
static void timeout_stops_nested_batches(struct kunit *test)
{
	for (int max = 1; max <= 2; max++) {
		start_with(test, sized(max, max, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
		reset_jobs();
		job(2)->body = op_invoke_next_two;
		job(3)->body = op_wait_for_stop;
		job(4)->body = op_wait_for_stop;
		KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, invoke_next_briefly, 1)),
				-ETIMEDOUT);
		for (int id = 2; id <= 4; id++)
			KUNIT_EXPECT_EQ(test, starts(id), runs(id));
		call(5);
		EXPECT_FUTURE(test, 5, SUCCEEDED, 5);
		KUNIT_EXPECT_FALSE(test, job(5)->stopped);
	}
}

/* Like a wait for a device that never answers, except that it gives up in the end. */
static long await_next(struct job *job)
{
	return ktpool_future_wait(job[1].future, ktpool_ms(PROMPT_MS));
}

/* With one worker, the batch's owner makes the call itself. */
static void timeout_ends_the_sleep_of_a_call_on_any_worker(struct kunit *test)
{
	for (int max = 2; max >= 1; max--) {
		start_with(test, sized(max, max, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
		reset_jobs();
		promise(3);
		job(1)->body = invoke_next_briefly;
		job(2)->body = await_next;
		call(1);
		EXPECT_FUTURE(test, 1, FAILED, -ETIMEDOUT);
		if (starts(2))
			KUNIT_EXPECT_EQ_MSG(test, job(2)->result, -EINTR, "%d workers", max);
	}
}

/* Job 1 needs futures that no worker is left for, and job 3 needs job 1. */
static void deadlock_over_many_futures_is_broken_promptly(struct kunit *test)
{
	struct ktpool_future *inputs[16];

	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	job(1)->body = join_next;
	job(3)->body = join_next;
	call_gated(test, 1);
	call_gated(test, 3);
	for (int i = 0; i < ARRAY_SIZE(inputs); i++)
		inputs[i] = call(5 + i);
	keep(2, ktpool_future_all(inputs, ARRAY_SIZE(inputs), GFP_KERNEL));
	keep(4, ktpool_future_get(future(1)));
	release_all();
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(3), ktpool_ms(2 * PROMPT_MS)), 0);
}

/* A batch "does not use the pool's policy", whoever else submits. */
static void batch_is_not_evicted_by_other_submits(struct kunit *test)
{
	struct actor *batch;

	start_policy(test, 2, KTPOOL_DISCARD_OLDEST);
	batch = spawn(test, op_invoke_next_two, 2);
	AWAIT(test, stats()->queued == 2);
	submit(5);
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, batch), 3 + 4);
}

/* Storms: random calls from each CPU and its interrupts, checked against a ledger. */

#define STORM_MS	30
#define NR_ITEMS	12
#define NR_SLOTS	8

struct item {
	struct ktpool_timer timer;
	atomic_t owed, inside;
	int cpu;		/* that every submit names, or -1 if they vary */
};

static struct {
	struct item items[NR_ITEMS];
	struct ktpool_future *slots[NR_SLOTS];
	atomic_t steps, overlaps, strays, unscoped, bad_answers, busy;
	bool over, reclaim;
} storm;

static unsigned int roll(unsigned int n)
{
	static atomic_t turn;

	return hash_32(hash_32(atomic_inc_return(&turn), 32) ^ random_get_entropy(), 16) % n;
}

static void item_end(struct item *item)
{
	if (atomic_inc_return(&item->inside) > 1)
		atomic_inc(&storm.overlaps);
	if (storm.reclaim && !(current->flags & PF_MEMALLOC_NOIO))
		atomic_inc(&storm.unscoped);
	if (!roll(8))
		usleep_range(50, 100);
	atomic_dec(&item->inside);
	atomic_dec(&item->owed);
}

static void item_run(struct ktpool_task *task)
{
	struct item *item = container_of(task, struct item, timer.task);
	int cpu = raw_smp_processor_id();

	item_end(item);
	if (item->cpu >= 0 && (cpu != item->cpu || raw_smp_processor_id() != cpu))
		atomic_inc(&storm.strays);
}

static void item_drop(struct ktpool_task *task, int reason)
{
	item_end(container_of(task, struct item, timer.task));
}

static void poke_item(bool may_sleep)
{
	struct item *item = &storm.items[roll(NR_ITEMS)];
	struct ktpool *named = roll(2) ? fx->pool : NULL;
	struct ktpool_duration delay = ktpool_us(roll(2) * roll(500));
	struct ktpool_task *task = &item->timer.task;
	gfp_t gfp = may_sleep ? GFP_KERNEL : GFP_ATOMIC;
	int cpu = item->cpu >= 0 ? item->cpu : roll(2) ? near_cpu() : far_cpu();
	bool unbound = item->cpu < 0 && roll(2);
	int ret = KTPOOL_ALREADY_PENDING;

	switch (roll(may_sleep ? 12 : 8)) {
	case 0 ... 3:
		ret = unbound ? ktpool_execute(fx->pool, task, gfp) :
				ktpool_execute_on(fx->pool, cpu, task, gfp);
		break;
	case 4:
		ktpool_timer_set_slack(&item->timer, roll(2) ? KTPOOL_COARSE : ktpool_us(0));
		ret = ktpool_schedule_on(fx->pool, cpu, &item->timer, delay);
		break;
	case 5 ... 6:
		ret = unbound ? ktpool_reschedule(fx->pool, &item->timer, delay) :
				ktpool_reschedule_on(fx->pool, cpu, &item->timer, delay);
		break;
	case 7:
		atomic_sub(ktpool_cancel(named, task), &item->owed);
		break;
	case 8:
		atomic_sub(ktpool_cancel_sync(named, task), &item->owed);
		break;
	case 9:
		atomic_sub(ktpool_disable_sync(named, task), &item->owed);
		if (atomic_read(&item->inside) || ktpool_task_pending(task))
			atomic_inc(&storm.busy);
		ktpool_enable(named, task);
		break;
	case 10:
		ktpool_flush_timer(named, &item->timer);
		break;
	default:
		ktpool_flush_task(named, task);
	}
	if (!ret)
		atomic_inc(&item->owed);
	else if (ret < 0 && ret != -EAGAIN && ret != -ECANCELED && ret != -ESHUTDOWN)
		atomic_inc(&storm.bad_answers);
}

static long poke_in_irq(struct job *unused)
{
	for (int i = 0; i < 4; i++)
		poke_item(false);
	return 0;
}

static long poke_items(struct job *unused)
{
	while (!READ_ONCE(storm.over) && !READ_ONCE(fx->closing)) {
		if (roll(8))
			poke_item(true);
		else
			from_irq(poke_in_irq, 0);
		atomic_inc(&storm.steps);
		cond_resched();
	}
	return 0;
}

static void retune(struct kunit *test)
{
	unsigned int which = KTPOOL_TUNE_CORE_SIZE | KTPOOL_TUNE_MAX_SIZE | KTPOOL_TUNE_CPUS |
			     KTPOOL_TUNE_KEEP_ALIVE_MS | KTPOOL_TUNE_POLL_US | KTPOOL_TUNE_NICE;
	struct ktpool_tuning tuning;

	ktpool_get_tuning(fx->pool, &tuning, NULL);
	tuning.max_size = 1 + roll(4);
	tuning.core_size = roll(tuning.max_size + 1);
	tuning.keep_alive_ms = 1;
	tuning.poll_us = roll(2) * 20;
	tuning.nice = -(int)roll(3);
	tuning.cpus = roll(2) ? NULL : cpumask_of(roll(2) ? near_cpu() : far_cpu());
	if (tuning.queue_capacity <= KTPOOL_MAX_CAPACITY) {
		tuning.queue_capacity = 1 + roll(4);
		tuning.policy = roll(KTPOOL_CUSTOM);
		which |= KTPOOL_TUNE_QUEUE_CAPACITY | KTPOOL_TUNE_POLICY;
	}
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &tuning, which), 0);
}

static const struct weather {
	const char *name;
	unsigned int capacity, flags;
	bool retunes;
	op_t ending;		/* taken while the storm still blows */
} weathers[] = {
	{ "elastic tuned", KTPOOL_UNBOUNDED, KTPOOL_EAGER, true },
	{ "elastic stopped", KTPOOL_UNBOUNDED, KTPOOL_EAGER, false, op_shutdown_now },
	{ "reclaim shut down", 2, KTPOOL_MEM_RECLAIM, true, op_shutdown },
	{ "real-time", 2, KTPOOL_REALTIME | KTPOOL_MEM_RECLAIM, true },
	{ "handoff", KTPOOL_HANDOFF, KTPOOL_CORE_TIMEOUT, true },
};

KUNIT_ARRAY_PARAM_DESC(weather, weathers, name);

static void blow(struct kunit *test, const struct weather *weather, op_t op)
{
	struct ktpool_config config = local(0, 4, weather->capacity);
	ktime_t end;

	config.flags = weather->flags;
	if (weather->capacity == KTPOOL_HANDOFF)
		config.policy = KTPOOL_BLOCK;
	else if (weather->capacity != KTPOOL_UNBOUNDED)
		config.allowed_policies = BIT(KTPOOL_CUSTOM) - 1;
	start(test, weather->retunes ? config : ktpool_elastic());

	memset(&storm, 0, sizeof(storm));
	storm.reclaim = weather->flags & KTPOOL_MEM_RECLAIM;
	for (int i = 0; i < NR_ITEMS; i++) {
		ktpool_timer_init(&storm.items[i].timer, item_run, item_drop);
		storm.items[i].cpu = i % 2 ? -1 : i % 4 ? near_cpu() : far_cpu();
	}
	for (int i = 0; i < 4; i++)
		spawn_on(test, i % 2 ? near_cpu() : far_cpu(), op, 0);

	AWAIT(test, atomic_read(&storm.steps));
	end = ktime_add_ms(ktime_get(), STORM_MS);
	while (ktime_before(ktime_get(), end)) {
		int steps = atomic_read(&storm.steps);

		if (weather->retunes)
			retune(test);
		AWAIT(test, atomic_read(&storm.steps) > steps + 4);
	}
	if (weather->ending)
		weather->ending(NULL);
	WRITE_ONCE(storm.over, true);
	for (int i = 0; i < fx->nr_actors; i++)
		outcome(test, &fx->actors[i]);
}

static void storm_of_tasks(struct kunit *test)
{
	blow(test, test->param_value, poke_items);
	for (int i = 0; i < NR_ITEMS; i++)
		AWAIT(test, !atomic_read(&storm.items[i].owed));
	stop(test);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.overlaps), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.strays), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.unscoped), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.busy), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.bad_answers), 0);
}

static long leaf(void *unused)
{
	if (!roll(4))
		usleep_range(50, 100);
	return roll(8) ? 0 : -EIO;
}

static long leaf_stage(long input, void *unused)
{
	return leaf(NULL);
}

/* Takes a future that some step has left, or makes one. */
static struct ktpool_future *take_future(void)
{
	return xchg(&storm.slots[roll(NR_SLOTS)], NULL) ?:
	       ktpool_submit_delayed(fx->pool, leaf, NULL, ktpool_us(roll(300)), GFP_KERNEL);
}

static long counted_leaf(void *inside)
{
	long result;

	atomic_inc(inside);
	result = leaf(NULL);
	atomic_dec(inside);
	return result;
}

static long counted_range(unsigned long from, unsigned long to, void *inside)
{
	return counted_leaf(inside);
}

static long run_batch(void *unused)
{
	struct ktpool_duration timeout = roll(2) ? KTPOOL_FOREVER : ktpool_us(roll(500));
	atomic_t inside = ATOMIC_INIT(0);
	struct ktpool_call calls[3];

	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = (struct ktpool_call){ counted_leaf, &inside };
	if (!roll(3))
		ktpool_parallel_for(fx->pool, 0, 4, 1, counted_range, &inside);
	else if (roll(2))
		ktpool_invoke_all(fx->pool, calls, ARRAY_SIZE(calls), timeout);
	else
		ktpool_invoke_any(fx->pool, calls, ARRAY_SIZE(calls), timeout);
	atomic_add(atomic_read(&inside), &storm.busy);
	return 0;
}

/* It waits only for futures that never wait themselves, so there is no cycle. */
static long join_own_chain(void *unused)
{
	struct ktpool_future *first = ktpool_submit(fx->pool, leaf, NULL, GFP_KERNEL);
	struct ktpool_future *both[] = {
		ktpool_future_handle(first, fx->pool, leaf_stage, NULL, GFP_KERNEL),
		ktpool_submit_delayed(fx->pool, leaf, NULL, ktpool_us(roll(300)), GFP_KERNEL),
	};
	struct ktpool_future *last = roll(2) ? ktpool_future_all(both, 2, GFP_KERNEL) :
					       ktpool_future_any(both, 2, GFP_KERNEL);
	long result;

	if (!roll(4))
		ktpool_future_cancel(both[0], true);
	ktpool_future_put(first);
	ktpool_future_put(both[0]);
	ktpool_future_put(both[1]);
	result = ktpool_future_join(last);
	ktpool_future_put(last);
	return result;
}

static struct ktpool_future *derive(struct ktpool_future *input)
{
	struct ktpool_future *both[2] = { input }, *made;

	switch (roll(8)) {
	case 0:
		return ktpool_future_then(input, fx->pool, leaf_stage, NULL, GFP_KERNEL);
	case 1:
		return ktpool_future_handle(input, fx->pool, leaf_stage, NULL, GFP_KERNEL);
	case 2:
		both[1] = take_future();
		made = roll(2) ? ktpool_future_all(both, 2, GFP_KERNEL) :
				 ktpool_future_any(both, 2, GFP_KERNEL);
		ktpool_future_put(both[1]);
		return made;
	case 3:
		ktpool_future_cancel(input, roll(2));
		return ktpool_future_get(input);
	case 4:
		run_batch(NULL);
		return ktpool_future_get(input);
	default:
		ktpool_future_join(input);
		return ktpool_submit(fx->pool, roll(2) ? run_batch : join_own_chain, NULL,
				     GFP_KERNEL);
	}
}

static long poke_futures(struct job *unused)
{
	while (!READ_ONCE(storm.over) && !READ_ONCE(fx->closing)) {
		struct ktpool_future *input = take_future(), *made = derive(input);

		if (!IS_ERR(made))
			ktpool_future_put(xchg(&storm.slots[roll(NR_SLOTS)], made));
		ktpool_future_put(input);
		atomic_inc(&storm.steps);
		cond_resched();
	}
	return 0;
}

static void storm_of_futures(struct kunit *test)
{
	static const struct weather weather = { .capacity = 2, .retunes = true };

	blow(test, &weather, poke_futures);
	for (int i = 0; i < NR_SLOTS; i++) {
		if (storm.slots[i])
			KUNIT_EXPECT_EQ(test, ktpool_future_wait(storm.slots[i], PATIENCE), 0);
		ktpool_future_put(storm.slots[i]);
	}
	AWAIT(test, !stats()->queued && !fx->stats.active && !fx->stats.scheduled);
	KUNIT_EXPECT_EQ(test, atomic_read(&storm.busy), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(running_series_moves_between_cpus),
	KUNIT_CASE(flushes_let_go_of_a_due_timer_that_moves_away),
	KUNIT_CASE(flushes_wait_for_a_due_timer_that_is_moved_to_now),
	KUNIT_CASE(deferrable_bound_timers_end_after_a_shutdown),
	KUNIT_CASE(bindings_outlast_an_unplug),
	KUNIT_CASE(bound_worker_grows_the_pool_for_timers_on_other_cpus),
	KUNIT_CASE(shrinking_under_a_join_leaves_no_deadlock),
	KUNIT_CASE(join_needs_a_future_that_is_due_later),
	KUNIT_CASE(join_needs_the_input_of_a_cancelled_stage),
	KUNIT_CASE(timeout_stops_nested_batches),
	KUNIT_CASE(timeout_ends_the_sleep_of_a_call_on_any_worker),
	KUNIT_CASE(deadlock_over_many_futures_is_broken_promptly),
	KUNIT_CASE(batch_is_not_evicted_by_other_submits),
	KUNIT_CASE_PARAM(storm_of_tasks, weather_gen_params),
	KUNIT_CASE(storm_of_futures),
	{}
};

KTPOOL_SUITE(crossing, cases);
