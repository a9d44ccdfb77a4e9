/* Preloaded into skep by tests: while the file DISK_READ_ONLY exists, writing fails as it does on a disk that the
 * kernel has turned read-only. No file system lets a user do that under a process that has files open. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_read_only(void)
{
    const char *flag = getenv("DISK_READ_ONLY");
    return flag && access(flag, F_OK) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
#define WRITES(type, name, parameters, arguments)                      \
    type name parameters                                               \
    {                                                                  \
        if (is_read_only()) {                                          \
            errno = EROFS;                                             \
            return -1;                                                 \
        }                                                              \
        return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    }

WRITES(int, mkdirat, (int folder, const char *name, mode_t mode), (folder, name, mode))
WRITES(int, unlinkat, (int folder, const char *name, int flags), (folder, name, flags))
WRITES(int, ftruncate64, (int file, off64_t size), (file, size))
WRITES(ssize_t, pwrite64, (int file, const void *data, size_t size, off64_t offset), (file, data, size, offset))
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
