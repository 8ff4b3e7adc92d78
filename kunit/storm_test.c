// SPDX-License-Identifier: GPL-2.0
/* Random calls from each CPU and its interrupts, checked against a ledger. */
#include <linux/hash.h>
#include <linux/timex.h>

#include "machine.h"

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
	struct ktpool_config config = sized(0, 4, weather->capacity);
	ktime_t end;

	config.order = KTPOOL_LOCAL;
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
	KUNIT_CASE_PARAM(storm_of_tasks, weather_gen_params),
	KUNIT_CASE(storm_of_futures),
	{}
};

KTPOOL_SUITE(storm, cases);
