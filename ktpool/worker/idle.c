// SPDX-License-Identifier: GPL-2.0
/*
 * Matching idle workers with the lanes that need one.
 *
 * A worker sleeps on the idle list of its home lane, which calls it back, so steady
 * traffic writes nothing that another lane reads. Beyond that, the pool has two kinds
 * of lists, for each NUMA node: of lanes that offer idle workers, and of lanes that
 * need one. Under pool->lock,
 *
 * - a lane says that it needs a worker only after emptying every list of offers,
 * - a lane begins to offer only if no lane needs a worker, and
 * - a worker joins an idle list only while that lane offers.
 *
 * So no worker sleeps while a lane needs one, and nobody scans the lanes. A lane
 * that needs a worker and has stood still for a tick is starved: the next worker
 * to end a run anywhere turns to it, which keeps busy lanes from starving others.
 */

#include <linux/topology.h>

#include "worker/poll.h"

/* All changes of duty, which keep worker->lane's counts. Searching needs that lane's tail. */
void ktpool_set_duty(struct ktpool_worker *worker, enum ktpool_duty duty)
{
	struct ktpool_lane *lane = worker->lane;
	enum ktpool_duty old = worker->duty;

	if (duty == old)
		return;
	if (old == KTPOOL_WORKER_IDLE || duty == KTPOOL_WORKER_IDLE)
		atomic_add(old == KTPOOL_WORKER_IDLE ? 1 : -1, &lane->runnable);
	if (old == KTPOOL_WORKER_CALLED || duty == KTPOOL_WORKER_CALLED)
		atomic_add(duty == KTPOOL_WORKER_CALLED ? 1 : -1, &lane->called);
	if (old == KTPOOL_WORKER_SEARCHING || duty == KTPOOL_WORKER_SEARCHING) {
		lockdep_assert_held(&lane->tail_lock);
		ktpool_assert(lane->searching || old != KTPOOL_WORKER_SEARCHING);
		WRITE_ONCE(lane->searching,
			   lane->searching + (old == KTPOOL_WORKER_SEARCHING ? -1 : 1));
	}
	/* Publishes what a caller has set; pairs with ktpool_sleep(). */
	smp_store_release(&worker->duty, duty);
}

/* @lane is NULL for a worker that exits. */
void ktpool_set_home(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	if (worker->home)
		atomic_dec(&worker->home->residents);
	if (lane)
		atomic_inc(&lane->residents);
	worker->home = lane;
}

/*
 * Send an idle worker to @lane. It goes back home afterwards, where its stack is still
 * in the cache, unless @lane has no worker of its own or binds it to another CPU.
 */
void ktpool_lend(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	struct ktpool_lane *home = worker->home;

	if (unlikely(home != lane) &&
	    (!home || !atomic_read(&lane->residents) || home->cpu != lane->cpu))
		ktpool_set_home(worker, lane);
	WRITE_ONCE(worker->lane, lane);
	WRITE_ONCE(worker->caller_cpu, smp_processor_id());
}

/* Of the lists at @offset in each node, the nearest to @from that is not empty; or NULL. */
static struct list_head *ktpool_nearest(struct ktpool_crew *crew, size_t offset, int from)
{
	struct list_head *nearest = NULL;
	int node, distance = INT_MAX;

	for_each_node(node) {
		struct list_head *list = (void *)&crew->nodes[node] + offset;

		if (!list_empty(list) && node_distance(from, node) < distance) {
			distance = node_distance(from, node);
			nearest = list;
		}
	}
	return nearest;
}

#define ktpool_nearest_list(crew, list, from) \
	ktpool_nearest(crew, offsetof(struct ktpool_node, list), from)

