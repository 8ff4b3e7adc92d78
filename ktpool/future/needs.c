// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the tasks that a wait for a future needs, through stages, "all" and "any".
 *
 * The inputs can be a million deep or wide and share each other, and the waiter may
 * be one that cannot allocate. So the search keeps its path and its findings in the
 * futures themselves. It claims each for that. Where another search has the claim,
 * this one learns nothing, and the next survey tries again.
 */

#include "future/future.h"

static enum ktpool_outlook ktpool_survey_leaf(struct ktpool_join *join,
					      struct ktpool_future *future)
{
	enum ktpool_outlook outlook;

	if (ktpool_future_is_done(future))
		return KTPOOL_FREE;
	if (!future->pool) {
		join->wait.held |= future->kind == KTPOOL_PROMISE;
		return KTPOOL_FREE;
	}
	outlook = ktpool_wait_needs(&join->wait, future->pool, ktpool_future_task(future));
	if (outlook == KTPOOL_UNSTARTED && !join->victim)
		join->victim = ktpool_future_hold(future);
	return outlook;
}

/* The next input that @future still awaits, held; or NULL. */
static struct ktpool_future *ktpool_next_input(struct ktpool_future *future)
{
	struct ktpool_future *input = NULL;
	bool more = true;

	while (!input && more) {
		raw_spin_lock_irq(&future->waiters.lock);
		more = future->awaited && future->visit.next_link < future->nr_links;
		if (more)
			input = future->links[future->visit.next_link++].input;
		if (input)
			ktpool_future_hold(input);
		raw_spin_unlock_irq(&future->waiters.lock);
		cond_resched();
	}
	return input;
}

/* What the visit of all its inputs says of @future. */
static enum ktpool_outlook ktpool_visit_outlook(struct ktpool_join *join,
						struct ktpool_future *future)
{
	enum ktpool_outlook outlook = future->visit.outlook;

	if (future->kind == KTPOOL_ANY && future->visit.has_free)
		return KTPOOL_FREE;
	/* Whatever it awaits, it will then need a worker. A later survey sees a racing cancel. */
	if (future->pool && future->pool == join->wait.own && !data_race(future->cancelled))
		return outlook ?: KTPOOL_ON_SIBLING;
	return outlook;
}

/* Claim a future that awaits inputs. False if it has been visited, by this search or another. */
static bool ktpool_visit_begin(struct ktpool_join *join, struct ktpool_future *future,
			       struct ktpool_future *parent, struct ktpool_future **visited)
{
	if (cmpxchg(&future->visit.owner, NULL, join))
		return false;
	future->visit.parent = parent;
	future->visit.earlier = *visited;
	future->visit.next_link = 0;
	future->visit.outlook = KTPOOL_FREE;
	future->visit.has_free = false;
	*visited = future;
	return true;
}

static void ktpool_visits_end(struct ktpool_future *visited)
{
	while (visited) {
		struct ktpool_future *earlier = visited->visit.earlier;

		/* Our notes come before the next owner's; pairs with ktpool_visit_begin(). */
		smp_store_release(&visited->visit.owner, NULL);
		ktpool_future_release(visited);
		visited = earlier;
		cond_resched();
	}
}

/* Depth first. @parent is the future whose inputs are being visited, and @future the next. */
enum ktpool_outlook ktpool_survey_future(struct ktpool_join *join, struct ktpool_future *future)
{
	struct ktpool_future *parent = NULL, *visited = NULL;
	enum ktpool_outlook outlook = KTPOOL_FREE;

	for (ktpool_future_hold(future);; future = ktpool_next_input(parent)) {
		if (!future) {
			outlook = ktpool_visit_outlook(join, parent);
			parent = parent->visit.parent;
		} else if (!READ_ONCE(future->awaited)) {
			outlook = ktpool_survey_leaf(join, future);
			ktpool_future_release(future);
		} else if (ktpool_visit_begin(join, future, parent, &visited)) {
			parent = future;
			continue;
		} else {
			outlook = READ_ONCE(future->visit.owner) == join ?
				  ktpool_visit_outlook(join, future) : KTPOOL_FREE;
			ktpool_future_release(future);
		}
		if (!parent)
			break;
		parent->visit.outlook = max_t(u8, parent->visit.outlook, outlook);
		parent->visit.has_free |= outlook == KTPOOL_FREE;
	}
	ktpool_visits_end(visited);
	return outlook;
}
