// Preloaded, it makes the program cache's disk "full" or "read-only", as $DISK_IS says. Mounting
// such a disk would take privileges.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(function) ((typeof(&function))dlsym(RTLD_NEXT, #function))

enum { FREE_BYTES = 8192 };

static int disk_is(const char *state) {
    return getenv("DISK_IS") && !strcmp(getenv("DISK_IS"), state);
}

static int is_in_cache(const char *path) {
    const char *cache = getenv("CRULLER_CACHE_DIR");
    return !strncmp(path, cache, strlen(cache));
}

static int fail(int error) {
    errno = error;
    return -1;
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (disk_is("read-only") && is_in_cache(path) && (flags & O_ACCMODE) != O_RDONLY)
        return fail(EROFS);
    return NEXT(open64)(path, flags, mode);
}

int unlink(const char *path) {
    return disk_is("read-only") && is_in_cache(path) ? fail(EROFS) : NEXT(unlink)(path);
}

// The write that fills the disk is short, and the next fails.
ssize_t write(int file, const void *bytes, size_t count) {
    char link[32], path[PATH_MAX] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    if (disk_is("full") && readlink(link, path, sizeof path - 1) > 0 && is_in_cache(path)) {
        off_t room = FREE_BYTES - lseek(file, 0, SEEK_CUR);
        if (room <= 0)
            return fail(ENOSPC);
        count = count < (size_t)room ? count : (size_t)room;
    }
    return NEXT(write)(file, bytes, count);
}
