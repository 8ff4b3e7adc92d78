// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts foreign stores: those to a cache line by any CPU but
 * the one that writes it most. On hardware each may take the line from another
 * CPU's cache, so their number says how a load will scale, even where too few
 * real CPUs are at hand to time it.
 *
 * It counts between two marks in the guest. For each such span it adds a line
 * "ALL HOTTEST" to the file counts=: all foreign stores, and the most to any one
 * line. The optional file sites= gets "SPAN ADDRESS INSTRUCTION STORES" for each
 * instruction and address that had any.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mark.h"
#include "qemu-plugin.h"

#define SLOTS		0x100000
#define MAX_CPUS	16
#define LINE_BYTES	64
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL
/* The fixed mappings, where each CPU sees its own APIC at the same address. */
#define FIXMAP_START	0xffffffffff000000ULL

/* A slot of a hash table. Each CPU writes only its own count, so none is atomic. */
struct counter {
	atomic_ulong key;		/* 0: free */
	unsigned long address;
	unsigned long instruction;
	uint32_t stores[MAX_CPUS];
};

int qemu_plugin_version = 1;

static struct counter lines[SLOTS], sites[SLOTS];
static FILE *counts_file, *sites_file;
static atomic_bool counting;
static unsigned int span;

/* Takes a free slot for a new key. */
static struct counter *find_counter(struct counter *table, uint64_t key)
{
	size_t first = key * GOLDEN_RATIO >> 32;

	for (size_t i = 0; i < SLOTS; i++) {
		struct counter *counter = &table[(first + i) % SLOTS];
		unsigned long found = counter->key;

		if (!found && atomic_compare_exchange_strong(&counter->key, &found, key))
			return counter;
		if (found == key)
			return counter;
	}
	fprintf(stderr, "foreign-stores: a span wrote to more than %d places\n", SLOTS);
	abort();
}

static struct counter *line_of(uint64_t address)
{
	return find_counter(lines, address / LINE_BYTES + 1);
}

static void on_access(unsigned int cpu, uint32_t info, uint64_t address, void *instruction)
{
	struct counter *site;

	if (!counting || !qemu_plugin_mem_is_store(info) || address >= FIXMAP_START)
		return;
	line_of(address)->stores[cpu % MAX_CPUS]++;
	if (!sites_file)
		return;
	site = find_counter(sites, (uintptr_t)instruction * GOLDEN_RATIO ^ address);
	site->address = address;
	site->instruction = (uintptr_t)instruction;
	site->stores[cpu % MAX_CPUS]++;
}

/* The stores in a counter by every CPU but the most frequent writer of its line. */
static unsigned long foreign_stores(const struct counter *counter, const struct counter *line)
{
	unsigned int owner = 0;
	unsigned long sum = 0;

	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		sum += counter->stores[cpu];
		if (line->stores[cpu] > line->stores[owner])
			owner = cpu;
	}
	return sum - counter->stores[owner];
}

static void write_counts(void)
{
	unsigned long all = 0, hottest = 0;

	for (struct counter *line = lines; line < lines + SLOTS; line++) {
		unsigned long stores = foreign_stores(line, line);

		all += stores;
		if (stores > hottest)
			hottest = stores;
	}
	fprintf(counts_file, "%lu %lu\n", all, hottest);
	fflush(counts_file);
}

static void write_sites(void)
{
	for (struct counter *site = sites; site < sites + SLOTS; site++) {
		unsigned long stores = site->key ? foreign_stores(site, line_of(site->address)) : 0;

		if (stores)
			fprintf(sites_file, "%u %#lx %#lx %lu\n", span, site->address,
				site->instruction, stores);
	}
	fflush(sites_file);
}

static void on_start(unsigned int cpu, void *unused)
{
	memset(lines, 0, sizeof(lines));
	if (sites_file)
		memset(sites, 0, sizeof(sites));
	counting = true;
}

static void on_stop(unsigned int cpu, void *unused)
{
	counting = false;
	write_counts();
	if (sites_file)
		write_sites();
	span++;
}

static void on_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	const size_t length = strlen(STORES_MARK);

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		const unsigned char *bytes = qemu_plugin_insn_data(insn);

		if (qemu_plugin_insn_size(insn) == length + 1 &&
		    !memcmp(bytes, STORES_MARK, length)) {
			qemu_execute_fn fn = bytes[length] ? on_start : on_stop;

			qemu_plugin_register_vcpu_insn_exec_cb(insn, fn, QEMU_PLUGIN_CB_NO_REGS,
							       NULL);
		}
		qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_PLUGIN_CB_NO_REGS,
						 QEMU_PLUGIN_MEM_RW,
						 (void *)(uintptr_t)qemu_plugin_insn_vaddr(insn));
	}
}

/* Returns true if the argument has that prefix, and the file that it names is now open. */
static bool open_output(const char *argument, const char *prefix, FILE **file)
{
	if (strncmp(argument, prefix, strlen(prefix)))
		return false;
	*file = fopen(argument + strlen(prefix), "w");
	if (!*file)
		fprintf(stderr, "foreign-stores: %s: %s\n", argument, strerror(errno));
	return *file;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	bool valid = true;

	for (int i = 0; i < argc && valid; i++)
		valid = open_output(argv[i], "counts=", &counts_file) ||
			open_output(argv[i], "sites=", &sites_file);
	if (!valid || !counts_file) {
		fprintf(stderr, "usage: -plugin foreign-stores.so,counts=FILE[,sites=FILE]\n");
		return -EINVAL;
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	return 0;
}
