// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>

#include "machine.h"

#define TEXT_LEN 32

/* A case runs in a kernel thread, which on 7.3 sees no files unless it asks. */
static struct file *open_file(const char *path, int flags)
{
	struct file *file;

#ifdef scoped_with_init_fs
	scoped_with_init_fs()
#endif
		file = filp_open(path, flags, 0);
	return file;
}

bool write_file(const char *path, const char *text)
{
	struct file *file = open_file(path, O_WRONLY);
	ssize_t written;

	if (IS_ERR(file))
		return false;
	written = kernel_write(file, text, strlen(text), &(loff_t){ 0 });
	filp_close(file, NULL);
	return written == strlen(text);
}

/* Leaves @text empty if the file cannot be read. */
static void read_file(const char *path, char text[TEXT_LEN])
{
	struct file *file = open_file(path, O_RDONLY);

	memset(text, 0, TEXT_LEN);
	if (IS_ERR(file))
		return;
	kernel_read(file, text, TEXT_LEN - 1, &(loff_t){ 0 });
	filp_close(file, NULL);
}

bool file_says(const char *path, const char *text)
{
	char found[TEXT_LEN];

	read_file(path, found);
	return sysfs_streq(found, text);
}

long kernel_warnings(struct kunit *test)
{
	char text[TEXT_LEN];
	long count;

	read_file("/sys/kernel/warn_count", text);
	KUNIT_ASSERT_EQ(test, kstrtol(text, 10, &count), 0);
	return count;
}

static bool hogging;

static long hog(struct job *unused)
{
	sched_set_fifo_low(current);
	while (READ_ONCE(hogging) && !READ_ONCE(fx->closing))
		cond_resched();
	return 0;
}

void start_hog(struct kunit *test, int cpu)
{
	struct actor *actor;

	sched_set_fifo(current);
	WRITE_ONCE(hogging, true);
	actor = spawn_on(test, cpu, hog, 0);
	AWAIT(test, READ_ONCE(actor->thread->policy) == SCHED_FIFO);
}

/* This reaps the case's other actors too. */
void stop_hogs(void)
{
	WRITE_ONCE(hogging, false);
	reap_actors();
	sched_set_normal(current, 0);
}

static void plug_in(void *cpu)
{
	if (add_cpu((long)cpu) < 0)
		pr_err("CPU %ld stays offline\n", (long)cpu);
}

int unplug_far_cpu(struct kunit *test)
{
	long cpu = far_cpu();

	if (!IS_ENABLED(CONFIG_HOTPLUG_CPU))
		kunit_skip(test, "needs CONFIG_HOTPLUG_CPU");
	need_two_cpus(test);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, plug_in, (void *)cpu), 0);
	KUNIT_ASSERT_EQ(test, remove_cpu(cpu), 0);
	return cpu;
}

void replug(struct kunit *test, int cpu)
{
	kunit_release_action(test, plug_in, (void *)(long)cpu);
	KUNIT_ASSERT_TRUE(test, cpu_online(cpu));
}
