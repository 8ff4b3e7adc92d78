// SPDX-License-Identifier: GPL-2.0
/* Which CPUs workers may use, and their priority. */

#include <linux/jhash.h>
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "worker/worker.h"

/*
 * A cpuset partition takes its CPUs out of the mask of every ordinary kernel thread.
 * A module is told nothing of that, but it can look at kthreadd's. Call under RCU.
 */
static const struct cpumask *ktpool_unpartitioned_cpus(void)
{
	return &rcu_dereference(ktpool_freezer_thread->real_parent)->cpus_mask;
}

/* A hash of what the default CPUs depend on, of the things that can change. */
static u32 ktpool_housekeeping_hash(void)
{
	size_t bytes = BITS_TO_LONGS(nr_cpu_ids) * sizeof(long);
	u32 hash;

	rcu_read_lock();
	/* A torn reading differs from the next, which is as good as seeing the change. */
	hash = data_race(jhash(ktpool_unpartitioned_cpus(), bytes, 0));
	hash = jhash(housekeeping_cpumask(HK_TYPE_DOMAIN), bytes, hash);
	rcu_read_unlock();
	return hash;
}

/* The CPUs that no kind of isolation has taken. @cpus never lacks one that it ends up with. */
static void ktpool_default_cpus(struct cpumask *cpus)
{
	const struct cpumask *limits[2];

	rcu_read_lock();
	limits[0] = housekeeping_cpumask(HK_TYPE_WQ);
	limits[1] = ktpool_unpartitioned_cpus();
	cpumask_and(cpus, housekeeping_cpumask(HK_TYPE_DOMAIN), cpu_possible_mask);
	for (int i = 0; i < ARRAY_SIZE(limits); i++)
		if (cpumask_intersects(cpus, limits[i]))
			cpumask_and(cpus, cpus, limits[i]);
	rcu_read_unlock();
}

/* NULL stands for the default CPUs, now and as they change. */
void ktpool_set_cpus(struct ktpool *pool, const struct cpumask *cpus)
{
	lockdep_assert_held(&pool->mutex);

	WRITE_ONCE(pool->default_cpus, !cpus);
	WRITE_ONCE(pool->crew->housekeeping, ktpool_housekeeping_hash());
	if (cpus)
		cpumask_and(pool->cpus, cpus, cpu_possible_mask);
	else
		ktpool_default_cpus(pool->cpus);
}

/* Catch up with a change of the default CPUs. */
void ktpool_follow_housekeeping(struct ktpool *pool)
{
	if (!READ_ONCE(pool->default_cpus) ||
	    READ_ONCE(pool->crew->housekeeping) == ktpool_housekeeping_hash())
		return;
	mutex_lock(&pool->mutex);
	if (pool->default_cpus) {
		ktpool_set_cpus(pool, NULL);
		ktpool_sched_pool(pool);
	}
	mutex_unlock(&pool->mutex);
}

/* The mask for a worker of @pool that is bound to @cpu, or to none. */
static const struct cpumask *ktpool_cpus_for(struct ktpool *pool, int cpu)
{
	const struct cpumask *online = pool->crew->online_cpus;

	if (cpu != KTPOOL_ANY_CPU && cpu_online(cpu) && !cpu_dying(cpu))
		return cpumask_of(cpu);
	return cpumask_intersects(online, pool->cpus) ? pool->cpus : online;
}

/* A CPU that goes meanwhile, or a mask that is being changed, brings another call. */
static void ktpool_apply_cpus(struct ktpool_worker *worker, int cpu)
{
	set_cpus_allowed_ptr(worker->run.thread, ktpool_cpus_for(worker->pool, cpu));
}

/* The same for another thread than the worker's own. */
static void ktpool_reapply_cpus(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->cpu_mutex);

	worker->mask_changed = true;
	ktpool_apply_cpus(worker, worker->bound_cpu);
}

/* Keep the calling worker on @cpu, or let it go with KTPOOL_ANY_CPU. */
void ktpool_bind(struct ktpool_worker *worker, int cpu)
{
	mutex_lock(&worker->cpu_mutex);
	do {
		WRITE_ONCE(worker->bound_cpu, cpu);
		worker->mask_changed = false;
		/* The move lasts for as long as that CPU is hogged. */
		mutex_unlock(&worker->cpu_mutex);
		ktpool_apply_cpus(worker, cpu);
		mutex_lock(&worker->cpu_mutex);
	} while (worker->mask_changed);
	mutex_unlock(&worker->cpu_mutex);
	ktpool_worker_seen_here(worker);
}

