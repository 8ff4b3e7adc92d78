// SPDX-License-Identifier: GPL-2.0
/* Jobs: tasks, timers and future functions that record what happens to them. */
#include <linux/mm.h>

#include "fixture.h"

static void trace_add(struct trace *trace, int id)
{
	int n = atomic_fetch_inc(&trace->len);

	if (n < TRACE_LEN)
		WRITE_ONCE(trace->id[n], id);
}

static const char *trace_text(struct trace *trace)
{
	int n = min(atomic_read(&trace->len), TRACE_LEN);
	int at = 0;

	for (int i = 0; i < n; i++)
		at += scnprintf(trace->text + at, sizeof(trace->text) - at, "%s%d", i ? " " : "",
				READ_ONCE(trace->id[i]));
	return trace->text;
}

const char *started(void)
{
	return trace_text(&fx->started);
}

const char *dropped(void)
{
	return trace_text(&fx->dropped);
}

static void job_enter(struct job *job, struct trace *trace)
{
	if (atomic_inc_return(&job->inside) > 1)
		job->overlapped = true;
	job->pid = current->pid;
	job->cpu = raw_smp_processor_id();
	trace_add(trace, job->id);
}

static bool gates_open(void)
{
	return READ_ONCE(fx->closing) || current == fx->thread;
}

static bool may_pass(struct job *job, int run)
{
	return run <= READ_ONCE(job->permits) || gates_open();
}

/* A stop request is noted, but only a release lets the job through. */
static void wait_at_gate(struct job *job, int run)
{
	if (wait_event_interruptible(fx->gates, may_pass(job, run)))
		WRITE_ONCE(job->interrupted, true);
	wait_event_idle(fx->gates, may_pass(job, run));
}

static void take_step(struct job *job, op_t step)
{
	if (!step)
		return;
	/* Publishes the thread's pid; pairs with sleeps_in_body(). */
	smp_store_release(&job->in_body, true);
	job->result = step(job);
	WRITE_ONCE(job->in_body, false);
}

bool sleeps_in_body(int id)
{
	struct task_struct *thread;
	bool sleeps;

	/* Pairs with take_step(). */
	if (!smp_load_acquire(&job(id)->in_body))
		return false;
	rcu_read_lock();
	thread = pid_task(find_vpid(job(id)->pid), PIDTYPE_PID);
	sleeps = thread && !task_is_running(thread);
	rcu_read_unlock();
	return sleeps;
}

long job_call(void *arg)
{
	struct job *job = arg;
	long result;

	job->started_at = ktime_get();
	job_enter(job, &fx->started);
	wait_at_gate(job, atomic_inc_return(&job->starts));
	job->stopped = ktpool_should_stop();
	take_step(job, job->body);
	result = job->result;
	atomic_dec(&job->inside);
	atomic_inc_return(&job->ends);
	return result;
}

long job_stage(long input, void *arg)
{
	struct job *job = arg;

	job->input = input;
	return job_call(job);
}

void job_run(struct ktpool_task *task)
{
	job_call(container_of(task, struct job, timer.task));
}

static void job_drop(struct ktpool_task *task, int reason)
{
	struct job *job = container_of(task, struct job, timer.task);

	might_sleep();
	job->reason = reason;
	job_enter(job, &fx->dropped);
	wait_event_idle(fx->gates, !READ_ONCE(job->drop_gated) || gates_open());
	atomic_dec(&job->inside);
	take_step(job, job->on_drop);
	atomic_inc_return(&job->drops);
}

void job_init(struct job *job, int id)
{
	*job = (struct job){ .id = id, .permits = INT_MAX, .result = id };
	ktpool_task_init(&job->timer.task, job_run, job_drop);
}

/* A job is a plain task until it is first used as a timer, and must be idle then. */
struct ktpool_timer *make_timer(struct job *job)
{
	if (!job->is_timer)
		ktpool_timer_init(&job->timer, job_run, job_drop);
	job->is_timer = true;
	return &job->timer;
}

struct ktpool_timer *timer(int id)
{
	return make_timer(job(id));
}

void remove_drop(int id)
{
	ktpool_task_init(task(id), job_run, NULL);
}

