// Preloaded into mcp-census by faults.rs. It counts the calls that change the disk, and at call number FAULT_AT it
// kills the process (FAULT=kill), or lets that call and each later one that needs space fail (FAULT=full).
//
// The few renames that bypass the C library are not counted. A counted call comes before and after each of them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static atomic_long calls;

static bool is_kill(void) { return strcmp(getenv("FAULT"), "kill") == 0; }

// Counts a call. True if it is to fail.
static bool fails(void) {
    if (++calls < atol(getenv("FAULT_AT"))) return false;
    if (is_kill()) kill(getpid(), SIGKILL);
    errno = ENOSPC;
    return true;
}

// Removing needs no space, so only a kill can stop it.
static void count_removal(void) {
    if (is_kill()) fails();
}

static bool is_file(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

int open64(const char *path, int flags, ...) {
    if (!(flags & O_CREAT)) return REAL(open64)(path, flags);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return fails() ? -1 : REAL(open64)(path, flags, mode);
}

ssize_t write(int fd, const void *bytes, size_t length) {
    return is_file(fd) && fails() ? -1 : REAL(write)(fd, bytes, length);
}

ssize_t copy_file_range(int from, off64_t *from_at, int to, off64_t *to_at, size_t length, unsigned flags) {
    return is_file(to) && fails() ? -1 : REAL(copy_file_range)(from, from_at, to, to_at, length, flags);
}

int fsync(int fd) { return fails() ? -1 : REAL(fsync)(fd); }

int mkdir(const char *path, mode_t mode) { return access(path, F_OK) != 0 && fails() ? -1 : REAL(mkdir)(path, mode); }

int rename(const char *from, const char *to) { return fails() ? -1 : REAL(rename)(from, to); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fails() ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int unlink(const char *path) {
    count_removal();
    return REAL(unlink)(path);
}

int unlinkat(int folder, const char *path, int flags) {
    count_removal();
    return REAL(unlinkat)(folder, path, flags);
}
