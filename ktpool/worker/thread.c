// SPDX-License-Identifier: GPL-2.0
/* A worker's thread: making it, its start and its exit, and collecting it, even if killed. */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "lane/run.h"
#include "worker/worker.h"

/* How long a pool that is shut down waits for a worker before it does without. */
#define KTPOOL_WORKERLESS_LIMIT (10 * HZ)

/* After a failure too, ktpool_crew_free() cleans up. */
int ktpool_crew_create(struct ktpool *pool)
{
	struct ktpool_crew *crew = kzalloc(struct_size(crew, nodes, nr_node_ids + 1), GFP_KERNEL);

	if (!crew)
		return -ENOMEM;
	pool->crew = crew;
	crew->round = 1;
	INIT_LIST_HEAD(&crew->workers);
	INIT_LIST_HEAD(&crew->exited);
	ida_init(&crew->ids);
	for (int node = 0; node <= nr_node_ids; node++) {
		INIT_LIST_HEAD(&crew->nodes[node].offering);
		INIT_LIST_HEAD(&crew->nodes[node].needing);
	}
	crew->sites = alloc_percpu(struct ktpool_site);
	if (!crew->sites || !zalloc_cpumask_var(&crew->online_cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&crew->stand_in_cpus, GFP_KERNEL))
		return -ENOMEM;
	return 0;
}

void ktpool_crew_free(struct ktpool *pool)
{
	struct ktpool_crew *crew = pool->crew;

	if (!crew)
		return;
	free_percpu(crew->sites);
	free_cpumask_var(crew->online_cpus);
	free_cpumask_var(crew->stand_in_cpus);
	ida_destroy(&crew->ids);
	kfree(crew);
}

/* An attempt to start a worker failed. The manager tries again, after a pause. */
static void ktpool_note_failure(struct ktpool *pool, int error)
{
	struct ktpool_crew *crew = pool->crew;

	lockdep_assert_held(&pool->mutex);

	if (!crew->backoff)
		pr_warn_ratelimited("ktpool: %s: cannot start a worker: %pe\n", pool->name,
				    ERR_PTR(error));
	crew->spawn_failures++;
	WRITE_ONCE(crew->backoff, clamp(2 * crew->backoff, KTPOOL_BACKOFF_MIN, KTPOOL_BACKOFF_MAX));
	WRITE_ONCE(crew->retry_at, jiffies + crew->backoff);
	WRITE_ONCE(crew->spawn_error, error);
	wake_up_all(&pool->changed);
}

static int ktpool_worker_start(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	typeof(pool->ops.worker_start) hook = READ_ONCE(pool->ops.worker_start);
	int error;

	allow_kernel_signal(SIGINT);
	error = hook ? hook(pool, &worker->data) : 0;

	mutex_lock(&pool->mutex);
	if (error) {
		WRITE_ONCE(worker->phase, KTPOOL_WORKER_EXITING);
		ktpool_note_failure(pool, IS_ERR_VALUE((long)error) ? error : -EINVAL);
		ktpool_count_workers(pool, 1, 0, 0);
	} else {
		WRITE_ONCE(worker->phase, KTPOOL_WORKER_LIVE);
		WRITE_ONCE(pool->crew->backoff, 0);
		ktpool_worker_join(worker);
		ktpool_count_workers(pool, 0, 1, 0);
		trace_ktpool_worker_start(pool->name, worker->id, current->pid);
		wake_up_all(&pool->changed);
	}
	mutex_unlock(&pool->mutex);
	return error;
}

static void ktpool_call_stop_hook(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	typeof(pool->ops.worker_stop) hook = READ_ONCE(pool->ops.worker_stop);

	if (hook)
		hook(pool, worker->data);
	trace_ktpool_worker_exit(pool->name, worker->id, worker->run.thread->pid);
}

/* The calling worker has counted itself out. */
static void ktpool_worker_depart(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	WRITE_ONCE(worker->phase, KTPOOL_WORKER_EXITING);
	pool->crew->workerless_since = jiffies;
	mutex_unlock(&pool->mutex);
	/* No more stop requests come, and the last must not disturb the hook. */
	ktpool_forget_stop(worker);
	ktpool_call_stop_hook(worker);
}

/* Hand a worker to the manager, which waits for its thread to end. */
static void ktpool_worker_exit(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;

	timer_delete_sync(&worker->keep_alive);
	ktpool_set_home(worker, NULL);
	mutex_lock(&pool->mutex);
	ktpool_add_usage(&pool->crew->past, worker);
	list_move_tail(&worker->link, &pool->crew->exited);
	mutex_unlock(&pool->mutex);
	ktpool_defer(&pool->manager, 0);
}

