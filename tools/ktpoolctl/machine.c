// SPDX-License-Identifier: GPL-2.0
/* How much CPU time went unused over an interval, inside a pool's mask and outside it. */
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "ktpoolctl.h"

/* The CPUs that these list were set aside for other work, and are never advised. */
static const char *const isolation_files[] = {
	"/sys/devices/system/cpu/isolated",
	"/sys/devices/system/cpu/nohz_full",
	"/sys/fs/cgroup/cpuset.cpus.isolated",
};

struct machine {
	double taken;
	double ticks;			/* of all CPUs, idle or not */
	double idle[MAX_CPUS];		/* in ticks */
	struct cpus online, isolated;
};

/* Empty if the kernel has no such file. */
static char *text_read(const char *file)
{
	char *path = root_path(file), *text = file_read(AT_FDCWD, path);

	free(path);
	return text ?: xasprintf("%s", "");
}

static void isolated_add(struct machine *machine, const char *file)
{
	char *text = text_read(file);
	struct cpus listed;

	if (cpus_parse(&listed, text))
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			machine->isolated.has[cpu] |= listed.has[cpu];
	free(text);
}

static void stat_line_add(struct machine *machine, const char *line)
{
	double user, nice, system, idle, iowait;
	unsigned int cpu;

	/* The line of totals has no number after "cpu". */
	if (!strncmp(line, "cpu ", strlen("cpu ")))
		return;
	if (sscanf(line, "cpu%u %lf %lf %lf %lf %lf", &cpu, &user, &nice, &system, &idle,
		   &iowait) != 6 || cpu >= MAX_CPUS)
		return;
	machine->online.has[cpu] = true;
	machine->idle[cpu] = idle + iowait;
	machine->ticks += user + nice + system + idle + iowait;
}

/* The caller frees it. */
struct machine *machine_read(void)
{
	struct machine *machine = must(calloc(1, sizeof(*machine)));
	char *text = text_read("/proc/stat"), *rest = text, *line;

	machine->taken = now();
	while ((line = next_line(&rest)))
		stat_line_add(machine, line);
	free(text);
	for (size_t i = 0; i < countof(isolation_files); i++)
		isolated_add(machine, isolation_files[i]);
	return machine;
}

/*
 * The CPUs that @mask has "allowed", how many of them were "idle" on average, and how
 * many were "idle_outside" it, which the "widest" mask would add. NULL if time stood
 * still, as in a copy of a machine's files.
 */
json_t *machine_since(const struct machine *machine, const struct machine *old, const char *mask)
{
	double ticks = (machine->taken - old->taken) * sysconf(_SC_CLK_TCK), idle = 0, outside = 0;
	struct cpus cpus;
	int allowed = 0;
	json_t *result;
	char *widest;

	if (machine->ticks == old->ticks || !cpus_parse(&cpus, mask))
		return NULL;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		double share = MIN(MAX(machine->idle[cpu] - old->idle[cpu], 0) / ticks, 1);

		if (!machine->online.has[cpu] || !old->online.has[cpu])
			continue;
		if (cpus.has[cpu]) {
			allowed++;
			idle += share;
		} else if (!machine->isolated.has[cpu]) {
			cpus.has[cpu] = true;
			outside += share;
		}
	}
	/* With all of its own offline, the kernel runs a pool on any CPU. */
	if (!allowed)
		return NULL;
	widest = cpus_text(&cpus);
	result = json_pack("{sisfsfss}", "allowed", allowed, "idle", idle, "idle_outside", outside,
			   "widest", widest);
	free(widest);
	return result;
}
