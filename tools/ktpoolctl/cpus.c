// SPDX-License-Identifier: GPL-2.0
/* Sets of CPUs, in the two forms that the setting "cpus" has: "0-3,6" and "0x0000004f". */
#include <ctype.h>

#include "ktpoolctl.h"

constexpr int GROUP_BITS = 32;
constexpr int DIGIT_BITS = 4;

/* From the last digit, which has CPU 0. A comma ends a group, however few its digits. */
static bool bitmap_parse(struct cpus *cpus, const char *digits)
{
	unsigned int cpu = 0, group_end = GROUP_BITS;

	for (size_t i = strlen(digits); i--;) {
		char digit[] = { digits[i], '\0' };

		if (*digit == ',') {
			cpu = group_end;
			group_end += GROUP_BITS;
			continue;
		}
		if (!isxdigit((unsigned char)*digit) || cpu >= MAX_CPUS)
			return false;
		if (cpu == group_end)
			group_end += GROUP_BITS;
		for (int bit = 0; bit < DIGIT_BITS; bit++)
			cpus->has[cpu++] = strtoul(digit, NULL, 16) >> bit & 1;
	}
	return true;
}

static bool list_parse(struct cpus *cpus, const char *text)
{
	while (*(text += strspn(text, ", \t\n"))) {
		unsigned long first, last;
		char *end;

		if (!isdigit((unsigned char)*text))
			return false;
		first = strtoul(text, &end, 10);
		last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
		if (first > last || last >= MAX_CPUS || end[-1] == '-')
			return false;
		memset(cpus->has + first, true, last - first + 1);
		text = end;
	}
	return true;
}

/* False for anything else, such as the strides that the kernel takes but never prints. */
bool cpus_parse(struct cpus *cpus, const char *text)
{
	*cpus = (struct cpus){};
	return strncasecmp(text, "0x", 2) ? list_parse(cpus, text) : bitmap_parse(cpus, text + 2);
}

static char *list_text(const struct cpus *cpus)
{
	char *text = xasprintf("%s", "");

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		int first = cpu;

		if (!cpus->has[cpu])
			continue;
		while (cpu + 1 < MAX_CPUS && cpus->has[cpu + 1])
			cpu++;
		append(&text, "%s%d", *text ? "," : "", first);
		if (cpu > first)
			append(&text, "-%d", cpu);
	}
	return text;
}

static char *bitmap_text(const struct cpus *cpus)
{
	char *text = xasprintf("%s", "");

	for (int first = MAX_CPUS - GROUP_BITS; first >= 0; first -= GROUP_BITS) {
		unsigned int group = 0;

		for (int bit = 0; bit < GROUP_BITS; bit++)
			group |= (unsigned int)cpus->has[first + bit] << bit;
		if (group || *text)
			append(&text, "%s%08x", *text ? "," : "0x", group);
	}
	return text;
}

/* A list, unless it is long and the bitmap shorter. Any set fits in one write to sysfs. */
char *cpus_text(const struct cpus *cpus)
{
	char *list = list_text(cpus), *bitmap = bitmap_text(cpus);
	bool as_list = strlen(list) <= LONG_CPU_LIST || strlen(list) <= strlen(bitmap);

	free(as_list ? bitmap : list);
	return as_list ? list : bitmap;
}
