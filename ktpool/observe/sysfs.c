// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/ktpool/<name>/, and the uevents that come from it. */

#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "compat.h"
#include "observe/observe.h"
#include "observe/settings.h"

/* Apart from its pool, because a kobject is freed in its own time. */
struct ktpool_directory {
	struct kobject kobj;
	struct ktpool *pool;		/* valid until kobject_del() returns */
};

struct ktpool_attribute {
	struct attribute attr;
	int (*show)(struct ktpool *pool, const char *name, char *buf);
	int (*parse)(struct ktpool_typed_change *typed, const char *name, char *text);
};

static struct kset *ktpool_kset;

static struct ktpool *ktpool_of(const struct kobject *kobj)
{
	return container_of(kobj, const struct ktpool_directory, kobj)->pool;
}

/* The caller holds the pool's mutex. */
static int ktpool_emit_setting(struct ktpool *pool, const struct ktpool_setting *setting,
			       char *buf, int len)
{
	len += ktpool_format_setting(buf + len, PAGE_SIZE - 1 - len, setting, &pool->tuning);
	return len + sysfs_emit_at(buf, len, "\n");
}

static int setting_show(struct ktpool *pool, const char *name, char *buf)
{
	int len;

	mutex_lock(&pool->mutex);
	len = ktpool_emit_setting(pool, ktpool_find_setting(name), buf, 0);
	mutex_unlock(&pool->mutex);
	return len;
}

static int settings_show(struct ktpool *pool, const char *name, char *buf)
{
	int i, len = 0;

	mutex_lock(&pool->mutex);
	for (i = 0; i < KTPOOL_NR_SETTINGS; i++) {
		len += sysfs_emit_at(buf, len, "%s=", ktpool_settings[i].name);
		len = ktpool_emit_setting(pool, &ktpool_settings[i], buf, len);
	}
	mutex_unlock(&pool->mutex);
	return len;
}

static int size_range_show(struct ktpool *pool, const char *name, char *buf)
{
	struct ktpool_tuning tuning;

	ktpool_get_tuning(pool, &tuning, NULL);
	return sysfs_emit(buf, "%u %u\n", tuning.core_size, tuning.max_size);
}

static int policy_show(struct ktpool *pool, const char *name, char *buf)
{
	int i, len = 0, policy = READ_ONCE(pool->tuning.policy);

	for (i = 0; i < KTPOOL_NR_POLICIES; i++)
		if (pool->allowed_policies & BIT(i))
			len += sysfs_emit_at(buf, len, i == policy ? "[%s] " : "%s ",
					     ktpool_policy_names[i]);
	buf[len - 1] = '\n';
	return len;
}

static int last_refusal_show(struct ktpool *pool, const char *name, char *buf)
{
	int len;

	mutex_lock(&pool->mutex);
	len = sysfs_emit(buf, "%s\n", pool->refusal);
	mutex_unlock(&pool->mutex);
	return len;
}

static const char *const ktpool_state_names[] = {
	"running", "shutdown", "stop", "tidying", "terminated",
};

static const char *const ktpool_order_names[] = { "fifo", "lifo", "priority", "local" };

static const char *ktpool_owner_name(struct ktpool *pool)
{
	return module_name(pool->owner);
}

#define KTPOOL_ATTR(_name, _mode, _show, _parse)			\
	(&((struct ktpool_attribute){					\
		{ .name = #_name, .mode = _mode }, _show, _parse	\
	}).attr)
#define KTPOOL_ATTR_RO(name)		KTPOOL_ATTR(name, 0444, name##_show, NULL)

#define KTPOOL_SHOW_TEXT(_name, _text)							\
	static int _name##_show(struct ktpool *pool, const char *name, char *buf)	\
	{										\
		return sysfs_emit(buf, "%s\n", _text);					\
	}

#define KTPOOL_SHOW_STAT(_name)								\
	static int _name##_show(struct ktpool *pool, const char *name, char *buf)	\
	{										\
		struct ktpool_stats stats;						\
											\
		ktpool_get_stats(pool, &stats);						\
		return sysfs_emit(buf, "%llu\n", (u64)stats._name);			\
	}

KTPOOL_SHOW_TEXT(state, ktpool_state_names[ktpool_state(pool)])
KTPOOL_SHOW_TEXT(order, ktpool_order_names[pool->order])
KTPOOL_SHOW_TEXT(owner, ktpool_owner_name(pool))
KTPOOL_SHOW_TEXT(base_name, pool->base_name)
KTPOOL_SHOW_TEXT(limited_by, ktpool_limited_by(pool))
KTPOOL_SHOW_STAT(pool_size)
KTPOOL_SHOW_STAT(active)
KTPOOL_SHOW_STAT(queued)
KTPOOL_SHOW_STAT(rejected)

static struct attribute *ktpool_attrs[] = {
	KTPOOL_ATTR(size_range, 0644, size_range_show, ktpool_parse_size_range),
	KTPOOL_ATTR(settings, 0644, settings_show, ktpool_parse_settings),
	KTPOOL_ATTR(reset_latency, 0200, NULL, ktpool_parse_reset),
	KTPOOL_ATTR_RO(last_refusal),
	KTPOOL_ATTR_RO(state),
	KTPOOL_ATTR_RO(order),
	KTPOOL_ATTR_RO(owner),
	KTPOOL_ATTR_RO(base_name),
	KTPOOL_ATTR_RO(limited_by),
	KTPOOL_ATTR_RO(pool_size),
	KTPOOL_ATTR_RO(active),
	KTPOOL_ATTR_RO(queued),
	KTPOOL_ATTR_RO(rejected),
	NULL,
};

/* Each setting's file, from the table of settings. */
static struct ktpool_attribute ktpool_setting_files[KTPOOL_NR_SETTINGS];
static struct attribute *ktpool_setting_attrs[KTPOOL_NR_SETTINGS + 1];

static const struct attribute_group *ktpool_groups[] = {
	&(const struct attribute_group){ .attrs = ktpool_setting_attrs },
	&(const struct attribute_group){ .attrs = ktpool_attrs },
	NULL,
};

static ssize_t ktpool_attr_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	struct ktpool_attribute *file = container_of(attr, struct ktpool_attribute, attr);
	struct ktpool *pool = ktpool_of(kobj);

	ktpool_follow_housekeeping(pool);
	return file->show ? file->show(pool, attr->name, buf) : -EACCES;
}

