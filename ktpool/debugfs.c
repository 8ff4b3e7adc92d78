// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/debug/ktpool/<name>/. No file prints under a raw lock. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "debugfs.h"
#include "settings.h"
#include "stats.h"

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
	return READ_ONCE(worker->asleep) ? "idle" : "searching";
}

static int ktpool_workers_show(struct seq_file *m, void *unused)
{
	struct ktpool *pool = m->private;
	struct ktpool_worker *worker;

	seq_puts(m, "id    pid      cpu  state      ms       function\n");
	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, link) {
		struct ktpool_sighting run = ktpool_sight_run(worker);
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

struct ktpool_tally {
	const void *function;
	unsigned int count;
};

/* The waiting tasks by function. Any beyond the first so many functions go unlisted. */
struct ktpool_census {
	unsigned int waiting, listed, functions;
	struct ktpool_tally tallies[KTPOOL_TASKS_LISTED];
	const void *front[KTPOOL_TASKS_LISTED];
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
	n = ktpool_queue_functions(&lane->queue, census->front, KTPOOL_TASKS_LISTED);
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	for (i = 0; i < n; i++)
		ktpool_census_count(census, census->front[i]);
}

static int ktpool_most_first(const void *a, const void *b)
{
	return ((const struct ktpool_tally *)b)->count - ((const struct ktpool_tally *)a)->count;
}

static void ktpool_show_timers(struct seq_file *m, struct ktpool *pool)
{
	struct {
		const void *function;
		u64 expires, period;
	} next[KTPOOL_TIMERS_LISTED];
	unsigned int i, n = 0, scheduled;
	struct ktpool_timer *timer;
	u64 now = ktime_get();

	raw_spin_lock_irq(&pool->lanes->lock);
	scheduled = pool->deadlines.count;
	timer = ktpool_deadlines_first(&pool->deadlines);
	for (; timer && n < ARRAY_SIZE(next); n++) {
		next[n].function = ktpool_task_function(&timer->task);
		next[n].expires = timer->deadline.expires;
		next[n].period = ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES ?
				 timer->period : 0;
		timer = ktpool_deadline_timer(timerqueue_iterate_next(&timer->deadline));
	}
	raw_spin_unlock_irq(&pool->lanes->lock);

	seq_printf(m, "scheduled %u\n", scheduled);
	for (i = 0; i < n; i++)
		seq_printf(m, "timer %llu %llu %ps\n",
			   div_u64(ktpool_elapsed(now, next[i].expires), NSEC_PER_USEC),
			   div_u64(next[i].period, NSEC_PER_USEC), next[i].function);
}

static int ktpool_queue_show(struct seq_file *m, void *unused)
{
	struct ktpool_census *census = kzalloc(sizeof(*census), GFP_KERNEL);
	struct ktpool *pool = m->private;
	struct ktpool_lane *lane;
	unsigned int i;

	if (!census)
		return -ENOMEM;
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		ktpool_census_take(census, lane);
	sort(census->tallies, census->functions, sizeof(*census->tallies), ktpool_most_first, NULL);

	seq_printf(m, "waiting %u\nlisted %u\noldest_ms %llu\n", census->waiting, census->listed,
		   ktpool_sight_oldest(pool).ms);
	for (i = 0; i < census->functions; i++)
		seq_printf(m, "task %u %ps\n", census->tallies[i].count,
			   census->tallies[i].function);
	kfree(census);
	ktpool_show_timers(m, pool);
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
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		raw_spin_lock_irq(&lane->lock);
		ktpool_histogram_merge(&sums[0], &lane->wait_time);
		ktpool_histogram_merge(&sums[1], &lane->run_time);
		raw_spin_unlock_irq(&lane->lock);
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
	struct ktpool *pool = file_inode(file)->i_private;
	struct ktpool_lane *lane;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		raw_spin_lock_irq(&lane->lock);
		memset(&lane->wait_time, 0, sizeof(lane->wait_time));
		memset(&lane->run_time, 0, sizeof(lane->run_time));
		raw_spin_unlock_irq(&lane->lock);
	}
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
	debugfs_create_file("latency", 0600, dir, pool, &ktpool_latency_fops);
	pool->debugfs = dir;
}

void ktpool_debugfs_remove(struct ktpool *pool)
{
	debugfs_remove(pool->debugfs);
}

void ktpool_debugfs_init(void)
{
	ktpool_debugfs_root = debugfs_create_dir("ktpool", NULL);
}

void ktpool_debugfs_exit(void)
{
	debugfs_remove(ktpool_debugfs_root);
}
