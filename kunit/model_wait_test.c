// SPDX-License-Identifier: GPL-2.0
/*
 * Random trees of futures, stages, batches, nested waits and stop requests, beside
 * a naive recursive evaluation. The pool starts too small, and may be frozen halfway.
 *
 * A roomy pool may grow to a worker for each wait. A tight one may not, and so its
 * tasks wait only in batches, which can help themselves. Neither may ever deadlock.
 */
#include "dice.h"
#include "suspend.h"

#define PROGRAMS	8
#define MOST_NODES	16
#define MOST_CHILDREN	3

enum kind {
	/* Leaves */
	CALL,
	DELAYED,
	PROMISE,	/* which the case completes */
	STOPPED,	/* a batch whose calls end only when the case stops its caller */
	FLUSH,		/* a task that submits and flushes another */
	/* These have one child. */
	THEN,
	HANDLE,
	FAN,		/* many stages */
	ANY,		/* of a promise that is never kept, and the child */
	JOIN,
	TIMED_WAIT,
	/* These have several. */
	ALL,
	BATCH,		/* a call for each child, and many more */
	NR_KINDS
};

struct node {
	enum kind kind;
	long value;
	unsigned int width, nr_children;
	struct node *children[MOST_CHILDREN];

	struct ktpool_future *future;	/* once it is launched */
	struct ktpool_timer timer;
	atomic_t runs;
	bool served;
};

static struct node nodes[MOST_NODES];
static unsigned int nr_nodes;
static bool tight;

/* The model */

static long mix(long a, long b)
{
	return (a * 31 + b) & 0xffffff;
}

static long model_result(const struct node *node)
{
	long result = node->value, first = node->nr_children ? model_result(node->children[0]) : 0;

	switch (node->kind) {
	case STOPPED:
		return -EINTR;
	case THEN:
		return first < 0 ? first : mix(first, node->value);
	case HANDLE:
	case JOIN:
	case TIMED_WAIT:
		return mix(first, node->value);
	case FAN:
		return 0;
	case ANY:
		return 1;
	case ALL:
		for (int i = 0; i < node->nr_children; i++)
			if (model_result(node->children[i]) < 0)
				return model_result(node->children[i]);
		return 0;
	case BATCH:
		for (int i = 0; i < node->nr_children; i++)
			result = mix(result, model_result(node->children[i]));
		for (int i = 0; i < node->width; i++)
			result = mix(result, node->value);
		return result;
	default:
		return result;
	}
}

static bool ran_as_in_the_model(const struct node *node)
{
	int runs = atomic_read(&node->runs);

	switch (node->kind) {
	case STOPPED:
		return runs >= 1 && runs <= node->width;
	case THEN:
		return runs == (model_result(node->children[0]) >= 0);
	case FAN:
	case BATCH:
		return runs == node->width;
	case PROMISE:
	case ANY:
	case ALL:
		return !runs;
	default:
		return runs == 1;
	}
}

/* The same tree, on the pool */

static struct ktpool_future *launch(struct node *node);

static long leaf(void *arg)
{
	struct node *node = arg;

	atomic_inc(&fx->count);
	atomic_inc(&node->runs);
	return node->value;
}

static long stage(long input, void *node)
{
	return mix(input, leaf(node));
}

static long stay_until_stopped(void *node)
{
	leaf(node);
	return op_wait_for_stop(NULL);
}

static void flushed_run(struct ktpool_task *task)
{
	leaf(container_of(ktpool_timer_of(task), struct node, timer));
}

static long submit_and_flush(void *arg)
{
	struct node *node = arg;

	ktpool_timer_init(&node->timer, flushed_run, NULL);
	if (node->width % 2) {
		ktpool_schedule(fx->pool, &node->timer, AN_HOUR);
		ktpool_flush_timer(NULL, &node->timer);
	} else {
		if (fx->order == KTPOOL_LOCAL)
			ktpool_queue_on(fx->pool, far_cpu(), &node->timer.task);
		else
			ktpool_queue(fx->pool, &node->timer.task);
		ktpool_flush_task(NULL, &node->timer.task);
	}
	return atomic_read(&node->runs) ? node->value : -ENODATA;
}

