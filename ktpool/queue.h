/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that a worker could take now, in the order that it would.
 *
 * The caller does all locking. Only @count may be read without it. No operation
 * takes longer than O(log n).
 */
#ifndef KTPOOL_QUEUE_H
#define KTPOOL_QUEUE_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "task.h"

struct ktpool_queue {
	struct list_head list;		/* KTPOOL_QUEUED, next first */
	unsigned int count;		/* of all tasks here */
	unsigned int unlisted;		/* of those that are not on @list */
	enum ktpool_order order;	/* KTPOOL_LOCAL is FIFO here */
	struct rb_root_cached tree;	/* KTPOOL_QUEUED, in place of @list by priority */
	struct list_head ahead;		/* KTPOOL_AHEAD, oldest first */
	struct list_head due;		/* KTPOOL_DUE, oldest first */
};

void ktpool_queue_init(struct ktpool_queue *queue, enum ktpool_order order);
void ktpool_queue_add_unlisted(struct ktpool_queue *queue, struct ktpool_task *task,
			       enum ktpool_place place);
void ktpool_queue_remove_unlisted(struct ktpool_queue *queue, struct ktpool_task *task,
				  enum ktpool_place place);
struct ktpool_task *ktpool_queue_first_of_all(struct ktpool_queue *queue);
struct ktpool_task *ktpool_queue_oldest(struct ktpool_queue *queue, bool evictable);
unsigned int ktpool_queue_functions(struct ktpool_queue *queue, const void **functions,
				    unsigned int max);

static inline bool ktpool_queue_lists(struct ktpool_queue *queue, enum ktpool_place place)
{
	return likely(place == KTPOOL_QUEUED && queue->order != KTPOOL_PRIORITY);
}

static inline void ktpool_queue_add(struct ktpool_queue *queue, struct ktpool_task *task,
				    enum ktpool_place place)
{
	if (!ktpool_queue_lists(queue, place))
		ktpool_queue_add_unlisted(queue, task, place);
	else if (queue->order == KTPOOL_LIFO)
		list_add(&task->link, &queue->list);
	else
		list_add_tail(&task->link, &queue->list);
	WRITE_ONCE(queue->count, queue->count + 1);
}

/* Add a list of @n tasks that are KTPOOL_QUEUED to a FIFO queue. */
static inline void ktpool_queue_append(struct ktpool_queue *queue, struct list_head *tasks,
				       unsigned int n)
{
	list_splice_tail_init(tasks, &queue->list);
	WRITE_ONCE(queue->count, queue->count + n);
}

static inline void ktpool_queue_remove(struct ktpool_queue *queue, struct ktpool_task *task,
				       enum ktpool_place place)
{
	if (ktpool_queue_lists(queue, place))
		list_del(&task->link);
	else
		ktpool_queue_remove_unlisted(queue, task, place);
	WRITE_ONCE(queue->count, queue->count - 1);
}

/* The next task to run, or NULL. */
static inline struct ktpool_task *ktpool_queue_first(struct ktpool_queue *queue)
{
	if (unlikely(queue->unlisted))
		return ktpool_queue_first_of_all(queue);
	return list_first_entry_or_null(&queue->list, struct ktpool_task, link);
}

#endif /* KTPOOL_QUEUE_H */