static ssize_t ktpool_attr_store(struct kobject *kobj, struct attribute *attr, const char *buf,
				 size_t count)
{
	struct ktpool_attribute *file = container_of(attr, struct ktpool_attribute, attr);
	struct ktpool *pool = ktpool_of(kobj);
	struct ktpool_typed_change *typed;
	int error;

	typed = kzalloc(struct_size(typed, text, count + 1), GFP_KERNEL);
	if (!typed)
		return -ENOMEM;
	typed->change.by_operator = true;
	string_lower(typed->text, buf);

	/* sysfs cuts a longer write to a page, and we would act on its first part. */
	if (count >= PAGE_SIZE || strlen(buf) != count)
		error = ktpool_refuse(&typed->change, -EINVAL,
				      "%s takes text, under %lu bytes", attr->name, PAGE_SIZE);
	else
		error = file->parse(typed, attr->name, typed->text);
	if (error)
		ktpool_report_refusal(pool, &typed->change, error);
	else if (typed->reset_latency)
		ktpool_reset_latency(pool);
	else
		error = ktpool_apply(pool, &typed->change);
	kfree(typed);
	return error ?: count;
}

static void ktpool_directory_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct ktpool_directory, kobj));
}

static const struct sysfs_ops ktpool_sysfs_ops = {
	.show = ktpool_attr_show,
	.store = ktpool_attr_store,
};

static const struct kobj_type ktpool_ktype = {
	.release = ktpool_directory_release,
	.sysfs_ops = &ktpool_sysfs_ops,
	.default_groups = ktpool_groups,
};

static int ktpool_uevent(ktpool_uevent_const struct kobject *kobj, struct kobj_uevent_env *env)
{
	struct ktpool *pool = ktpool_of(kobj);

	return add_uevent_var(env, "KTPOOL_NAME=%s", pool->base_name) ?:
	       add_uevent_var(env, "KTPOOL_OWNER=%s", ktpool_owner_name(pool));
}

static const struct kset_uevent_ops ktpool_uevent_ops = {
	.uevent = ktpool_uevent,
};

int ktpool_sysfs_add(struct ktpool *pool)
{
	struct ktpool_directory *directory = kzalloc(sizeof(*directory), GFP_KERNEL);
	int error;

	if (!directory)
		return -ENOMEM;
	directory->pool = pool;
	directory->kobj.kset = ktpool_kset;
	error = kobject_init_and_add(&directory->kobj, &ktpool_ktype, NULL, "%s", pool->name);
	if (error) {
		kobject_put(&directory->kobj);
		return error;
	}
	mutex_lock(&pool->view->mutex);
	pool->view->sysfs = &directory->kobj;
	mutex_unlock(&pool->view->mutex);
	return 0;
}

/* This waits for the files' handlers, and sends "remove" if "add" was sent. */
void ktpool_sysfs_remove(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}

void ktpool_sysfs_alarm(struct ktpool *pool, const char *alarm)
{
	char variable[32], *env[] = { variable, NULL };

	snprintf(variable, sizeof(variable), "KTPOOL_ALARM=%s", alarm);
	kobject_uevent_env(pool->view->sysfs, KOBJ_CHANGE, env);
}

int ktpool_sysfs_init(void)
{
	for (int i = 0; i < KTPOOL_NR_SETTINGS; i++) {
		ktpool_setting_files[i] = (struct ktpool_attribute){
			{ .name = ktpool_settings[i].name, .mode = 0644 },
			ktpool_settings[i].type == KTPOOL_POLICY ? policy_show : setting_show,
			ktpool_parse_setting,
		};
		ktpool_setting_attrs[i] = &ktpool_setting_files[i].attr;
	}
	ktpool_kset = kset_create_and_add("ktpool", &ktpool_uevent_ops, kernel_kobj);
	return ktpool_kset ? 0 : -ENOMEM;
}

void ktpool_sysfs_exit(void)
{
	kset_unregister(ktpool_kset);
}