static int ktpool_worker_thread(void *arg)
{
	struct ktpool_worker *worker = arg;
	struct ktpool *pool = worker->pool;

	if (pool->flags & KTPOOL_MEM_RECLAIM)
		memalloc_noio_save();
	if (!ktpool_worker_start(worker)) {
		/* Other lanes that saw the pool growing left the next step to this worker. */
		ktpool_grow(pool, false);
		ktpool_follow_scheduler(worker, true);
		ktpool_work(worker);
		ktpool_follow_scheduler(worker, false);
		ktpool_worker_depart(worker);
	}
	ktpool_worker_exit(worker);
	return 0;
}

struct ktpool_worker *ktpool_this_worker(void)
{
	if (!in_task() || kthread_func(current) != ktpool_worker_thread)
		return NULL;
	return kthread_data(current);
}

static void ktpool_worker_free(struct rcu_head *rcu)
{
	struct ktpool_worker *worker = container_of(rcu, struct ktpool_worker, rcu);

	put_task_struct(worker->run.thread);
	kfree(worker);
}

/* A thread still runs this module's code after its last word, so wait for its end. */
static void ktpool_worker_destroy(struct ktpool_worker *worker)
{
	struct ktpool_crew *crew = worker->pool->crew;
	int cpu;

	kthread_stop(worker->run.thread);
	ida_free(&crew->ids, worker->id);
	for_each_possible_cpu(cpu) {
		struct ktpool_site *site = per_cpu_ptr(crew->sites, cpu);
		struct ktpool_worker **hints[] = { &site->near[0], &site->near[1], &site->helper };

		for (int i = 0; i < ARRAY_SIZE(hints); i++)
			if (READ_ONCE(*hints[i]) == worker)
				cmpxchg(hints[i], worker, NULL);
	}
	call_rcu(&worker->rcu, ktpool_worker_free);
}

/* A worker with a thread that has yet to be woken, or an ERR_PTR. */
static struct ktpool_worker *ktpool_worker_create(struct ktpool *pool)
{
	struct ktpool_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL);
	struct task_struct *thread;
	int error;

	if (!worker)
		return ERR_PTR(-ENOMEM);
	worker->id = ida_alloc(&pool->crew->ids, GFP_KERNEL);
	if (worker->id < 0) {
		error = worker->id;
		goto free_worker;
	}
	thread = kthread_create(ktpool_worker_thread, worker, "%s/%d", pool->name, worker->id);
	if (IS_ERR(thread)) {
		error = PTR_ERR(thread);
		goto free_id;
	}
	/* This is what makes cpusets leave its mask alone. The pool's own mask follows. */
	kthread_bind(thread, task_cpu(thread));
	worker->run.thread = get_task_struct(thread);
	worker->run.on_worker = true;
	worker->pool = pool;
	worker->bound_cpu = KTPOOL_ANY_CPU;
	INIT_LIST_HEAD(&worker->idle);
	timer_setup(&worker->keep_alive, ktpool_keep_alive_over, 0);
	mutex_init(&worker->cpu_mutex);
	spin_lock_init(&worker->signal_lock);
	return worker;

free_id:
	ida_free(&pool->crew->ids, worker->id);
free_worker:
	kfree(worker);
	return ERR_PTR(error);
}

/* A frozen pool runs no hook, unless a task that is needed has no worker. */
static bool ktpool_may_spawn(struct ktpool *pool)
{
	return READ_ONCE(pool->crew->wanted) &&
	       (!READ_ONCE(pool->frozen) || READ_ONCE(pool->crew->nr_needing));
}

/* The worker stays wanted while its thread is made, so that nobody has to wait for that. */
static void ktpool_spawn_one(struct ktpool *pool)
{
	struct ktpool_worker *worker = ktpool_worker_create(pool);
	bool taken = false;

	mutex_lock(&pool->mutex);
	if (IS_ERR(worker))
		ktpool_note_failure(pool, PTR_ERR(worker));
	else
		taken = ktpool_may_spawn(pool) && ktpool_count_workers(pool, -1, 0, 0);
	if (taken) {
		list_add_tail(&worker->link, &pool->crew->workers);
		pool->crew->threads++;
		ktpool_sched_worker(worker);
		wake_up_process(worker->run.thread);
		/* Its hook may kill it. */
		if (READ_ONCE(pool->ops.worker_start))
			ktpool_keep_watch(pool);
	}
	mutex_unlock(&pool->mutex);
	if (!taken && !IS_ERR(worker))
		ktpool_worker_destroy(worker);
}

