// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/debug/ktpool/<name>/. No file prints under a raw lock. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "observe/observe.h"
#include "observe/settings.h"

/* These bound the "queue" file, and how long it holds a lock. */
#define KTPOOL_TASKS_LISTED	256
#define KTPOOL_TIMERS_LISTED	16

static struct dentry *ktpool_debugfs_root;

static int ktpool_stats_show(struct seq_file *m, void *unused)
{
	struct ktpool_stats stats;

	ktpool_get_stats(m->private, &stats);
#define SHOW(field) seq_printf(m, #field " %llu\n", (u64)stats.field)
	SHOW(pool_size);
	SHOW(largest_pool_size);
	SHOW(active);
	SHOW(queued);
	SHOW(scheduled);
	SHOW(accepted);
	SHOW(completed);
	SHOW(cancelled);
	SHOW(dropped);
	SHOW(rejected);
	SHOW(caller_ran);
	SHOW(late);
	SHOW(missed);
	SHOW(spawn_failures);
	SHOW(workers_died);
#undef SHOW
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ktpool_stats);

static void ktpool_show_setting(struct seq_file *m, const struct ktpool_setting *setting,
				const struct ktpool_tuning *tuning)
{
	char *buf;
	size_t size = seq_get_buf(m, &buf);
	int len = ktpool_format_setting(buf, size, setting, tuning);

	/* If it may have been cut, seq_file comes back with a larger buffer. */
	seq_commit(m, len + 1 < size ? len : -1);
}

static int ktpool_config_show(struct seq_file *m, void *unused)
{
	struct ktpool *pool = m->private;
	unsigned int i;

	seq_puts(m, "setting         created    current\n");
	mutex_lock(&pool->mutex);
	for (i = 0; i < KTPOOL_NR_SETTINGS; i++) {
		seq_printf(m, "%-15s ", ktpool_settings[i].name);
		seq_setwidth(m, 10);
		ktpool_show_setting(m, &ktpool_settings[i], &pool->created);
		seq_pad(m, ' ');
		ktpool_show_setting(m, &ktpool_settings[i], &pool->tuning);
		seq_putc(m, '\n');
	}
	mutex_unlock(&pool->mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ktpool_config);

static const char *ktpool_doing(struct ktpool_worker *worker)
{
	if (worker->phase != KTPOOL_WORKER_LIVE)
		return worker->phase == KTPOOL_WORKER_STARTING ? "starting" : "exiting";
	return READ_ONCE(worker->duty) == KTPOOL_WORKER_IDLE ? "idle" : "searching";
}

static int ktpool_workers_show(struct seq_file *m, void *unused)
{
	struct ktpool *pool = m->private;
	struct ktpool_worker *worker;

	seq_puts(m, "id    pid      cpu  state      ms       function\n");
	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link) {
		struct ktpool_age run = ktpool_age_of_run(&worker->run, pool);
		struct task_struct *thread = worker->run.thread;

		seq_printf(m, "%-5d %-8d %-4u ", worker->id, thread->pid, task_cpu(thread));
		if (run.function)
			seq_printf(m, "running    %-8llu %ps\n", run.ms, run.function);
		else
			seq_printf(m, "%-10s -        -\n", ktpool_doing(worker));
		cond_resched();
	}
	mutex_unlock(&pool->mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ktpool_workers);

static int ktpool_usage_show(struct seq_file *m, void *unused)
{
	struct ktpool *pool = m->private;
	struct ktpool_worker *worker;
	struct ktpool_usage usage;

	mutex_lock(&pool->mutex);
	usage = pool->crew->past;
	list_for_each_entry(worker, &pool->crew->workers, link)
		ktpool_add_usage(&usage, worker);
	mutex_unlock(&pool->mutex);

	seq_printf(m, "cpu_ns %llu\n", usage.cpu);
	if (IS_ENABLED(CONFIG_SCHED_INFO))
		seq_printf(m, "runnable_ns %llu\n", usage.runnable);
	if (IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS))
		seq_printf(m, "blocked_ns %llu\n", usage.blocked);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ktpool_usage);

struct ktpool_tally {
	const void *function;
	unsigned int count;
};

