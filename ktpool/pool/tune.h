/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that can change: one table, and one validation for code and operators. */
#ifndef KTPOOL_TUNE_H
#define KTPOOL_TUNE_H

#include "pool/pool.h"

#define KTPOOL_NR_SETTINGS	12
#define KTPOOL_NR_POLICIES	(KTPOOL_CUSTOM + 1)

enum ktpool_setting_type {
	KTPOOL_NUMBER,
	KTPOOL_SIGNED,
	KTPOOL_SWITCH,
	KTPOOL_CAPACITY,
	KTPOOL_POLICY,
	KTPOOL_CPU_LIST,
};

/* A field of struct ktpool_tuning. Its index in the table is its bit in enum ktpool_tunable. */
struct ktpool_setting {
	const char *name;
	enum ktpool_setting_type type;
	size_t offset;
	s64 min, max;
};

/* A change on its way in. */
struct ktpool_change {
	struct ktpool_tuning to;
	unsigned int which;		/* enum ktpool_tunable */
	bool by_operator;
	char cause[KTPOOL_CAUSE_SIZE];	/* of its refusal */
};

extern const struct ktpool_setting ktpool_settings[KTPOOL_NR_SETTINGS];
extern const char *const ktpool_policy_names[KTPOOL_NR_POLICIES];

s64 ktpool_setting_get(const struct ktpool_setting *setting, const struct ktpool_tuning *tuning);
void ktpool_setting_put(const struct ktpool_setting *setting, struct ktpool_tuning *tuning,
			s64 value);
__printf(3, 4) int ktpool_refuse(struct ktpool_change *change, int error, const char *fmt, ...);
int ktpool_check_range(struct ktpool_change *change, const struct ktpool_setting *setting,
		       s64 value);
const char *ktpool_queue_kind(unsigned int capacity);
int ktpool_check_tuning(struct ktpool_change *change);
void ktpool_store_tuning(struct ktpool *pool, const struct ktpool_change *change);
int ktpool_report_refusal(struct ktpool *pool, struct ktpool_change *change, int error);
int ktpool_apply(struct ktpool *pool, struct ktpool_change *change);

#endif /* KTPOOL_TUNE_H */
