// SPDX-License-Identifier: GPL-2.0
/*
 * Pools and tasks on demand, for the tests of what an operator sees. A write to
 * /proc/ktpool_load is one command: a verb, a pool's name, then options.
 *
 *   create NAME [core=N] [max=N] [capacity=N|handoff] [order=N] [policy=N] [allow=BITS]
 *               [flags=BITS]      the queue is unbounded unless one of those is given
 *   hold NAME [n=N]               tasks that free themselves, then wait for "release"
 *   release NAME
 *   sleep NAME [n=N] [ms=N]       tasks that free themselves, then sleep
 *   flood NAME n=N                empty tasks; once for each pool
 *   future NAME                   a future that waits for "release"
 *   timer NAME ms=N [period=N]    once for each pool
 *   feed NAME period=N ms=N [n=N] sleeping tasks every period; 0 stops
 *   loop NAME n=N [cpu_us=N] [us=N] [vary=1]
 *                                 keeps N tasks pending, which compute and then sleep, for those
 *                                 times or with "vary" for 0 to twice as long; n=0 stops
 *   fail_starts NAME n=0|1        whether new workers fail to start
 *   shutdown NAME, stop NAME      ktpool_shutdown(), ktpool_shutdown_now()
 *   destroy NAME                  releases first
 *
 * A rejected task is no error: the tests count them.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/ktpool.h>
#include <linux/mutex.h>
#include <linux/parser.h>
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/wait.h>

#define MAX_COMMAND	256
#define SLICE_US	50

/* load.sh has these as numbers. */
static_assert(KTPOOL_EAGER == 16 && KTPOOL_PRESTART == 32 && KTPOOL_ORDERED == 64 &&
	      KTPOOL_NO_TUNE == 2048);

enum option {
	N, MS, US, CPU_US, VARY, PERIOD, CORE, MAX_SIZE, CAPACITY, ORDER, POLICY, ALLOW, FLAGS,
	HANDOFF
};

static const match_table_t option_names = {
	{ N, "n=%u" }, { MS, "ms=%u" }, { PERIOD, "period=%u" }, { CORE, "core=%u" },
	{ MAX_SIZE, "max=%u" }, { CAPACITY, "capacity=%u" }, { ORDER, "order=%u" },
	{ POLICY, "policy=%u" }, { ALLOW, "allow=%u" }, { FLAGS, "flags=%u" },
	{ US, "us=%u" }, { CPU_US, "cpu_us=%u" }, { VARY, "vary=%u" },
	{ HANDOFF, "capacity=handoff" }, { -EINVAL, NULL }
};

struct load {
	struct list_head link;
	struct ktpool *pool;
	atomic_t releases;
	bool fail_starts;
	struct ktpool_task *flood;
	struct ktpool_timer timer;
	bool timer_used;
	struct task_struct *feeder;
	unsigned int feed_period_ms, feed_task_ms, feed_tasks;
	unsigned int loop;	/* counts "loop" commands; the tasks of an earlier one end */
	unsigned int loop_cpu_us, loop_us, loop_varies;
};

struct job {
	struct ktpool_task task;
	unsigned int arg;
};

static LIST_HEAD(loads);
static DEFINE_MUTEX(loads_lock);	/* held for each command */
static DECLARE_WAIT_QUEUE_HEAD(released);

static struct load *current_load(void)
{
	return ktpool_data(ktpool_current());
}

static unsigned int job_consume(struct ktpool_task *task)
{
	struct job *job = container_of(task, struct job, task);
	unsigned int arg = job->arg;

	kfree(job);
	return arg;
}

static void await_release(unsigned int releases)
{
	struct load *load = current_load();

	wait_event_idle(released, atomic_read(&load->releases) != releases);
}

static void load_hold(struct ktpool_task *task)
{
	await_release(job_consume(task));
}

static long load_future(void *releases)
{
	await_release((unsigned long)releases);
	return 0;
}

static void load_sleep(struct ktpool_task *task)
{
	fsleep(job_consume(task) * USEC_PER_MSEC);
}

static void load_empty(struct ktpool_task *task)
{
}

static void load_drop(struct ktpool_task *task, int reason)
{
	job_consume(task);
}

static int submit(struct load *load, void (*run)(struct ktpool_task *), unsigned int arg,
		  unsigned int n)
{
	while (n--) {
		struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);

		if (!job)
			return -ENOMEM;
		job->arg = arg;
		ktpool_task_init(&job->task, run, load_drop);
		/* No policy may run it here, or wait: that would hold up the next command. */
		if (ktpool_execute(load->pool, &job->task, GFP_NOWAIT))
			kfree(job);
	}
	return 0;
}