static void __ktpool_set_need(struct ktpool_lane *lane, enum ktpool_need need)
{
	struct ktpool_crew *crew = lane->pool->crew;
	int node = need == KTPOOL_STARVED ? nr_node_ids : lane->node;

	lockdep_assert_held(&lane->pool->lock);

	if (lane->need)
		list_del(&lane->need_link);
	if (need)
		list_add_tail(&lane->need_link, &crew->nodes[node].needing);
	WRITE_ONCE(crew->nr_needing, crew->nr_needing + !!need - !!lane->need);
	if (need == KTPOOL_STARVED || lane->need == KTPOOL_STARVED)
		WRITE_ONCE(crew->nr_starved, crew->nr_starved + (need == KTPOOL_STARVED ? 1 : -1));
	WRITE_ONCE(lane->need, need);
	/* The manager of a frozen pool makes no thread until one is needed. */
	if (need && crew->wanted && READ_ONCE(lane->pool->frozen))
		ktpool_defer_locked(&lane->pool->manager, 0);
}

/* Has a lane that needs a worker more tasks than workers on their way? It looks at a few. */
bool ktpool_any_lane_is_short(struct ktpool *pool)
{
	int looks = KTPOOL_ATOMIC_BATCH;
	struct ktpool_lane *lane;

	lockdep_assert_held(&pool->lock);

	for (int node = nr_node_ids; node >= 0; node--)
		list_for_each_entry(lane, &pool->crew->nodes[node].needing, need_link)
			if (ktpool_is_short(lane) || !--looks)
				return true;
	return false;
}

/* Change the need of a lane that has one, and whose tail is locked. */
void ktpool_set_need(struct ktpool_lane *lane, enum ktpool_need need)
{
	raw_spin_lock(&lane->pool->lock);
	if (lane->need && lane->need != need)
		__ktpool_set_need(lane, need);
	raw_spin_unlock(&lane->pool->lock);
}

/* The worker that went idle last on @lane, or NULL. */
static struct ktpool_worker *ktpool_pop_idle(struct ktpool_lane *lane)
{
	struct ktpool_worker *worker;

	lockdep_assert_held(&lane->idle_lock);

	worker = list_first_entry_or_null(&lane->idle, struct ktpool_worker, idle);
	if (worker)
		list_del_init(&worker->idle);
	return worker;
}

static struct ktpool_worker *ktpool_borrow_idle(struct ktpool_lane *lane)
{
	struct ktpool_worker *worker = NULL;
	struct list_head *offers;

	while (!worker && (offers = ktpool_nearest_list(lane->pool->crew, offering, lane->node))) {
		struct ktpool_lane *other = list_first_entry(offers, typeof(*other), offer_link);

		raw_spin_lock(&other->idle_lock);
		worker = ktpool_pop_idle(other);
		if (list_empty(&other->idle)) {
			other->offered = false;
			list_del(&other->offer_link);
		}
		raw_spin_unlock(&other->idle_lock);
	}
	return worker;
}

/*
 * Spare a worker a move between CPUs. Only the first two are weighed, and only if they
 * went idle in this tick, so that a trickle stays on one worker and the others can retire.
 */
static void ktpool_prefer(struct list_head *idle, int cpu, bool away)
{
	struct ktpool_worker *worker;
	int looks = 2;

	list_for_each_entry(worker, idle, idle) {
		if (ktpool_ticked_since(worker->idle_since))
			return;
		if ((READ_ONCE(worker->cpu) != cpu) == away) {
			if (!list_is_first(&worker->idle, idle))
				list_move(&worker->idle, idle);
			return;
		}
		if (!--looks)
			return;
	}
}

/*
 * Take an idle worker for a lane whose tail is locked, to run on @cpu or @away from it.
 * With @or_wait, have the next one sent.
 */
struct ktpool_worker *ktpool_find_idle(struct ktpool_lane *lane, int cpu, bool away, bool or_wait)
{
	struct ktpool_worker *worker;

	raw_spin_lock(&lane->idle_lock);
	ktpool_prefer(&lane->idle, cpu, away);
	worker = ktpool_pop_idle(lane);
	raw_spin_unlock(&lane->idle_lock);
	if (worker)
		return worker;

