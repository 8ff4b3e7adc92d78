// SPDX-License-Identifier: GPL-2.0
/* Reading and replacing whole files. */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "ktpoolctl.h"

char *root_path(const char *path)
{
	return xasprintf("%s%s", getenv("KTPOOLCTL_ROOT") ?: "", path);
}

/* A text file's content, or NULL with errno set. */
char *file_read(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	size_t length = 0, room = 0;
	char *text = NULL;
	ssize_t got;
	int error;

	if (fd < 0)
		return NULL;
	do {
		if (length + 1 >= room) {
			room = room ? 2 * room : BUFSIZ;
			text = must(realloc(text, room));
		}
		got = read(fd, text + length, room - length - 1);
		length += got > 0 ? got : 0;
	} while (got > 0);
	error = got < 0 ? errno : 0;
	close(fd);

	text[length] = '\0';
	if (!error && strlen(text) == length)
		return text;
	free(text);
	errno = error ?: EILSEQ;
	return NULL;
}

/* ACLs and security labels are among these. One that we may not set is left behind. */
static void attributes_copy(int fd, const char *from)
{
	static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t length = listxattr(from, names, sizeof(names));

	for (ssize_t at = 0; at < length; at += strlen(names + at) + 1) {
		ssize_t size = getxattr(from, names + at, value, sizeof(value));

		if (size >= 0)
			fsetxattr(fd, names + at, value, size, 0);
	}
}

/* Only root may give a file away. Anyone else can at most keep its group. */
static int access_copy(int fd, const char *from, const struct stat *old)
{
	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid) &&
	    errno != EPERM && errno != EINVAL)
		return errno;
	attributes_copy(fd, from);
	return fchmod(fd, old->st_mode & ALLPERMS) ? errno : 0;
}

/*
 * Readers see the old content or the new, also after a crash. Whoever could use the
 * file still can, and a symbolic link to it stays one. Returns 0 or an errno.
 */
int file_replace(const char *path, const char *text)
{
	char *target = realpath(path, NULL) ?: xasprintf("%s", path);
	char *temporary = xasprintf("%s.XXXXXX", target);
	struct stat old = { .st_mode = S_IFREG | 0644, .st_uid = -1, .st_gid = -1 };
	int fd, error;

	if (!stat(target, &old) && !S_ISREG(old.st_mode)) {
		error = S_ISDIR(old.st_mode) ? EISDIR : ENOTSUP;
		goto out;
	}
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0) {
		error = errno;
		goto out;
	}
	error = access_copy(fd, target, &old);
	if (!error && (dprintf(fd, "%s", text) < 0 || fsync(fd)))
		error = errno;
	close(fd);
	if (!error && rename(temporary, target))
		error = errno;
	if (error)
		unlink(temporary);
out:
	free(temporary);
	free(target);
	return error;
}
