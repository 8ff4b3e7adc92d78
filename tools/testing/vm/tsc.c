// SPDX-License-Identifier: GPL-2.0
/*
 * Print the rate of this machine's time stamp counter in kHz, which is also a
 * guest's. A guest that measures it while the host is busy can be wrong by a
 * factor of 30, and then so is each of its clocks.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct reading {
	double ms, ticks;
};

/* Try again if this process was preempted between the two clocks. */
static struct reading read_clocks(void)
{
	unsigned long long ticks;
	struct timespec now;

	do {
		ticks = __builtin_ia32_rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while (__builtin_ia32_rdtsc() - ticks > 20000);
	return (struct reading){ now.tv_sec * 1e3 + now.tv_nsec / 1e6, ticks };
}

int main(void)
{
	struct reading start = read_clocks(), end;

	usleep(50000);
	end = read_clocks();
	printf("%.0f\n", (end.ticks - start.ticks) / (end.ms - start.ms));
	return 0;
}
