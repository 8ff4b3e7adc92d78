// SPDX-License-Identifier: GPL-2.0
/* Memory, strings and whole files. */
#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ktpoolctl.h"

void *must(void *allocated)
{
	if (!allocated)
		errx(EXIT_FAILURE, "out of memory");
	return allocated;
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

char *trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

/* Cuts the first line off *text. NULL once there is none. */
char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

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

static int write_durably(int fd, const char *text, mode_t mode)
{
	if (fchmod(fd, mode) || dprintf(fd, "%s", text) < 0 || fsync(fd))
		return errno;
	return 0;
}

/*
 * Readers see the old content or the new, also after a crash. The file keeps its
 * mode, and a symbolic link to it stays one. Returns 0 or an errno.
 */
int file_replace(const char *path, const char *text)
{
	char *target = realpath(path, NULL) ?: xasprintf("%s", path);
	char *temporary = xasprintf("%s.XXXXXX", target);
	struct stat old = { .st_mode = S_IFREG | 0644 };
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
	error = write_durably(fd, text, old.st_mode & ALLPERMS);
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
