/* SPDX-License-Identifier: GPL-2.0 */
/* ktpool/lifecycle.c: the shutdowns, and the manager that ends the pool. */

/* Sets busy if the lane is not empty. */
inline check_empty(l)
{
	atomic {
		if
		:: broken == NO_FINAL_CLOSE -> lock(l)
		:: broken != NO_FINAL_CLOSE && !locked[l] -> lane_lock(l)
		fi;
		busy = busy || load[l];
		locked[l] = false
	}
}

proctype try_to_end()
{
	bool busy;

end:	do
	:: atomic { manager_due -> manager_due = false };
		if
		:: !drained ->
			check_empty(0);
			if :: lanes > 1 -> check_empty(1) :: else fi;
			atomic {
				if :: busy -> busy = false; goto end :: else -> drained = true fi
			};
			atomic { if :: broken != NO_FINAL_NUDGE -> nudge_workers() :: else fi }
		:: else
		fi;
		atomic {
			if
			:: !has_thread[0] && !has_thread[1] && !size ->
				assert(!unfinished); state = TERMINATED
			:: else
			fi
		}
	od
}

inline drop_ready(l)
{
	atomic {
		lane_lock(l);
		unfinished = unfinished - count[l]; load[l] = load[l] - count[l]; count[l] = 0;
		lane_ended(l);
		locked[l] = false
	}
}

/* ktpool_shutdown(), or with STOP, ktpool_shutdown_now(). */
proctype close(byte to)
{
	state = to;
	atomic { nudge_workers() };
	manager_due = true;
	if
	:: to == STOP -> drop_ready(0); if :: lanes > 1 -> drop_ready(1) :: else fi
	:: else
	fi
}