	raw_spin_lock(&lane->pool->lock);
	worker = ktpool_borrow_idle(lane);
	if (!worker && or_wait && !lane->need)
		__ktpool_set_need(lane, KTPOOL_SHORT);
	raw_spin_unlock(&lane->pool->lock);
	return worker;
}

/* The lane that has the best claim to a worker on this CPU, or NULL. */
static struct ktpool_lane *ktpool_neediest(struct ktpool_crew *crew)
{
	struct list_head *list = &crew->nodes[nr_node_ids].needing;

	if (!crew->nr_needing)
		return NULL;
	if (list_empty(list))
		list = ktpool_nearest_list(crew, needing, numa_node_id());
	return list_first_entry(list, struct ktpool_lane, need_link);
}

/* The calling worker, which is idle but on no list, sends itself to @lane. */
static void ktpool_turn_to(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	enum ktpool_need need = lane->need;

	ktpool_lend(worker, lane);
	ktpool_set_duty(worker, KTPOOL_WORKER_CALLED);
	if (need)
		__ktpool_set_need(lane, KTPOOL_CONTENT);
	/* A starved lane has no backstop, and this worker may lose its CPU before it unbinds. */
	if (need == KTPOOL_STARVED && READ_ONCE(worker->bound_cpu) != KTPOOL_ANY_CPU)
		irq_work_queue(&lane->blocked);
}

/* Between two runs, with the tail locked. Returns whether the worker has left its lane. */
bool ktpool_turn_to_starved(struct ktpool_worker *worker)
{
	struct ktpool_lane *starved, *lane = worker->lane;
	struct ktpool *pool = worker->pool;

	if (likely(!READ_ONCE(pool->crew->nr_starved)))
		return false;
	raw_spin_lock(&pool->lock);
	starved = pool->crew->nr_starved ? ktpool_neediest(pool->crew) : NULL;
	if (starved == lane) {
		__ktpool_set_need(lane, KTPOOL_SHORT);
	} else if (starved) {
		ktpool_set_duty(worker, KTPOOL_WORKER_IDLE);
		ktpool_turn_to(worker, starved);
	}
	raw_spin_unlock(&pool->lock);
	return worker->lane != lane;
}

/* Give a new worker its first lane. */
void ktpool_worker_join(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;

	raw_spin_lock_irq(&pool->lock);
	ktpool_turn_to(worker, ktpool_neediest(pool->crew) ?: ktpool_local_lane(pool));
	raw_spin_unlock_irq(&pool->lock);
}

/* Go onto the idle list of @lane, its home, or else to a lane that needs a worker. */
static void ktpool_rest(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	struct list_head *offers = &worker->pool->crew->nodes[lane->node].offering;
	struct ktpool_lane *needy;
	bool offered;

	raw_spin_lock(&lane->idle_lock);
	offered = lane->offered;
	if (likely(offered))
		list_add(&worker->idle, &lane->idle);
	raw_spin_unlock(&lane->idle_lock);
	if (likely(offered))
		return;

	raw_spin_lock(&worker->pool->lock);
	if (worker->lane->need)
		__ktpool_set_need(worker->lane, KTPOOL_CONTENT);
	needy = ktpool_neediest(worker->pool->crew);
	if (needy) {
		ktpool_turn_to(worker, needy);
	} else {
		/* Workers that are bound to a CPU are lent last, since they have to be unbound. */
		raw_spin_lock(&lane->idle_lock);
		list_add(&worker->idle, &lane->idle);
		if (!lane->offered)
			list_add(&lane->offer_link,
				 ktpool_is_bound(lane) ? offers->prev : offers);
		lane->offered = true;
		raw_spin_unlock(&lane->idle_lock);
	}
	raw_spin_unlock(&worker->pool->lock);
}

/* Wake a worker if it is in an idle sleep. @wake_flags is 0 or KTPOOL_WAKE_HERE. */
void ktpool_wake(struct ktpool_worker *worker, int wake_flags)
{
	struct wait_queue_entry entry = { .private = worker->run.thread };

	default_wake_function(&entry, TASK_NOLOAD | TASK_PARKED, wake_flags, NULL);
}

