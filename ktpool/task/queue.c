// SPDX-License-Identifier: GPL-2.0
/* The parts of a queue beyond its plain list: priorities, and tasks that go around it. */

#include "task/queue.h"

/*
 * A task has no room for a second index, by age. So the oldest of a tree is
 * found among the heads of its priorities, and this bounds that walk.
 */
#define KTPOOL_PRIORITIES_SEARCHED 64

#define ktpool_node_task(rb)	rb_entry_safe(rb, struct ktpool_task, node)

void ktpool_queue_init(struct ktpool_queue *queue, enum ktpool_order order)
{
	*queue = (struct ktpool_queue){ .order = order == KTPOOL_LOCAL ? KTPOOL_FIFO : order };
	for (int i = 0; i < ARRAY_SIZE(queue->lists); i++)
		INIT_LIST_HEAD(&queue->lists[i]);
}

/* The tree that holds the tasks of @place, or NULL if a list does. */
static struct rb_root_cached *ktpool_queue_tree(struct ktpool_queue *queue, enum ktpool_place place)
{
	if (queue->order != KTPOOL_PRIORITY || place > KTPOOL_DUE)
		return NULL;
	return &queue->trees[place - KTPOOL_QUEUED];
}

static bool ktpool_outranks(const struct ktpool_task *a, const struct ktpool_task *b)
{
	return a->priority != b->priority ? a->priority > b->priority : a->ticket < b->ticket;
}

static bool ktpool_node_outranks(struct rb_node *a, const struct rb_node *b)
{
	return ktpool_outranks(rb_entry(a, struct ktpool_task, node),
			       rb_entry(b, struct ktpool_task, node));
}

/* Add a task that has its place and its ticket. */
void ktpool_queue_add(struct ktpool_queue *queue, struct ktpool_task *task)
{
	enum ktpool_place place = ktpool_place(ktpool_task_state(task));
	struct rb_root_cached *tree = ktpool_queue_tree(queue, place);

	if (tree)
		rb_add_cached(&task->node, tree, ktpool_node_outranks);
	else if (place == KTPOOL_QUEUED && queue->order == KTPOOL_LIFO)
		list_add(&task->link, ktpool_queue_list(queue, place));
	else
		list_add_tail(&task->link, ktpool_queue_list(queue, place));
	queue->unusual += tree || place != KTPOOL_QUEUED;
	WRITE_ONCE(queue->needed, queue->needed + (place == KTPOOL_NEEDED));
	WRITE_ONCE(queue->count, queue->count + 1);
}

void ktpool_queue_remove_unusual(struct ktpool_queue *queue, struct ktpool_task *task)
{
	enum ktpool_place place = ktpool_place(ktpool_task_state(task));
	struct rb_root_cached *tree = ktpool_queue_tree(queue, place);

	if (tree)
		rb_erase_cached(&task->node, tree);
	else
		list_del(&task->link);
	queue->unusual -= tree || place != KTPOOL_QUEUED;
	WRITE_ONCE(queue->needed, queue->needed - (place == KTPOOL_NEEDED));
}

static struct ktpool_task *ktpool_first_in(struct ktpool_queue *queue, enum ktpool_place place)
{
	struct rb_root_cached *tree = ktpool_queue_tree(queue, place);

	if (tree)
		return ktpool_node_task(rb_first_cached(tree));
	return list_first_entry_or_null(ktpool_queue_list(queue, place), struct ktpool_task, link);
}

static struct ktpool_task *ktpool_older(struct ktpool_task *a, struct ktpool_task *b)
{
	return !a || (b && b->ticket < a->ticket) ? b : a;
}

/* The first of the tasks that a frozen pool holds back, or NULL. */
struct ktpool_task *ktpool_queue_first_held(struct ktpool_queue *queue)
{
	struct ktpool_task *ahead = ktpool_first_in(queue, KTPOOL_AHEAD);
	struct ktpool_task *due = ktpool_first_in(queue, KTPOOL_DUE);
	struct ktpool_task *queued = ktpool_first_in(queue, KTPOOL_QUEUED);

	if (ahead || !due || !queued || queue->order == KTPOOL_LIFO)
		return ahead ?: due ?: queued;
	if (queue->order == KTPOOL_PRIORITY)
		return ktpool_outranks(due, queued) ? due : queued;
	return ktpool_older(due, queued);
}

struct ktpool_task *ktpool_queue_first_of_all(struct ktpool_queue *queue)
{
	return ktpool_first_in(queue, KTPOOL_NEEDED) ?: ktpool_queue_first_held(queue);
}

static int ktpool_compare_priority(const void *key, const struct rb_node *node)
{
	int priority = rb_entry(node, struct ktpool_task, node)->priority;

	return (priority > *(const int *)key) - (priority < *(const int *)key);
}

static struct ktpool_task *ktpool_oldest_in(struct ktpool_queue *queue, enum ktpool_place place)
{
	struct rb_root_cached *tree = ktpool_queue_tree(queue, place);
	struct list_head *list = ktpool_queue_list(queue, place);
	struct ktpool_task *oldest = NULL;
	struct rb_node *node;

	if (place == KTPOOL_QUEUED && queue->order == KTPOOL_LIFO && !list_empty(list))
		return list_last_entry(list, struct ktpool_task, link);
	if (!tree)
		return ktpool_first_in(queue, place);

	node = rb_last(&tree->rb_root);
	for (int i = 0; node && i < KTPOOL_PRIORITIES_SEARCHED; i++) {
		node = rb_find_first(&ktpool_node_task(node)->priority, &tree->rb_root,
				     ktpool_compare_priority);
		oldest = ktpool_older(oldest, ktpool_node_task(node));
		node = rb_prev(node);
	}
	return oldest;
}

/* Of the tasks in the places up to @last, the one that has waited longest; or NULL. */
struct ktpool_task *ktpool_queue_oldest(struct ktpool_queue *queue, enum ktpool_place last)
{
	struct ktpool_task *oldest = NULL;

	for (enum ktpool_place place = KTPOOL_QUEUED; place <= last; place++)
		oldest = ktpool_older(oldest, ktpool_oldest_in(queue, place));
	return oldest;
}

/* Copy the functions of up to @max tasks from the front, and return how many. */
unsigned int ktpool_queue_functions(struct ktpool_queue *queue, const void **functions,
				    unsigned int max)
{
	struct ktpool_task *task;
	unsigned int n = 0;

	for (enum ktpool_place place = KTPOOL_NEEDED; place >= KTPOOL_QUEUED; place--) {
		struct rb_root_cached *tree = ktpool_queue_tree(queue, place);
		struct rb_node *node = tree ? rb_first_cached(tree) : NULL;

		for (; node && n < max; node = rb_next(node))
			functions[n++] = ktpool_task_function(ktpool_node_task(node));
		list_for_each_entry(task, ktpool_queue_list(queue, place), link) {
			if (n == max)
				break;
			functions[n++] = ktpool_task_function(task);
		}
	}
	return n;
}