static long wait_for_child(void *arg)
{
	struct node *node = arg;
	struct ktpool_future *child = launch(node->children[0]);

	if (node->kind == TIMED_WAIT && ktpool_future_wait(child, AN_HOUR))
		return -ETIMEDOUT;
	return stage(ktpool_future_join(child), node);
}

static long evaluate(void *arg);

static long invoke(void *arg)
{
	struct node *node = arg;
	unsigned int n = node->nr_children + node->width;
	struct ktpool_call *calls = kcalloc(n, sizeof(*calls), GFP_KERNEL);
	long result = node->value;
	int err;

	if (!calls)
		return -ENOMEM;
	for (int i = 0; i < n; i++) {
		if (i < node->nr_children)
			calls[i] = (struct ktpool_call){ evaluate, node->children[i] };
		else
			calls[i] = (struct ktpool_call){
				node->kind == STOPPED ? stay_until_stopped : leaf, node };
	}
	err = ktpool_invoke_all(fx->pool, calls, n, node->value % 2 ? AN_HOUR : KTPOOL_FOREVER);
	for (int i = 0; i < n; i++)
		result = mix(result, calls[i].result);
	kfree(calls);
	return err ?: result;
}

static long evaluate(void *arg)
{
	struct node *node = arg;

	if (node->kind == CALL)
		return leaf(node);
	return node->kind == BATCH ? invoke(node) : ktpool_future_join(launch(node));
}

static struct ktpool_future *fan_out(struct node *node, struct ktpool_future *input)
{
	struct ktpool_future **stages = kcalloc(node->width, sizeof(*stages), GFP_KERNEL), *all;

	if (!stages)
		return ERR_PTR(-ENOMEM);
	for (int i = 0; i < node->width; i++)
		stages[i] = ktpool_future_handle(input, fx->pool, stage, node, GFP_KERNEL);
	all = ktpool_future_all(stages, node->width, GFP_KERNEL);
	for (int i = 0; i < node->width; i++)
		ktpool_future_put(stages[i]);
	kfree(stages);
	return all;
}

/* Each node has a job for its promise, which the fixture breaks if the case fails. */
static int promise_of(struct node *node)
{
	return 2 + (node - nodes);
}

static struct ktpool_future *make_future(struct node *node)
{
	struct ktpool_future *inputs[MOST_CHILDREN] = { future(0) };

	switch (node->kind) {
	case CALL:
		return ktpool_submit(fx->pool, leaf, node, GFP_KERNEL);
	case DELAYED:
		return ktpool_submit_delayed(fx->pool, leaf, node, ktpool_us(50 * node->width),
					     GFP_KERNEL);
	case PROMISE:
		return ktpool_future_get(future(promise_of(node)));
	case FLUSH:
		return ktpool_submit(fx->pool, submit_and_flush, node, GFP_KERNEL);
	case THEN:
		return ktpool_future_then(launch(node->children[0]), fx->pool, stage, node,
					  GFP_KERNEL);
	case HANDLE:
		return ktpool_future_handle(launch(node->children[0]), fx->pool, stage, node,
					    GFP_KERNEL);
	case FAN:
		return fan_out(node, launch(node->children[0]));
	case ANY:
		inputs[1] = launch(node->children[0]);
		return ktpool_future_any(inputs, 2, GFP_KERNEL);
	case ALL:
		for (int i = 0; i < node->nr_children; i++)
			inputs[i] = launch(node->children[i]);
		return ktpool_future_all(inputs, node->nr_children, GFP_KERNEL);
	case JOIN:
	case TIMED_WAIT:
		return ktpool_submit(fx->pool, wait_for_child, node, GFP_KERNEL);
	default:
		return ktpool_submit(fx->pool, invoke, node, GFP_KERNEL);
	}
}

/* The node keeps the reference. */
static struct ktpool_future *launch(struct node *node)
{
	struct ktpool_future *future = make_future(node);

	/* Publishes the future; pairs with serve(). */
	smp_store_release(&node->future, future);
	return future;
}