static int do_hold(struct load *load, const unsigned int *options)
{
	return submit(load, load_hold, atomic_read(&load->releases), options[N]);
}

static int do_release(struct load *load, const unsigned int *options)
{
	atomic_inc(&load->releases);
	wake_up_all(&released);
	return 0;
}

static int do_sleep(struct load *load, const unsigned int *options)
{
	return submit(load, load_sleep, options[MS], options[N]);
}

/* In slices, so that waiting for a CPU gets no work done. */
static void compute(unsigned int us)
{
	for (; us >= SLICE_US; us -= SLICE_US) {
		udelay(SLICE_US);
		cond_resched();
	}
}

static unsigned int loop_time(const struct load *load, unsigned int us)
{
	return READ_ONCE(load->loop_varies) ? get_random_u32() % (2 * us + 1) : us;
}

static void load_loop(struct ktpool_task *task)
{
	unsigned int loop = job_consume(task), us;
	struct load *load = current_load();

	if (loop != READ_ONCE(load->loop))
		return;
	compute(loop_time(load, READ_ONCE(load->loop_cpu_us)));
	us = loop_time(load, READ_ONCE(load->loop_us));
	if (us)
		usleep_range(us, us);
	submit(load, load_loop, loop, 1);
}

static int do_loop(struct load *load, const unsigned int *options)
{
	WRITE_ONCE(load->loop, load->loop + 1);
	WRITE_ONCE(load->loop_cpu_us, options[CPU_US]);
	WRITE_ONCE(load->loop_us, options[US]);
	WRITE_ONCE(load->loop_varies, options[VARY]);
	return submit(load, load_loop, load->loop, options[N]);
}

static int do_flood(struct load *load, const unsigned int *options)
{
	int error = 0;

	if (load->flood)
		return -EBUSY;
	load->flood = kvcalloc(options[N], sizeof(*load->flood), GFP_KERNEL);
	if (!load->flood)
		return -ENOMEM;
	for (unsigned int i = 0; i < options[N] && !error; i++) {
		ktpool_task_init(&load->flood[i], load_empty, NULL);
		error = ktpool_execute(load->pool, &load->flood[i], GFP_NOWAIT);
		cond_resched();
	}
	return error;
}

static int do_future(struct load *load, const unsigned int *options)
{
	unsigned long releases = atomic_read(&load->releases);
	struct ktpool_future *future;

	future = ktpool_submit(load->pool, load_future, (void *)releases, GFP_NOWAIT);
	if (IS_ERR(future))
		return PTR_ERR(future);
	ktpool_future_put(future);
	return 0;
}

static int do_timer(struct load *load, const unsigned int *options)
{
	if (load->timer_used)
		return -EBUSY;
	load->timer_used = true;
	ktpool_timer_init(&load->timer, load_empty, NULL);
	if (!options[PERIOD])
		return ktpool_schedule(load->pool, &load->timer, ktpool_ms(options[MS]));
	return ktpool_schedule_at_fixed_rate(load->pool, &load->timer, ktpool_ms(options[MS]),
					     ktpool_ms(options[PERIOD]));
}

static int feed(void *data)
{
	struct load *load = data;

	while (!kthread_should_stop()) {
		submit(load, load_sleep, load->feed_task_ms, load->feed_tasks);
		fsleep(load->feed_period_ms * USEC_PER_MSEC);
	}
	return 0;
}

static void feed_stop(struct load *load)
{
	if (load->feeder)
		kthread_stop(load->feeder);
	load->feeder = NULL;
}

static int do_feed(struct load *load, const unsigned int *options)
{
	struct task_struct *feeder;

	feed_stop(load);
	if (!options[PERIOD])
		return 0;
	load->feed_period_ms = options[PERIOD];
	load->feed_task_ms = options[MS];
	load->feed_tasks = options[N];
	feeder = kthread_run(feed, load, "load_feed");
	if (IS_ERR(feeder))
		return PTR_ERR(feeder);
	load->feeder = feeder;
	return 0;
}

static int do_fail_starts(struct load *load, const unsigned int *options)
{
	WRITE_ONCE(load->fail_starts, options[N]);
	return 0;
}

static int do_shutdown(struct load *load, const unsigned int *options)
{
	ktpool_shutdown(load->pool);
	return 0;
}