/* The timer is left running while the worker is busy, which spares each sleep its arming. */
void ktpool_keep_alive_over(struct timer_list *timer)
{
	struct ktpool_worker *worker = container_of(timer, struct ktpool_worker, keep_alive);

	/* The expiry, or a nudge's change, comes before this look; pairs with ktpool_sleep(). */
	smp_mb();
	if (READ_ONCE(worker->duty) == KTPOOL_WORKER_IDLE)
		ktpool_wake(worker, 0);
}

/* Have sleeping workers work out afresh how long to stay. They keep their order. */
void ktpool_nudge_workers(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link)
		ktpool_keep_alive_over(&worker->keep_alive);
	mutex_unlock(&pool->mutex);
}

/* Leave the idle list and the pool together, so that no lane can need a worker meanwhile. */
static bool ktpool_retire(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	bool retires;

	raw_spin_lock_irq(&worker->pool->lock);
	raw_spin_lock(&lane->idle_lock);
	retires = !list_empty(&worker->idle) &&
		  ktpool_retire_locked(worker->pool, worker->idle_since);
	if (retires)
		list_del_init(&worker->idle);
	raw_spin_unlock(&lane->idle_lock);
	raw_spin_unlock_irq(&worker->pool->lock);
	return retires;
}

/* Sleep on the idle list of @lane until called. False if it retired. */
static bool ktpool_sleep(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	bool leaves = ktpool_should_leave_cpu(worker->pool);

	for (;;) {
		long left;

		/* A parked thread leaves its run queue at once. */
		if (leaves) {
			set_special_state(TASK_PARKED);
			/* As in set_current_state(); pairs with ktpool_keep_alive_over(). */
			smp_mb();
		} else {
			set_current_state(TASK_IDLE);
		}
		leaves = false;
		/* Pairs with ktpool_set_duty(). */
		if (smp_load_acquire(&worker->duty) != KTPOOL_WORKER_IDLE)
			break;
		left = ktpool_time_to_live(worker->pool, worker->idle_since);
		if (!left) {
			__set_current_state(TASK_RUNNING);
			if (ktpool_retire(worker, lane))
				return false;
			continue;
		}
		if (left != MAX_SCHEDULE_TIMEOUT)
			timer_reduce(&worker->keep_alive, jiffies + left);
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	return true;
}

static bool ktpool_sees_work(void *arg)
{
	struct ktpool_lane *lane = arg;

	return ktpool_backlog(lane) || READ_ONCE(lane->pool->crew->nr_needing);
}

/* The worker's lane has no backlog. Returns true to have worker->lane looked at, false to exit. */
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags)
	__releases(&worker->lane->tail_lock) __releases(&worker->lane->head_lock)
{
	unsigned int poll_ns = READ_ONCE(worker->pool->poll_ns);
	struct ktpool_lane *lane = worker->lane, *home = worker->home;
	bool others_search = lane->searching > (worker->duty == KTPOOL_WORKER_SEARCHING);

	/* On its submitter's CPU, polling would only keep that from running. */
	if (!worker->polled && poll_ns && worker->caller_cpu != smp_processor_id() &&
	    !others_search) {
		ktpool_set_duty(worker, KTPOOL_WORKER_SEARCHING);
		ktpool_dispatch_and_unlock(lane, flags);
		worker->polled = !ktpool_poll(&lane->worker_poller, poll_ns, ktpool_sees_work,
					      lane) || READ_ONCE(worker->pool->crew->nr_needing);
		return true;
	}

	ktpool_spare_backstop(lane);
	if (READ_ONCE(lane->crowded))
		WRITE_ONCE(lane->crowded, false);
	ktpool_set_duty(worker, KTPOOL_WORKER_IDLE);
	worker->idle_since = jiffies;
	ktpool_rest(worker, home);
	ktpool_lane_unlock(lane, flags);
	return ktpool_sleep(worker, home);
}
