// SPDX-License-Identifier: GPL-2.0
/*
 * Back-pressure: hash a file block by block on a bounded pool.
 *
 *	insmod hash_file.ko path=/some/file
 *	cat /proc/hash_file
 *
 * The reader of /proc/hash_file reads the blocks, and the workers hash them.
 * When they fall behind, the full queue puts the reader to sleep, so only a few
 * blocks are in memory however large the file is.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/sha2.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/ktpool.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define HASH_BLOCK_SIZE	SZ_64K
#define HASH_FILE_MAX	SZ_1G
#define HASH_LINE_SIZE	(2 * SHA256_DIGEST_SIZE + 1)

static char *path = "";
module_param(path, charp, 0444);
MODULE_PARM_DESC(path, "the file to hash");

static unsigned int delay_ms;
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "a pause for each block, to give an operator time to watch");

struct block {
	struct ktpool_task task;
	char *line;
	size_t size;
	u8 data[];
};

static struct ktpool *pool;
static struct file *input;
static size_t block_count;

static void hash_block(struct ktpool_task *task)
{
	struct block *block = container_of(task, struct block, task);
	unsigned int pause = READ_ONCE(delay_ms);
	u8 digest[SHA256_DIGEST_SIZE];

	if (pause)
		msleep(pause);
	sha256(block->data, block->size, digest);
	snprintf(block->line, HASH_LINE_SIZE, "%*phN", SHA256_DIGEST_SIZE, digest);
	block->line[HASH_LINE_SIZE - 1] = '\n';
	kvfree(block);
}

static int submit_block(loff_t offset, char *line)
{
	struct block *block = kvmalloc(struct_size(block, data, HASH_BLOCK_SIZE), GFP_KERNEL);
	ssize_t ret;

	if (!block)
		return -ENOMEM;
	ret = kernel_read(input, block->data, HASH_BLOCK_SIZE, &offset);
	if (ret >= 0) {
		block->size = ret;
		block->line = line;
		ktpool_task_init(&block->task, hash_block, NULL);
		ret = ktpool_execute(pool, &block->task, GFP_KERNEL);
	}
	/* An accepted block frees itself; a refused one is still ours. */
	if (ret)
		kvfree(block);
	return ret;
}

static int show_digests(struct seq_file *seq, void *unused)
{
	char *lines = kvmalloc_array(block_count, HASH_LINE_SIZE, GFP_KERNEL);
	int err = 0;
	size_t i;

	if (!lines)
		return -ENOMEM;
	for (i = 0; i < block_count && !err; i++)
		err = submit_block(i * HASH_BLOCK_SIZE, lines + i * HASH_LINE_SIZE);
	ktpool_flush(pool);
	if (!err)
		seq_write(seq, lines, block_count * HASH_LINE_SIZE);
	kvfree(lines);
	return err;
}

/* With a buffer that holds every line, the file is hashed only once. */
static int open_digests(struct inode *inode, struct file *file)
{
	return single_open_size(file, show_digests, NULL, block_count * HASH_LINE_SIZE + 1);
}

static const struct proc_ops digests_ops = {
	.proc_open = open_digests,
	.proc_read = seq_read,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static int open_input(void)
{
	loff_t size;

	input = filp_open(path, O_RDONLY | O_NONBLOCK | O_LARGEFILE, 0);
	if (IS_ERR(input)) {
		pr_err("cannot open path=\"%s\": %pe\n", path, input);
		return PTR_ERR(input);
	}
	size = i_size_read(file_inode(input));
	if (!S_ISREG(file_inode(input)->i_mode) || size > HASH_FILE_MAX) {
		pr_err("%s is not a regular file of at most %d MiB\n", path, HASH_FILE_MAX / SZ_1M);
		fput(input);
		return -EINVAL;
	}
	block_count = DIV_ROUND_UP((size_t)size, HASH_BLOCK_SIZE);
	return 0;
}

static int __init hash_file_init(void)
{
	struct ktpool_config config = {
		.core_size = 1,
		.max_size = 1,
		.queue_capacity = 8,
		.policy = KTPOOL_BLOCK,
	};
	int err = open_input();

	if (err)
		return err;
	pool = ktpool_create(&config, "hash");
	err = PTR_ERR_OR_ZERO(pool);
	if (!err && !proc_create(KBUILD_MODNAME, 0400, NULL, &digests_ops))
		err = -ENOMEM;
	if (err) {
		ktpool_destroy(pool);
		fput(input);
	}
	return err;
}

static void __exit hash_file_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	ktpool_destroy(pool);
	fput(input);
}

module_init(hash_file_init);
module_exit(hash_file_exit);
MODULE_DESCRIPTION("ktpool sample: hash a file on a bounded pool");
MODULE_LICENSE("GPL");
