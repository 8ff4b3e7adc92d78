/* SPDX-License-Identifier: GPL-2.0 */
/* ktpool/wake.[ch]. The caller lends t, which is 0 before and after. */

#define SEARCHERS_WANTED lanes
#define NEEDS_KICK(l)	(searching[l] < min(count[l], SEARCHERS_WANTED) && \
			 (nr_idle || size < MAX_SIZE))
#define SIZE_WANTED	(LOAD <= size -> size : \
			 (MAY_GROW_EAGERLY -> size + 1 : min(LOAD, LEAST)))

/* Part of a step. */
inline lose_searcher(l)
{
	searching[l]--;
	if :: broken != NO_SEARCHER_COLLECT -> intake_collect(l) :: else fi
}

/* Part of a step. */
inline start_searching()
{
	searching[lane[me]] = searching[lane[me]] + !is_searching[me];
	is_searching[me] = true
}

/* Part of a step. */
inline stop_searching()
{
	if
	:: is_searching[me] -> is_searching[me] = false; lose_searcher(lane[me])
	:: else
	fi
}

inline grow()
{
	if
	:: atomic { size < min(SIZE_WANTED, MAX_SIZE) -> t = SIZE_WANTED };
		atomic { add_worker(t); t = 0 }
	:: size >= min(SIZE_WANTED, MAX_SIZE)
	fi
}

#define HAS_IDLE(from)	(idle_on[0] == from || idle_on[1] == from)

inline call_worker(w, from, l)
{
	!locked[from] && idle_on[w] == from ->
	lane[w] = l; is_searching[w] = true; idle_on[w] = NO_LANE; nr_idle--
}

/* Any idle worker may be the latest. */
inline wake_from(from, l)
{
	if
	:: atomic { call_worker(0, from, l) }
	:: atomic { call_worker(1, from, l) }
	fi
}

/*
 * With ktpool_kick_and_unlock(), ktpool_find_searcher() and ktpool_wake_for(). That
 * may start at either lane, and t is 1 + the lane where it found nobody.
 */
inline lane_unlock(l)
{
	do
	:: atomic { !NEEDS_KICK(l) || (!nr_idle && searching[l]) -> locked[l] = false; break }
	:: atomic { NEEDS_KICK(l) && !nr_idle && !searching[l] -> locked[l] = false };
		grow();
		break
	:: atomic { NEEDS_KICK(l) && nr_idle -> searching[l]++; locked[l] = false };
		if
		:: wake_from(0, l); break
		:: wake_from(1, l); break
		:: atomic { !HAS_IDLE(0) -> t = 1 }
		:: atomic { lanes > 1 && !HAS_IDLE(1) -> t = 2 }
		fi;
		if
		:: atomic { wake_from(2 - t, l); t = 0; break }
		:: atomic { !HAS_IDLE(2 - t) -> t = 0 }
		fi;
		atomic {
			lock(l);
			lose_searcher(l);
			if :: broken == NO_SECOND_TRY -> locked[l] = false; break :: else fi
		}
	od
}

/* The caller also lends l. */
inline kick_all()
{
	do
	:: atomic { l < lanes && !locked[l] -> lane_lock(l) };
		lane_unlock(l);
		l++
	:: atomic { l == lanes -> l = 0; break }
	od
}

/* Part of a step. */
inline nudge_workers()
{
	nudged[0] = nudged[0] || idle_on[0] != NO_LANE;
	nudged[1] = nudged[1] || idle_on[1] != NO_LANE
}
