/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_SETTINGS_H
#define KTPOOL_SETTINGS_H

#include "pool/tune.h"

/* A change that an operator typed, with its text and room for its CPU list. */
struct ktpool_typed_change {
	struct ktpool_change change;
	bool reset_latency;		/* in place of the change */
	struct cpumask cpus;
	char text[];
};

int ktpool_format_setting(char *buf, size_t size, const struct ktpool_setting *setting,
			  const struct ktpool_tuning *tuning);
const struct ktpool_setting *ktpool_find_setting(const char *name);
int ktpool_parse_setting(struct ktpool_typed_change *typed, const char *name, char *text);
int ktpool_parse_size_range(struct ktpool_typed_change *typed, const char *name, char *text);
int ktpool_parse_reset(struct ktpool_typed_change *typed, const char *name, char *text);
int ktpool_parse_settings(struct ktpool_typed_change *typed, const char *name, char *text);

#endif /* KTPOOL_SETTINGS_H */