struct ktpool_timer_copy {
	const void *function;
	u64 expires, period;
};

/* The waiting tasks by function. Any beyond the first so many functions go unlisted. */
struct ktpool_census {
	unsigned int waiting, listed, functions, scheduled, nr_timers;
	struct ktpool_tally tallies[KTPOOL_TASKS_LISTED];
	const void *front[KTPOOL_TASKS_LISTED];
	struct ktpool_timer_copy timers[2 * KTPOOL_TIMERS_LISTED];
};

static void ktpool_census_count(struct ktpool_census *census, const void *function)
{
	unsigned int i = 0;

	while (i < census->functions && census->tallies[i].function != function)
		i++;
	if (i == KTPOOL_TASKS_LISTED)
		return;
	census->functions = max(census->functions, i + 1);
	census->tallies[i].function = function;
	census->tallies[i].count++;
	census->listed++;
}

static void ktpool_census_take(struct ktpool_census *census, struct ktpool_lane *lane)
{
	unsigned int i, n;
	unsigned long flags;

	flags = ktpool_lane_lock(lane);
	census->waiting += lane->queue.count + lane->parked;
	census->scheduled += lane->deadlines.count;
	n = ktpool_queue_functions(&lane->queue, census->front, KTPOOL_TASKS_LISTED);
	ktpool_lane_unlock(lane, flags);
	for (i = 0; i < n; i++)
		ktpool_census_count(census, census->front[i]);
}

static int ktpool_most_first(const void *a, const void *b)
{
	return ((const struct ktpool_tally *)b)->count - ((const struct ktpool_tally *)a)->count;
}

static int ktpool_soonest_first(const void *a, const void *b)
{
	const struct ktpool_timer_copy *x = a, *y = b;

	return (x->expires > y->expires) - (x->expires < y->expires);
}

/* Merge the first of @timers into the census, which keeps the soonest. */
static void ktpool_census_timers(struct ktpool_census *census, struct ktpool_lane *lane,
				 struct timerqueue_head *timers)
{
	unsigned long flags = ktpool_lane_lock(lane);
	struct timerqueue_node *node = timerqueue_getnext(timers);

	for (int i = 0; node && i < KTPOOL_TIMERS_LISTED; i++) {
		struct ktpool_timer *timer = container_of(node, struct ktpool_timer, expiry);
		bool series = ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES;

		census->timers[census->nr_timers++] = (struct ktpool_timer_copy){
			ktpool_task_function(&timer->task), node->expires,
			series ? timer->period : 0
		};
		node = timerqueue_iterate_next(node);
	}
	ktpool_lane_unlock(lane, flags);
	sort(census->timers, census->nr_timers, sizeof(*census->timers), ktpool_soonest_first,
	     NULL);
	census->nr_timers = min_t(unsigned int, census->nr_timers, KTPOOL_TIMERS_LISTED);
}

static void ktpool_show_timers(struct seq_file *m, struct ktpool_census *census)
{
	struct ktpool_timer_copy *timer = census->timers;
	u64 now = ktime_get();

	seq_printf(m, "scheduled %u\n", census->scheduled);
	for (; timer < census->timers + census->nr_timers; timer++)
		seq_printf(m, "timer %llu %llu %ps\n",
			   div_u64(ktpool_elapsed(now, timer->expires), NSEC_PER_USEC),
			   div_u64(timer->period, NSEC_PER_USEC), timer->function);
}