/* Forgets all that the jobs have done. None may be pending or running. */
void reset_jobs(void)
{
	for (int id = 0; id < NR_JOBS; id++) {
		KUNIT_EXPECT_FALSE_MSG(fx->test, job(id)->overlapped, "job %d", id);
		KUNIT_EXPECT_FALSE_MSG(fx->test, ktpool_task_pending(task(id)), "job %d", id);
		keep(id, NULL);
		job_init(job(id), id);
	}
	memset(&fx->started, 0, sizeof(fx->started));
	memset(&fx->dropped, 0, sizeof(fx->dropped));
}

KUNIT_DEFINE_ACTION_WRAPPER(free_jobs, kvfree, const void *);

/* An array of jobs beyond the numbered ones, which lasts until the pools are gone. */
struct job *more_jobs(struct kunit *test, unsigned int n)
{
	struct job *jobs = kvmalloc_array(n, sizeof(*jobs), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, jobs);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_jobs, jobs), 0);
	for (int i = 0; i < n; i++)
		job_init(&jobs[i], NR_JOBS + i);
	return jobs;
}

static void permit(int id, int permits)
{
	WRITE_ONCE(job(id)->permits, permits);
	wake_up_all(&fx->gates);
}

/* Holds each run that starts from now on. */
void gate(int id)
{
	WRITE_ONCE(job(id)->permits, starts(id));
}

void pass_once(int id)
{
	permit(id, job(id)->permits + 1);
}

void release(int id)
{
	permit(id, INT_MAX);
}

void release_drop(int id)
{
	WRITE_ONCE(job(id)->drop_gated, false);
	wake_up_all(&fx->gates);
}

void release_all(void)
{
	for (int id = 0; id < NR_JOBS; id++) {
		WRITE_ONCE(job(id)->permits, INT_MAX);
		WRITE_ONCE(job(id)->drop_gated, false);
	}
	wake_up_all(&fx->gates);
}

/* Lets everything in the main pool run to its end. */
void finish(void)
{
	release_all();
	ktpool_drain(fx->pool);
}

int submit(int id)
{
	return ktpool_execute(fx->pool, task(id), GFP_KERNEL);
}

void enqueue(struct kunit *test, int first, int last)
{
	for (int id = first; id <= last; id++)
		KUNIT_ASSERT_EQ_MSG(test, submit(id), 0, "job %d", id);
}

/* Has each job take a worker and stay at its gate. */
void occupy(struct kunit *test, int first, int last)
{
	for (int id = first; id <= last; id++) {
		int before = starts(id);

		gate(id);
		enqueue(test, id, id);
		AWAIT(test, starts(id) > before);
	}
}

struct ktpool_future *keep(int id, struct ktpool_future *future)
{
	if (job(id)->future)
		ktpool_future_put(job(id)->future);
	job(id)->is_promise = false;
	job(id)->future = future;
	return future;
}

struct ktpool_future *call(int id)
{
	return keep(id, ktpool_submit(fx->pool, job_call, job(id), GFP_KERNEL));
}

/* Like occupy(), with a future. */
void call_gated(struct kunit *test, int id)
{
	int before = starts(id);

	gate(id);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, call(id));
	AWAIT(test, starts(id) > before);
}

struct ktpool_future *promise(int id)
{
	keep(id, ktpool_promise(GFP_KERNEL));
	job(id)->is_promise = true;
	return future(id);
}

struct ktpool_future *then(int id, int after)
{
	return keep(id, ktpool_future_then(future(after), fx->pool, job_stage, job(id),
					   GFP_KERNEL));
}

struct ktpool_future *handle(int id, int after)
{
	return keep(id, ktpool_future_handle(future(after), fx->pool, job_stage, job(id),
					     GFP_KERNEL));
}

bool is_pending(int id)
{
	return ktpool_future_state(future(id)) == KTPOOL_FUTURE_PENDING;
}

void expect_future(struct kunit *test, int line, int id, enum ktpool_future_state state,
		   long result)
{
	KUNIT_ASSERT_EQ_MSG(test, ktpool_future_wait(future(id), PATIENCE), 0, "line %d", line);
	KUNIT_EXPECT_EQ_MSG(test, ktpool_future_state(future(id)), state, "line %d", line);
	KUNIT_EXPECT_EQ_MSG(test, ktpool_future_join(future(id)), result, "line %d", line);
}