/*
 * For a worker that is about to call a task, once a tick. A new cpuset partition
 * outdates the default CPUs, and on 6.1 it also overwrites every worker's mask.
 */
void ktpool_check_mask(struct ktpool_worker *worker)
{
	const struct cpumask *cpus;

	worker->mask_checked = jiffies;
	ktpool_follow_housekeeping(worker->pool);
	cpus = ktpool_cpus_for(worker->pool, worker->wanted_cpu);
	/* A mask that is being changed costs only a needless bind. */
	if (data_race(!cpumask_equal(&current->cpus_mask, cpus)))
		ktpool_bind(worker, worker->wanted_cpu);
}

/* A worker rebinds itself when another lane calls it, which it cannot do on a hogged CPU. */
static void ktpool_unbind_if_called(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = READ_ONCE(worker->lane);
	unsigned long flags;
	bool called;

	if (worker->bound_cpu == KTPOOL_ANY_CPU || worker->bound_cpu == lane->cpu)
		return;
	/* Under the lock it starts no task, and so sees this before it runs a bound one. */
	flags = ktpool_lane_lock(lane);
	/* Its caller set the lane first; pairs with ktpool_set_duty(). */
	called = smp_load_acquire(&worker->duty) == KTPOOL_WORKER_CALLED &&
		 READ_ONCE(worker->lane) == lane;
	if (called)
		WRITE_ONCE(worker->bound_cpu, KTPOOL_ANY_CPU);
	ktpool_lane_unlock(lane, flags);
	if (called)
		ktpool_reapply_cpus(worker);
}

void ktpool_unbind_called(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link) {
		mutex_lock(&worker->cpu_mutex);
		ktpool_unbind_if_called(worker);
		mutex_unlock(&worker->cpu_mutex);
	}
	mutex_unlock(&pool->mutex);
}

/* Give one of the pool's threads the pool's priority. */
static void ktpool_apply_priority(struct ktpool *pool, struct task_struct *thread)
{
	struct sched_attr attr = {
		.sched_policy = pool->tuning.rt_priority ? SCHED_FIFO : SCHED_NORMAL,
		.sched_priority = pool->tuning.rt_priority,
		.sched_nice = pool->tuning.nice,
	};

	if (sched_setattr_nocheck(thread, &attr))
		pr_warn_ratelimited("ktpool: %s: the scheduler refused rt_priority %u\n",
				    pool->name, attr.sched_priority);
}

void ktpool_sched_worker(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->pool->mutex);

	ktpool_apply_priority(worker->pool, worker->run.thread);
	mutex_lock(&worker->cpu_mutex);
	ktpool_reapply_cpus(worker);
	mutex_unlock(&worker->cpu_mutex);
}

static bool ktpool_keep_online(struct cpumask *cpus)
{
	return cpumask_and(cpus, cpus, cpu_online_mask) &&
	       cpumask_andnot(cpus, cpus, cpu_dying_mask);
}

/* Apply the settings to every thread. While all of its mask is offline, a pool uses others. */
void ktpool_sched_pool(struct ktpool *pool)
{
	struct cpumask *online = pool->crew->online_cpus;
	struct ktpool_worker *worker;

	lockdep_assert_held(&pool->mutex);

	cpumask_copy(online, pool->cpus);
	if (!ktpool_keep_online(online))
		ktpool_default_cpus(online);
	if (!ktpool_keep_online(online))
		cpumask_andnot(online, cpu_online_mask, cpu_dying_mask);
	WRITE_ONCE(pool->crew->nr_cpus, cpumask_weight(online));

	if (pool->rt_dropper && !READ_ONCE(pool->rt_dropper->exit_state)) {
		ktpool_apply_priority(pool, pool->rt_dropper);
		set_cpus_allowed_ptr(pool->rt_dropper, online);
	}
	list_for_each_entry(worker, &pool->crew->workers, link) {
		if (worker->phase < KTPOOL_WORKER_EXITING)
			ktpool_sched_worker(worker);
		cond_resched();
	}
}
