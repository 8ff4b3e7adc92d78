# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# fault NAME SUITE FILE OLD NEW: with the text OLD of that file changed to NEW, SUITE must fail.

# Wake-ups
fault arrival-wakes-nobody stream lane/admit.c \
	'ktpool_dispatch_arrival(lane, task, is_new);' ';'
fault backstop-rescues-nothing placement worker/place.c \
	'lane->started == lane->started_before' 'false'
fault worker-sleeps-though-needed local worker/idle.c \
	'needy = ktpool_neediest(worker->pool->crew);' 'needy = NULL;'
fault called-worker-retires wakeup worker/idle.c \
	'retires = !list_empty(&worker->idle) &&' 'retires ='
fault free-slot-wakes-nobody policy lane/slots.c \
	'data_race(swait_active(&slots->room))' 'false'
fault waiter-gets-no-worker deadlock worker/place.c \
	'ktpool_grow(lane->pool, true);' ';'

# A task's life
fault claim-is-not-checked race lane/admit.c \
	'ktpool_task_claim(task, offer->state, ' 'ktpool_task_claim(task, ktpool_task_state(task), '
fault task-runs-beside-itself task lane/run.h \
	'likely(!running)' 'true'
fault running-task-changes-lane local lane/admit.c \
	'ktpool_lane_running(pool, offer->task, offer->state) ?: lane' 'lane'
fault inbox-is-not-counted stream lane/lane.h \
	'lane->accepted += n;' ''
fault parked-task-keeps-its-slot rerun lane/pending.c \
	$'lane->parked + 1);\n\tktpool_slots_free(lane->pool, 1);' 'lane->parked + 1);'
fault bound-is-off-by-one admission lane/slots.c \
	'ktpool_capacity(pool) + size, freed' 'ktpool_capacity(pool) + size + 1, freed'
fault cancel-sync-allows-submits cancel lane/cancel.c \
	'disabled = ktpool_task_disable(task);' 'disabled = !lasting || ktpool_task_disable(task);'
fault flush-counts-later-tasks flush lane/lane.c \
	' || ticket > flush->last' ''
fault bound-task-runs-anywhere bound worker/loop.c \
	'unlikely(state & KTPOOL_TASK_BOUND) ? task->cpu : KTPOOL_ANY_CPU' 'KTPOOL_ANY_CPU'

# Timers and futures
fault timers-stop-after-a-batch model_order timer/deadline.c \
	'ktpool_continue_soon(&lane->deadlines.hrtimer, now);' ';'
fault future-finishes-twice compose future/spread.c \
	'first = future->state == KTPOOL_FUTURE_PENDING,' 'first = true,'
fault flush-misses-stages fanout pool/shutdown.c \
	$'ktpool_spread_all(pool);\n\tktpool_expire_all' 'ktpool_expire_all'
fault stop-reaches-the-next-task future worker/stop.c \
	$'false);\n\tflush_signals(current);' 'false);'

# The pool
fault pool-ends-during-a-drop shutdown lane/lane.c \
	'!lane->open && !lane->deadlines.count && !lane->in_policy' '!lane->deadlines.count'
fault frozen-pool-starts-tasks freeze lane/lane.h \
	'unlikely(READ_ONCE(pool->frozen))' 'false'