/* Does the case's part for each node that has got so far. It is always true, for AWAIT(). */
static bool serve(void)
{
	for (struct node *node = nodes; node < nodes + nr_nodes; node++) {
		/* Pairs with launch(). */
		struct ktpool_future *future = smp_load_acquire(&node->future);

		if (!future || node->served)
			continue;
		if (node->kind == PROMISE) {
			ktpool_future_complete(future, node->value);
			node->served = true;
		} else if (node->kind == STOPPED && atomic_read(&node->runs)) {
			ktpool_future_cancel(future, true);
			node->served = true;
		}
	}
	return true;
}

/* Programs */

static enum kind pick_kind(bool in_batch, bool may_branch)
{
	enum kind kind;

	if (tight && in_batch)
		return may_branch ? BATCH : CALL;
	do
		kind = may_branch ? THEN + pick(NR_KINDS - THEN) : pick(THEN);
	while (tight && (kind == FLUSH || kind == JOIN || kind == TIMED_WAIT));
	return kind;
}

/* A tree of at most @room nodes. */
static struct node *grow_tree(unsigned int room, bool in_batch)
{
	struct node *node = &nodes[nr_nodes++];

	*node = (struct node){ .kind = pick_kind(in_batch, room > 1) };
	node->value = node->kind < THEN && !pick(5) ? -EIO : (long)pick(1000);
	node->width = pick_size();
	if (node->kind >= ALL)
		node->nr_children = min(2 + pick(MOST_CHILDREN - 1), room - 1);
	else
		node->nr_children = node->kind >= THEN;
	for (int i = 0; i < node->nr_children; i++)
		node->children[i] = grow_tree(min((room - 1) / node->nr_children, 2 + pick(room)),
					      node->kind == BATCH);
	return node;
}

static void begin_program(struct kunit *test)
{
	struct ktpool_config config = sized(pick(2), 2 * MOST_NODES, KTPOOL_UNBOUNDED);

	tight = program % 3 == 0;
	nr_nodes = 0;
	grow_tree(MOST_NODES, false);
	if (tight)
		config.max_size = 1 + pick(3);
	if (tight && nodes->kind == BATCH)
		config.queue_capacity = pick(2) ? KTPOOL_HANDOFF : pick_size();
	config.flags = KTPOOL_FREEZABLE | (tight && pick(2) ? KTPOOL_EAGER : 0);
	start(test, config);
	promise(0);
	for (struct node *node = nodes; node < nodes + nr_nodes; node++)
		if (node->kind == PROMISE)
			promise(promise_of(node));
	keep(1, ktpool_future_get(launch(nodes)));
}

/* The tasks that are running must get all that they wait for, and then nothing may start. */
static void freeze_halfway(struct kunit *test)
{
	int runs;

	fsleep(pick(5000));
	begin_suspend(test);
	AWAIT(test, serve() && is_suspended());
	runs = atomic_read(&fx->count);
	serve();
	linger();
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), runs);
	if (pick(2)) {
		suspender_begins(op_join, 1);
		AWAIT(test, serve() && suspender_is_done());
	}
	resume(test);
	reap_actors();
}

static void end_program(struct kunit *test)
{
	AWAIT(test, serve() && !is_pending(1));
	for (struct node *node = nodes; node < nodes + nr_nodes; node++) {
		KUNIT_EXPECT_TRUE_MSG(test, ran_as_in_the_model(node), "node %td of kind %d ran %d",
				      node - nodes, node->kind, atomic_read(&node->runs));
		if (!node->future)
			continue;
		KUNIT_EXPECT_EQ_MSG(test, ktpool_future_join(node->future), model_result(node),
				    "node %td of kind %d", node - nodes, node->kind);
		ktpool_future_put(node->future);
	}
	stop(test);
}

static void trees_give_the_models_results(struct kunit *test)
{
	for_each_program(test, PROGRAMS) {
		begin_program(test);
		if (IS_ENABLED(CONFIG_PM_DEBUG) && program % 4 == 2)
			freeze_halfway(test);
		end_program(test);
	}
}

static struct kunit_case cases[] = {
	EACH_ORDER(trees_give_the_models_results),
	{}
};

KTPOOL_SUITE(model_wait, cases, SUSPENDS);
