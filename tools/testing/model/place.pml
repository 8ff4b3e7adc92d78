/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding a worker for a lane whose tail is locked: place.c, and its callees in
 * idle.c and size.c. The lists have no order, so any member may be the first.
 */

/* The locals of a process that dispatches. They are reset after use, to spare states. */
#define DISPATCHER	byte found = NONE, seen_size; bool is_short

inline set_duty(w, to)
{
	called[lane_of[w]] = called[lane_of[w]] + (to == CALLED) - (duty[w] == CALLED);
	searching[lane_of[w]] = searching[lane_of[w]] + (to == SEARCHING) - (duty[w] == SEARCHING);
	duty[w] = to
}

inline add_worker()
{
	size++;
	wanted++;
	defer_manager()
}

inline grow()
{
	if
	:: d_step { OWES_WORKER(size) && size == live -> seen_size = size };
		d_step {
			if
			:: (need[0] && IS_SHORT(0) || need[1] && IS_SHORT(1)) &&
			   size <= seen_size && size == live && state != TERMINATED -> add_worker()
			:: else
			fi;
			seen_size = 0
		}
	:: !OWES_WORKER(size) || size != live
	fi
}

inline pop_idle(l)
{
	if
	:: idle_on[0] == l -> found = 0; idle_on[0] = NONE
	:: idle_on[1] == l -> found = 1; idle_on[1] = NONE
	:: idle_on[2] == l -> found = 2; idle_on[2] = NONE
	:: else
	fi
}

inline borrow_idle()
{
	do
	:: found == NONE && offered[0] -> pop_idle(0); offered[0] = HAS_IDLE(0)
	:: found == NONE && offered[1] -> pop_idle(1); offered[1] = HAS_IDLE(1)
	:: else -> break
	od
}

/* @when is the condition on which the caller calls. */
inline call(l, when, overdue)
{
	atomic { when -> is_short = IS_SHORT(l); pop_idle(l) };
	if
	:: atomic {
		found == NONE ->
		borrow_idle();
		if
		:: found == NONE && (is_short || overdue) && !need[l] && broken != NO_ONE_HOLD ->
			need[l] = SHORT
		:: else
		fi
	   }
	:: found != NONE
	fi;
	if
	:: d_step {
		found != NONE ->
		lane_of[found] = l;
		set_duty(found, CALLED);
		asleep[found] = false;
		found = NONE;
		is_short = false
	   }
	:: d_step {
		found == NONE && is_short ->
		is_short = false;
		need[l] = (broken == NO_ONE_HOLD -> SHORT : need[l])
	   };
		grow()
	:: found == NONE && !is_short
	fi
}

/* A guess may rely on any worker that the lane has, and may call a helper all the same. */
#define MAY_RELY(l)	(called[l] || guessing && WORKERS(l, BUSY))
#define MAY_CALL(l)	(!called[l] || guessing)

/* The backstop is set last here, which nobody can tell while the tail is held. */
inline end_dispatch(l, backstop_if)
{
	if
	:: guessing && backstop_if -> ticking[l] = true
	:: else
	fi;
	unlock(l)
}

inline dispatch_arrival_and_unlock(l)
{
	if
	:: searching[l] || (need[l] -> broken == NO_ARRIVAL_GROWTH : MAY_RELY(l))
	:: call(l, !searching[l] && !need[l] && MAY_CALL(l), false)
	:: !searching[l] && need[l] && broken != NO_ARRIVAL_GROWTH -> grow()
	fi;
	d_step { end_dispatch(l, broken != NO_BACKSTOP) }
}

inline dispatch_and_unlock(l)
{
	if
	:: d_step { !BACKLOG(l) -> need[l] = CONTENT; unlock(l) }
	:: if
	   :: BACKLOG(l) && (need[l] -> !IS_SHORT(l) : searching[l] || MAY_RELY(l))
	   :: call(l, BACKLOG(l) && !need[l] && !searching[l] && MAY_CALL(l), false)
	   :: need[l] && IS_SHORT(l) -> grow()
	   fi;
		d_step { end_dispatch(l, need[l] != STARVED) }
	fi
}

inline backstop(l)
{
	d_step { lock(l); ticking[l] = false };
	if
	:: BACKLOG(l) && !moved[l] ->
		if
		:: call(l, !need[l], true)
		:: need[l]
		fi;
		need[l] = (need[l] -> STARVED : CONTENT)
	:: else -> moved[l] = false
	fi;
	dispatch_and_unlock(l)
}
