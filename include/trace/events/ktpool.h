/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ktpool

#if !defined(_TRACE_KTPOOL_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KTPOOL_H

#include <linux/tracepoint.h>

/* 31 characters, a suffix up to ".65535", and the NUL. */
#define KTPOOL_NAME_SIZE 40

/* The values of enum ktpool_policy, as numbers for the tools that parse an event's format. */
#define KTPOOL_POLICY_NAMES(each)						\
	each(0, "abort") each(1, "caller_runs") each(2, "block")		\
	each(3, "discard") each(4, "discard_oldest") each(5, "custom")
#define KTPOOL_POLICY_SYMBOL(policy, name) { policy, name },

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

DECLARE_EVENT_CLASS(ktpool_refusal,
		    TP_PROTO(const char *pool, const void *task, const void *function, int cause),
		    TP_ARGS(pool, task, function, cause),
		    TP_STRUCT__entry(__array(char, pool, KTPOOL_NAME_SIZE)
				     __field(const void *, task)
				     __field(const void *, function)
				     __field(int, cause)),
		    TP_fast_assign(strscpy(__entry->pool, pool, KTPOOL_NAME_SIZE);
				   __entry->task = task;
				   __entry->function = function;
				   __entry->cause = cause;),
		    TP_printk("pool=%s task=%p function=%ps reason=%d",
			      __entry->pool, __entry->task, __entry->function, __entry->cause));

DEFINE_EVENT(ktpool_refusal, ktpool_drop,
	     TP_PROTO(const char *pool, const void *task, const void *function, int cause),
	     TP_ARGS(pool, task, function, cause));

DEFINE_EVENT_PRINT(ktpool_refusal, ktpool_reject,
		   TP_PROTO(const char *pool, const void *task, const void *function, int cause),
		   TP_ARGS(pool, task, function, cause),
		   TP_printk("pool=%s task=%p function=%ps policy=%s",
			     __entry->pool, __entry->task, __entry->function,
			     __print_symbolic(__entry->cause,
					      KTPOOL_POLICY_NAMES(KTPOOL_POLICY_SYMBOL) { -1, "" })));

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
