/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ktpool/intake.[ch]. Each inline is part of a step, with the lane locked.
 *
 * Streaks, credits and ticks are not counted. Any ordinary submit may open the
 * intake, and any submit may find its credit spent.
 */

#define HAS_WORK(l)	(count[l] || (intake_count[l] && broken != NO_INTAKE_LOOK))
#define MAY_OPEN	(streams && state == RUNNING && size >= LEAST)

inline intake_open(l)
{
	if
	:: MAY_OPEN -> intake_ctl[l] = size
	:: true
	fi
}

/* While a submitter holds the intake's lock, the step breaks off here and others move. */
inline intake_collect(l)
{
	!intake_locked[l] ->
	count[l] = count[l] + intake_count[l];
	load[l] = load[l] + intake_count[l];
	intake_count[l] = 0
}

inline intake_close(l)
{
	intake_collect(l);
	intake_ctl[l] = 0
}

inline lane_lock(l)
{
	lock(l);
	intake_close(l)
}
