// SPDX-License-Identifier: GPL-2.0
/* Steps, and the threads and interrupts that take them for a case. */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "fixture.h"

/* The case runs on the near CPU and its actors on the far one. They may be the same. */
int near_cpu(void)
{
	return cpumask_first(cpu_online_mask);
}

int far_cpu(void)
{
	return cpumask_last(cpu_online_mask);
}

void need_two_cpus(struct kunit *test)
{
	if (near_cpu() == far_cpu())
		kunit_skip(test, "needs two CPUs");
}

/* Moves the case's own thread. */
void run_on(struct kunit *test, int cpu)
{
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

static int actor_main(void *arg)
{
	struct actor *actor = arg;

	allow_signal(SIGKILL);
	WRITE_ONCE(actor->began, true);
	actor->result = actor->op(actor->job);
	/* Orders the result before the flag; pairs with outcome(). */
	smp_store_release(&actor->done, true);
	return 0;
}

struct actor *spawn_on(struct kunit *test, int cpu, op_t op, int id)
{
	struct actor *actor = &fx->actors[fx->nr_actors];
	struct task_struct *thread;

	KUNIT_ASSERT_LT(test, fx->nr_actors, NR_ACTORS);
	thread = kthread_create(actor_main, actor, "ktpool_actor");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	*actor = (struct actor){ .thread = get_task_struct(thread), .op = op, .job = job(id) };
	fx->nr_actors++;
	kthread_bind(thread, cpu);
	wake_up_process(thread);
	return actor;
}

struct actor *spawn(struct kunit *test, op_t op, int id)
{
	return spawn_on(test, far_cpu(), op, id);
}

/* Has it gone to sleep in its step, and does it stay there? */
bool is_blocked(struct actor *actor)
{
	if (!eventually(READ_ONCE(actor->began) && !task_is_running(actor->thread)))
		return false;
	linger();
	return !READ_ONCE(actor->done);
}

struct actor *spawn_blocked(struct kunit *test, op_t op, int id)
{
	struct actor *actor = spawn(test, op, id);

	KUNIT_ASSERT_TRUE_MSG(test, is_blocked(actor), "%ps on job %d", op, id);
	return actor;
}

long outcome(struct kunit *test, struct actor *actor)
{
	/* Pairs with actor_main(). */
	AWAIT(test, smp_load_acquire(&actor->done));
	return actor->result;
}

void kill_actor(struct actor *actor)
{
	send_sig(SIGKILL, actor->thread, 1);
}

void reap_actors(void)
{
	while (fx->nr_actors)
		kthread_stop_put(fx->actors[--fx->nr_actors].thread);
}

struct irq_step {
	struct irq_work work;
	op_t op;
	struct job *job;
	long result;
	bool in_hardirq;
};

static void irq_step_run(struct irq_work *work)
{
	struct irq_step *step = container_of(work, struct irq_step, work);

	step->in_hardirq = in_hardirq();
	step->result = step->op(step->job);
}

/* Takes a step in a hard interrupt of this CPU, on PREEMPT_RT too. */
long from_irq(op_t op, int id)
{
	struct irq_step step = {
		.work = IRQ_WORK_INIT_HARD(irq_step_run),
		.op = op,
		.job = job(id),
	};

	irq_work_queue(&step.work);
	irq_work_sync(&step.work);
	KUNIT_EXPECT_TRUE(fx->test, step.in_hardirq);
	return step.result;
}

long op_submit(struct job *job)
{
	return ktpool_execute(fx->pool, &job->timer.task, GFP_KERNEL);
}

long op_submit_atomic(struct job *job)
{
	return ktpool_execute(fx->pool, &job->timer.task, GFP_ATOMIC);
}

long op_submit_next(struct job *job)
{
	return submit(job->id + 1);
}

long op_cancel(struct job *job)
{
	return ktpool_cancel(fx->pool, &job->timer.task);
}

long op_cancel_sync(struct job *job)
{
	return ktpool_cancel_sync(fx->pool, &job->timer.task);
}

long op_disable_sync(struct job *job)
{
	return ktpool_disable_sync(fx->pool, &job->timer.task);
}

long op_flush_task(struct job *job)
{
	ktpool_flush_task(fx->pool, &job->timer.task);
	return 0;
}

long op_flush(struct job *job)
{
	ktpool_flush(fx->pool);
	return 0;
}

long op_drain(struct job *job)
{
	ktpool_drain(fx->pool);
	return 0;
}

long op_shutdown(struct job *job)
{
	ktpool_shutdown(fx->pool);
	return 0;
}

long op_shutdown_now(struct job *job)
{
	return ktpool_shutdown_now(fx->pool);
}

/* Takes the pool from the fixture. */
long op_destroy(struct job *job)
{
	ktpool_destroy(xchg(&fx->pool, NULL));
	return 0;
}

long op_release(struct job *job)
{
	release(job->id);
	return 0;
}

long op_join(struct job *job)
{
	return ktpool_future_join(job->future);
}

long op_call_and_join_next(struct job *job)
{
	return ktpool_future_join(call(job->id + 1));
}

/* Returns the batch's error, or else the sum of its results. */
long op_invoke_next_two(struct job *job)
{
	struct ktpool_call calls[] = { { job_call, job + 1 }, { job_call, job + 2 } };

	return ktpool_invoke_all(fx->pool, calls, ARRAY_SIZE(calls), AN_HOUR) ?:
	       calls[0].result + calls[1].result;
}

/* Returns how often the next job has run by then. */
long op_submit_and_flush_next(struct job *job)
{
	return op_submit_next(job) ?: op_flush_task(job + 1) ?: runs(job->id + 1);
}

/* Returns -ECANCELED when it is asked to stop. */
long op_wait_for_stop(struct job *job)
{
	while (!ktpool_should_stop()) {
		if (READ_ONCE(fx->closing))
			return 0;
		schedule_timeout_idle(1);
	}
	return -ECANCELED;
}

long op_complete(struct job *job)
{
	return ktpool_future_complete(job->future, job->result);
}

long op_take_a_number(struct job *job)
{
	return atomic_inc_return(&fx->count);
}

long op_count_sleeps(struct job *job)
{
	return current->nvcsw;
}
