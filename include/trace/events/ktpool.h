/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ktpool

#if !defined(_TRACE_KTPOOL_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KTPOOL_H

#include <linux/tracepoint.h>

/* 31 characters, a suffix up to ".65535", and the NUL. */
#define KTPOOL_NAME_SIZE 40

/* @task is only an address here: by the end of its run it may have been freed. */
DECLARE_EVENT_CLASS(ktpool_task,
		    TP_PROTO(const char *pool, const void *task, const void *function),
		    TP_ARGS(pool, task, function),
		    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
				     __field(const void *, task)
				     __field(const void *, function)),
		    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
				   __entry->task = task;
				   __entry->function = function;),
		    TP_printk("pool=%s task=%p function=%ps",
			      __entry->pool, __entry->task, __entry->function));

DEFINE_EVENT(ktpool_task, ktpool_accept,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

DEFINE_EVENT(ktpool_task, ktpool_start,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

DEFINE_EVENT(ktpool_task, ktpool_end,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

TRACE_EVENT(ktpool_drop,
	    TP_PROTO(const char *pool, const void *task, const void *function, int reason),
	    TP_ARGS(pool, task, function, reason),
	    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
			     __field(const void *, task)
			     __field(const void *, function)
			     __field(int, reason)),
	    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
			   __entry->task = task;
			   __entry->function = function;
			   __entry->reason = reason;),
	    TP_printk("pool=%s task=%p function=%ps reason=%d",
		      __entry->pool, __entry->task, __entry->function, __entry->reason));

TRACE_EVENT(ktpool_reject,
	    TP_PROTO(const char *pool, const void *task, const void *function, const char *policy),
	    TP_ARGS(pool, task, function, policy),
	    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
			     __array(char, policy, 16)
			     __field(const void *, task)
			     __field(const void *, function)),
	    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
			   strscpy(__entry->policy, policy, sizeof(__entry->policy));
			   __entry->task = task;
			   __entry->function = function;),
	    TP_printk("pool=%s task=%p function=%ps policy=%s",
		      __entry->pool, __entry->task, __entry->function, __entry->policy));

DECLARE_EVENT_CLASS(ktpool_worker,
		    TP_PROTO(const char *pool, int id, pid_t pid),
		    TP_ARGS(pool, id, pid),
		    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
				     __field(int, id)
				     __field(pid_t, pid)),
		    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
				   __entry->id = id;
				   __entry->pid = pid;),
		    TP_printk("pool=%s id=%d pid=%d", __entry->pool, __entry->id, __entry->pid));

DEFINE_EVENT(ktpool_worker, ktpool_worker_start,
	     TP_PROTO(const char *pool, int id, pid_t pid),
	     TP_ARGS(pool, id, pid));

DEFINE_EVENT(ktpool_worker, ktpool_worker_exit,
	     TP_PROTO(const char *pool, int id, pid_t pid),
	     TP_ARGS(pool, id, pid));

TRACE_EVENT(ktpool_state,
	    TP_PROTO(const char *pool, int state),
	    TP_ARGS(pool, state),
	    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
			     __field(int, state)),
	    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
			   __entry->state = state;),
	    TP_printk("pool=%s state=%s", __entry->pool,
		      __print_symbolic(__entry->state,
				       { 0, "running" }, { 1, "shutdown" }, { 2, "stop" },
				       { 3, "tidying" }, { 4, "terminated" })));

#endif /* _TRACE_KTPOOL_H */

#include <trace/define_trace.h>