/* Has a pool that is shut down no worker, and little hope of one? */
bool ktpool_lacks_threads(struct ktpool *pool)
{
	struct ktpool_crew *crew = pool->crew;
	bool lacks;

	mutex_lock(&pool->mutex);
	lacks = ktpool_run_state(pool) == KTPOOL_SHUTDOWN && !READ_ONCE(crew->live) &&
		(time_after_eq(jiffies, crew->workerless_since + KTPOOL_WORKERLESS_LIMIT) ||
		 (crew->backoff && !READ_ONCE(pool->ops.worker_start)));
	mutex_unlock(&pool->mutex);
	return lacks;
}

/* Give a thread to each worker that has been decided on. Only the manager calls this. */
void ktpool_spawn(struct ktpool *pool)
{
	struct ktpool_crew *crew = pool->crew;

	while (ktpool_may_spawn(pool)) {
		long pause;

		cond_resched();
		if (ktpool_cancel_wanted(pool))
			continue;
		mutex_lock(&pool->mutex);
		pause = crew->backoff ? crew->retry_at - jiffies : 0;
		mutex_unlock(&pool->mutex);
		if (pause <= 0 || pause > KTPOOL_BACKOFF_MAX) {
			ktpool_spawn_one(pool);
			continue;
		}
		/* Without that hook, whoever destroys the pool can run them. */
		if (READ_ONCE(pool->ops.worker_start) && ktpool_lacks_threads(pool))
			ktpool_drop_ready(pool, READ_ONCE(crew->spawn_error));
		ktpool_defer(&pool->manager, pause);
		break;
	}
}

void ktpool_reap(struct ktpool *pool)
{
	struct ktpool_worker *worker, *next;
	unsigned int reaped = 0;
	LIST_HEAD(exited);

	mutex_lock(&pool->mutex);
	list_splice_init(&pool->crew->exited, &exited);
	mutex_unlock(&pool->mutex);

	list_for_each_entry_safe(worker, next, &exited, link) {
		ktpool_worker_destroy(worker);
		reaped++;
	}

	mutex_lock(&pool->mutex);
	pool->crew->threads -= reaped;
	mutex_unlock(&pool->mutex);
}

/* Do for a worker that a task has killed what it would have done for itself. */
static void ktpool_bury_live(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool *pool = worker->pool;
	struct ktpool_frame spare, *frame;
	unsigned long flags;

	pr_err("ktpool: %s: %ps killed worker %d, pid %d\n", pool->name, worker->run.function,
	       worker->id, worker->run.thread->pid);
	/* The scheduler tells of its last switch too, with preemption off. */
	synchronize_rcu();

	flags = ktpool_lane_lock(lane);
	atomic_add(worker->presence == KTPOOL_BLOCKED, &lane->runnable);
	ktpool_set_duty(worker, KTPOOL_WORKER_IDLE);
	ktpool_lane_unlock(lane, flags);
	ktpool_replace_worker(pool);
	ktpool_run_end_fatal(&worker->run);

	frame = ktpool_frame_enter(pool, KTPOOL_HOOK, &spare);
	ktpool_call_stop_hook(worker);
	ktpool_frame_leave(frame);
}

/* Claim a worker whose thread has ended while it was on crew->workers, and get its @phase. */
static struct ktpool_worker *ktpool_take_dead_worker(struct ktpool *pool, enum ktpool_phase *phase)
{
	struct ktpool_worker *worker, *dead = NULL;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link) {
		*phase = worker->phase;
		if (*phase != KTPOOL_WORKER_DEAD &&
		    READ_ONCE(worker->run.thread->__state) == TASK_DEAD) {
			dead = worker;
			break;
		}
	}
	if (dead) {
		WRITE_ONCE(dead->phase, KTPOOL_WORKER_DEAD);
		pool->crew->workers_died++;
		pool->crew->workerless_since = jiffies;
	}
	if (dead && *phase == KTPOOL_WORKER_STARTING) {
		ktpool_note_failure(pool, -EOWNERDEAD);
		ktpool_count_workers(pool, 1, 0, 0);
	}
	mutex_unlock(&pool->mutex);
	return dead;
}

/* Replace the workers that an oops or a thread exit has killed. */
void ktpool_bury_workers(struct ktpool *pool)
{
	struct ktpool_worker *worker;
	enum ktpool_phase phase;

	while ((worker = ktpool_take_dead_worker(pool, &phase))) {
		if (phase == KTPOOL_WORKER_LIVE)
			ktpool_bury_live(worker);
		ktpool_worker_exit(worker);
	}
}
