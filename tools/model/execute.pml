/* SPDX-License-Identifier: GPL-2.0 */
/* ktpool/execute.c and ktpool/admit.[ch]: a submitter, which may change CPU between tasks. */

/* The first half of ktpool_intake_needs_kick() */
#define INTAKE_HAS_CAUSE (nr_idle || \
			  (MAY_GROW_EAGERLY && size < MAX_SIZE && broken != NO_INTAKE_GROWTH))

#define HAS_CREDIT(l)	(intake_ctl[l] && intake_ctl[l] == size && state == RUNNING)
#define MAY_STREAM(l)	(left && !intake_locked[l] && HAS_CREDIT(l))

/* It starts with the intake locked, and takes one task or, as ktpool_execute_many(), all. */
inline stream()
{
	atomic {
		if :: t = 1 :: left > 1 -> t = left fi;
		intake_count[l] = intake_count[l] + t;
		unfinished = unfinished + t; left = left - t; t = 0
	};
	if
	:: atomic {
		!INTAKE_HAS_CAUSE || saw_none -> intake_locked[l] = false; l = 0; saw_none = false
	   }
	:: INTAKE_HAS_CAUSE && !saw_none ->
		if
		:: atomic { searching[l] >= SEARCHERS_WANTED -> intake_locked[l] = false; l = 0 }
		:: atomic { searching[l] < SEARCHERS_WANTED -> intake_locked[l] = false };
			/* ktpool_intake_kick() */
			atomic { lock(l); intake_collect(l) };
			lane_unlock(l);
			l = 0
		fi
	fi
}

/* Steps 1 and 2 of admission, as part of a step. Sets t to 1 for AHEAD, or 2 for QUEUED. */
inline find_room()
{
	if
	:: state != RUNNING -> left = 0
	:: state == RUNNING && size < core -> add_worker(core); left--; t = 1
	:: else -> left--; t = 2
	fi
}

inline enqueue()
{
	atomic {
		if :: t -> load[l]++; count[l]++; unfinished++ :: else fi;
		if :: t == 2 -> intake_open(l) :: else fi;
		t = 0
	}
}

proctype execute()
{
	byte l, t, left = tasks_each;
	bool saw_none;	/* no idle worker, in a look that came too soon */

	do
	:: atomic {
		if :: MAY_STREAM(0) :: MAY_STREAM(1) -> l = 1 fi;
		intake_locked[l] = true;
		saw_none = broken == NO_INTAKE_BARRIER && !INTAKE_HAS_CAUSE
	   };
		stream()
	:: atomic {
		if :: left && !locked[0] :: left && lanes > 1 && !locked[1] -> l = 1 fi;
		lane_lock(l);
		saw_none = broken == NO_BARRIER && !nr_idle && size == MAX_SIZE;
		find_room()
	   };
		enqueue();
		if
		:: atomic { saw_none -> locked[l] = false; saw_none = false }
		:: !saw_none -> lane_unlock(l)
		fi;
		l = 0
	:: atomic { !left -> submitting--; break }
	od
}

/* Such as ktpool_get_stats(): it closes an intake, and wakes nobody. */
proctype look_on()
{
	byte l;

	atomic { if :: true :: lanes > 1 -> l = 1 fi; lane_lock(l); locked[l] = false; l = 0 }
}
