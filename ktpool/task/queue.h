/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that a worker could take now, in the order that it would.
 *
 * There is a list for each ready place. In a priority queue, the two places that
 * go by the order have a tree each instead. The caller does all locking; only the
 * counts may be read without it. No operation takes longer than O(log n).
 */
#ifndef KTPOOL_QUEUE_H
#define KTPOOL_QUEUE_H

#include <linux/list.h>
#include <linux/rbtree.h>

#include "task/task.h"

struct ktpool_queue {
	unsigned int count;		/* of all tasks here */
	unsigned int unusual;		/* of those that are not on the list of KTPOOL_QUEUED */
	unsigned int needed;		/* of those that are KTPOOL_NEEDED */
	enum ktpool_order order;	/* KTPOOL_LOCAL is FIFO here */
	struct list_head lists[KTPOOL_NEEDED];		/* by place, less 1; next first */
	struct rb_root_cached trees[KTPOOL_DUE];	/* likewise */
};

void ktpool_queue_init(struct ktpool_queue *queue, enum ktpool_order order);
void ktpool_queue_add(struct ktpool_queue *queue, struct ktpool_task *task);
void ktpool_queue_remove_unusual(struct ktpool_queue *queue, struct ktpool_task *task);
struct ktpool_task *ktpool_queue_first_of_all(struct ktpool_queue *queue);
struct ktpool_task *ktpool_queue_first_held(struct ktpool_queue *queue);
struct ktpool_task *ktpool_queue_oldest(struct ktpool_queue *queue, enum ktpool_place last);
unsigned int ktpool_queue_functions(struct ktpool_queue *queue, const void **functions,
				    unsigned int max);

static inline struct list_head *ktpool_queue_list(struct ktpool_queue *queue,
						  enum ktpool_place place)
{
	return &queue->lists[place - KTPOOL_QUEUED];
}

/* Add a list of @n tasks that are KTPOOL_QUEUED to a FIFO queue. */
static inline void ktpool_queue_append(struct ktpool_queue *queue, struct list_head *tasks,
				       unsigned int n)
{
	list_splice_tail_init(tasks, ktpool_queue_list(queue, KTPOOL_QUEUED));
	WRITE_ONCE(queue->count, queue->count + n);
}

static inline void ktpool_queue_remove(struct ktpool_queue *queue, struct ktpool_task *task)
{
	if (unlikely(queue->unusual))
		ktpool_queue_remove_unusual(queue, task);
	else
		list_del(&task->link);
	WRITE_ONCE(queue->count, queue->count - 1);
}

/* The next task to run, or NULL. */
static inline struct ktpool_task *ktpool_queue_first(struct ktpool_queue *queue)
{
	if (unlikely(queue->unusual))
		return ktpool_queue_first_of_all(queue);
	return list_first_entry_or_null(ktpool_queue_list(queue, KTPOOL_QUEUED),
					struct ktpool_task, link);
}

#endif /* KTPOOL_QUEUE_H */