static int do_stop(struct load *load, const unsigned int *options)
{
	ktpool_shutdown_now(load->pool);
	return 0;
}

static int do_destroy(struct load *load, const unsigned int *options)
{
	feed_stop(load);
	WRITE_ONCE(load->loop, load->loop + 1);
	WRITE_ONCE(load->fail_starts, false);
	do_release(load, options);
	ktpool_destroy(load->pool);
	list_del(&load->link);
	kvfree(load->flood);
	kfree(load);
	return 0;
}

static int worker_start(struct ktpool *pool, void **worker_data)
{
	struct load *load = ktpool_data(pool);

	return READ_ONCE(load->fail_starts) ? -ENOSPC : 0;
}

static int create(const char *name, const unsigned int *options)
{
	static const struct ktpool_ops ops = { .worker_start = worker_start };
	struct load *load = kzalloc(sizeof(*load), GFP_KERNEL);
	struct ktpool_config config = {
		.core_size = options[CORE],
		.max_size = options[MAX_SIZE],
		.queue_capacity = options[CAPACITY],
		.order = options[ORDER],
		.policy = options[POLICY],
		.allowed_policies = options[ALLOW],
		.flags = options[FLAGS],
		.ops = &ops,
		.data = load,
	};
	struct ktpool *pool;

	if (!load)
		return -ENOMEM;
	pool = ktpool_create(&config, "%s", name);
	if (IS_ERR(pool)) {
		kfree(load);
		return PTR_ERR(pool);
	}
	load->pool = pool;
	list_add(&load->link, &loads);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(struct load *load, const unsigned int *options);
} verbs[] = {
	{ "hold", do_hold }, { "release", do_release }, { "sleep", do_sleep },
	{ "flood", do_flood }, { "future", do_future }, { "timer", do_timer },
	{ "feed", do_feed }, { "fail_starts", do_fail_starts }, { "shutdown", do_shutdown },
	{ "stop", do_stop }, { "destroy", do_destroy }, { "loop", do_loop },
};

static int options_parse(char *text, unsigned int *options)
{
	substring_t args[MAX_OPT_ARGS];
	char *word;

	while ((word = strsep(&text, " "))) {
		int option = match_token(word, option_names, args);

		if (option == HANDOFF)
			options[CAPACITY] = KTPOOL_HANDOFF;
		else if (option < 0 || match_uint(args, &options[option]))
			return -EINVAL;
	}
	return 0;
}

static struct load *load_find(const char *name)
{
	struct load *load;

	list_for_each_entry(load, &loads, link)
		if (!strcmp(ktpool_name(load->pool), name))
			return load;
	return NULL;
}

static int command_run(char *text)
{
	unsigned int options[HANDOFF] = {
		[N] = 1, [CORE] = 1, [MAX_SIZE] = 1, [CAPACITY] = KTPOOL_UNBOUNDED,
	};
	const char *verb = strsep(&text, " "), *name = strsep(&text, " ");
	struct load *load;

	if (!name || options_parse(text, options))
		return -EINVAL;
	if (!strcmp(verb, "create"))
		return create(name, options);
	load = load_find(name);
	if (!load)
		return -ENOENT;
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(verb, verbs[i].name))
			return verbs[i].run(load, options);
	return -EINVAL;
}

static ssize_t command_write(struct file *file, const char __user *buffer, size_t count,
			     loff_t *position)
{
	char *text;
	int error;

	if (count > MAX_COMMAND)
		return -E2BIG;
	text = memdup_user_nul(buffer, count);
	if (IS_ERR(text))
		return PTR_ERR(text);
	mutex_lock(&loads_lock);
	error = command_run(strim(text));
	mutex_unlock(&loads_lock);
	kfree(text);
	if (error)
		return error;
	return count;
}

static const struct proc_ops command_ops = { .proc_write = command_write };

static int __init load_init(void)
{
	return proc_create(KBUILD_MODNAME, 0200, NULL, &command_ops) ? 0 : -ENOMEM;
}
module_init(load_init);

static void __exit load_exit(void)
{
	struct load *load, *next;

	remove_proc_entry(KBUILD_MODNAME, NULL);
	list_for_each_entry_safe(load, next, &loads, link)
		do_destroy(load, NULL);
}
module_exit(load_exit);

MODULE_DESCRIPTION("Pools and tasks on demand, for ktpool's tests");
MODULE_LICENSE("GPL");
