/* SPDX-License-Identifier: GPL-2.0 */
/* What is needed of version 1 of QEMU's plugin interface, whose header Debian does not ship. */
#ifndef KTPOOL_BENCH_QEMU_PLUGIN_H
#define KTPOOL_BENCH_QEMU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_PLUGIN_CB_NO_REGS	0
#define QEMU_PLUGIN_MEM_RW	3

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void (*qemu_translate_fn)(uint64_t id, struct qemu_plugin_tb *tb);
typedef void (*qemu_execute_fn)(unsigned int cpu, void *arg);
typedef void (*qemu_access_fn)(unsigned int cpu, uint32_t info, uint64_t address, void *arg);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_translate_fn fn);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_execute_fn fn,
					    int flags, void *arg);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_access_fn fn, int flags,
				      int rw, void *arg);
size_t qemu_plugin_tb_n_insns(struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(struct qemu_plugin_insn *insn);
bool qemu_plugin_mem_is_store(uint32_t info);

/* What a plugin defines. */
extern int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

#endif /* KTPOOL_BENCH_QEMU_PLUGIN_H */