static int ktpool_queue_show(struct seq_file *m, void *unused)
{
	struct ktpool_census *census = kzalloc(sizeof(*census), GFP_KERNEL);
	struct ktpool *pool = m->private;
	struct ktpool_lane *lane;
	unsigned int i;

	if (!census)
		return -ENOMEM;
	ktpool_for_each_lane(lane, pool) {
		ktpool_census_take(census, lane);
		ktpool_census_timers(census, lane, &lane->deadlines.timers);
		ktpool_census_timers(census, lane, &lane->deadlines.deferred);
	}
	sort(census->tallies, census->functions, sizeof(*census->tallies), ktpool_most_first, NULL);

	seq_printf(m, "waiting %u\nlisted %u\noldest_ms %llu\n", census->waiting, census->listed,
		   ktpool_age_of_oldest(pool).ms);
	for (i = 0; i < census->functions; i++)
		seq_printf(m, "task %u %ps\n", census->tallies[i].count,
			   census->tallies[i].function);
	ktpool_show_timers(m, census);
	kfree(census);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(ktpool_queue);

static void ktpool_show_histogram(struct seq_file *m, const char *name,
				  const struct ktpool_histogram *histogram)
{
	unsigned int i;

	seq_printf(m, "%s count %llu sum %llu p50 %llu p90 %llu p99 %llu max %llu\n", name,
		   ktpool_histogram_count(histogram), histogram->sum,
		   ktpool_histogram_percentile(histogram, 50),
		   ktpool_histogram_percentile(histogram, 90),
		   ktpool_histogram_percentile(histogram, 99), histogram->max);
	for (i = 0; i < KTPOOL_BUCKETS; i++)
		if (histogram->buckets[i])
			seq_printf(m, "%s_bucket %llu %llu %llu\n", name, ktpool_bucket_low(i),
				   ktpool_bucket_high(histogram, i), histogram->buckets[i]);
}

static int ktpool_latency_show(struct seq_file *m, void *unused)
{
	struct ktpool_histogram *sums = kcalloc(2, sizeof(*sums), GFP_KERNEL);
	bool sampling = READ_ONCE(ktpool_sampling);
	struct ktpool *pool = m->private;
	struct ktpool_lane *lane;

	if (!sums)
		return -ENOMEM;
	ktpool_for_each_lane(lane, pool) {
		if (ktpool_is_bound(lane))
			continue;
		raw_spin_lock_irq(&lane->times->lock);
		ktpool_histogram_merge(&sums[0], &lane->times->wait);
		ktpool_histogram_merge(&sums[1], &lane->times->run);
		raw_spin_unlock_irq(&lane->times->lock);
	}
	seq_printf(m, "sampling burst %u per_us %u then_one_in %u\n",
		   sampling ? KTPOOL_TIMING_BURST : 0, jiffies_to_usecs(1),
		   sampling ? KTPOOL_TIMING_ONE_IN : 0);
	ktpool_show_histogram(m, "wait", &sums[0]);
	ktpool_show_histogram(m, "run", &sums[1]);
	kfree(sums);
	return 0;
}

static int ktpool_latency_open(struct inode *inode, struct file *file)
{
	return single_open(file, ktpool_latency_show, inode->i_private);
}

static ssize_t ktpool_latency_write(struct file *file, const char __user *buf, size_t count,
				    loff_t *pos)
{
	ktpool_reset_latency(file_inode(file)->i_private);
	return count;
}

static const struct file_operations ktpool_latency_fops = {
	.owner = THIS_MODULE,
	.open = ktpool_latency_open,
	.read = seq_read,
	.write = ktpool_latency_write,
	.llseek = seq_lseek,
	.release = single_release,
};

void ktpool_debugfs_add(struct ktpool *pool)
{
	struct dentry *dir = debugfs_create_dir(pool->name, ktpool_debugfs_root);

	debugfs_create_file("stats", 0400, dir, pool, &ktpool_stats_fops);
	debugfs_create_file("config", 0400, dir, pool, &ktpool_config_fops);
	debugfs_create_file("workers", 0400, dir, pool, &ktpool_workers_fops);
	debugfs_create_file("queue", 0400, dir, pool, &ktpool_queue_fops);
	debugfs_create_file("usage", 0400, dir, pool, &ktpool_usage_fops);
	/* Root may write it all the same. Under lockdown, a mode that said so would bar reading. */
	debugfs_create_file("latency", 0400, dir, pool, &ktpool_latency_fops);
	pool->view->debugfs = dir;
}

void ktpool_debugfs_remove(struct ktpool *pool)
{
	debugfs_remove(pool->view->debugfs);
}

int ktpool_debugfs_init(void)
{
	ktpool_debugfs_root = debugfs_create_dir("ktpool", NULL);
	return 0;
}

void ktpool_debugfs_exit(void)
{
	debugfs_remove(ktpool_debugfs_root);
}
