// SPDX-License-Identifier: GPL-2.0
/* The parts of a queue beyond its plain list: priorities, and tasks that go around it. */

#include "queue.h"

/*
 * A task has no room for a second index, by age. So the oldest of a priority
 * queue is found among the heads of its priorities, and this bounds that walk.
 */
#define KTPOOL_PRIORITIES_SEARCHED 64

#define ktpool_node_task(rb)	rb_entry_safe(rb, struct ktpool_task, node)
#define ktpool_list_head(list)	list_first_entry_or_null(list, struct ktpool_task, link)

void ktpool_queue_init(struct ktpool_queue *queue, enum ktpool_order order)
{
	INIT_LIST_HEAD(&queue->list);
	INIT_LIST_HEAD(&queue->ahead);
	INIT_LIST_HEAD(&queue->due);
	queue->tree = RB_ROOT_CACHED;
	queue->order = order == KTPOOL_LOCAL ? KTPOOL_FIFO : order;
	queue->unlisted = 0;
	WRITE_ONCE(queue->count, 0);
}

static bool ktpool_outranks(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct ktpool_task, node)->priority >
	       rb_entry(b, struct ktpool_task, node)->priority;
}

static int ktpool_compare_priority(const void *key, const struct rb_node *node)
{
	int priority = rb_entry(node, struct ktpool_task, node)->priority;

	return (priority > *(const int *)key) - (priority < *(const int *)key);
}

void ktpool_queue_add_unlisted(struct ktpool_queue *queue, struct ktpool_task *task,
			       enum ktpool_place place)
{
	if (place == KTPOOL_QUEUED)
		rb_add_cached(&task->node, &queue->tree, ktpool_outranks);
	else
		list_add_tail(&task->link, place == KTPOOL_AHEAD ? &queue->ahead : &queue->due);
	queue->unlisted++;
}

void ktpool_queue_remove_unlisted(struct ktpool_queue *queue, struct ktpool_task *task,
				  enum ktpool_place place)
{
	if (place == KTPOOL_QUEUED)
		rb_erase_cached(&task->node, &queue->tree);
	else
		list_del(&task->link);
	queue->unlisted--;
}

static struct ktpool_task *ktpool_older(struct ktpool_task *a, struct ktpool_task *b)
{
	return !a || (b && b->ticket < a->ticket) ? b : a;
}

struct ktpool_task *ktpool_queue_first_of_all(struct ktpool_queue *queue)
{
	struct ktpool_task *due = ktpool_list_head(&queue->due);
	struct ktpool_task *top = ktpool_node_task(rb_first_cached(&queue->tree));

	if (!list_empty(&queue->ahead))
		return ktpool_list_head(&queue->ahead);
	if (due && queue->order == KTPOOL_LIFO)
		return due;
	if (due && top && due->priority != top->priority)
		return due->priority > top->priority ? due : top;
	return ktpool_older(due, top ?: ktpool_list_head(&queue->list));
}

static struct ktpool_task *ktpool_oldest_in_tree(struct rb_root *tree)
{
	struct ktpool_task *oldest = NULL;
	struct rb_node *node = rb_last(tree);
	int i;

	for (i = 0; node && i < KTPOOL_PRIORITIES_SEARCHED; i++) {
		node = rb_find_first(&ktpool_node_task(node)->priority, tree,
				     ktpool_compare_priority);
		oldest = ktpool_older(oldest, ktpool_node_task(node));
		node = rb_prev(node);
	}
	return oldest;
}

/* The task that has waited longest, or NULL. With @evictable, only KTPOOL_QUEUED counts. */
struct ktpool_task *ktpool_queue_oldest(struct ktpool_queue *queue, bool evictable)
{
	struct ktpool_task *oldest;

	if (list_empty(&queue->list))
		oldest = ktpool_oldest_in_tree(&queue->tree.rb_root);
	else if (queue->order == KTPOOL_LIFO)
		oldest = list_last_entry(&queue->list, struct ktpool_task, link);
	else
		oldest = ktpool_list_head(&queue->list);
	if (evictable)
		return oldest;
	oldest = ktpool_older(oldest, ktpool_list_head(&queue->ahead));
	return ktpool_older(oldest, ktpool_list_head(&queue->due));
}

/* Copy the functions of up to @max tasks from the front, and return how many. */
unsigned int ktpool_queue_functions(struct ktpool_queue *queue, const void **functions,
				    unsigned int max)
{
	struct list_head *lists[] = { &queue->ahead, &queue->due, &queue->list };
	struct ktpool_task *task;
	unsigned int i, n = 0;
	struct rb_node *node;

	for (i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(task, lists[i], link) {
			if (n == max)
				return n;
			functions[n++] = ktpool_task_function(task);
		}
	}
	for (node = rb_first_cached(&queue->tree); node && n < max; node = rb_next(node))
		functions[n++] = ktpool_task_function(ktpool_node_task(node));
	return n;
}
