/* Before any fuzzing, has the kernel take away what no input may reach: the network, and files outside build/fuzz. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define EVERYTHING ((LANDLOCK_ACCESS_FS_REFER << 1) - 1)
#define OWN_FOLDER "build/fuzz"

int LLVMFuzzerInitialize(int *count, char ***arguments);

static bool allow_unix_sockets_only(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0;
}

/* The sanitizer runs its symbolizer from /usr/lib, and libFuzzer silences a target through /dev/null. */
static bool allow_own_files_only(void)
{
    static const struct {
        const char *path;
        __u64 access;
    } rules[] = {
        {OWN_FOLDER, EVERYTHING & ~LANDLOCK_ACCESS_FS_EXECUTE},
        {"tests", READS},
        {"/usr", READS},
        {"/usr/lib", LANDLOCK_ACCESS_FS_EXECUTE},
        {"/proc", READS},
        {"/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE},
        {"/dev/urandom", LANDLOCK_ACCESS_FS_READ_FILE},
    };
    struct landlock_ruleset_attr handled = {.handled_access_fs = EVERYTHING};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    bool ok = ruleset >= 0;
    for (size_t i = 0; ok && i < sizeof rules / sizeof *rules; i++) {
        struct landlock_path_beneath_attr rule = {rules[i].access, open(rules[i].path, O_PATH)};
        ok = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
        close(rule.parent_fd);
    }
    return ok && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 && close(ruleset) == 0;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    static char folder[4096];
    bool ok = realpath(OWN_FOLDER, folder) && setenv("TMPDIR", folder, true) == 0 &&
              prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && allow_unix_sockets_only() && allow_own_files_only();
    if (!ok) {
        perror("cannot confine the fuzzer, which needs Linux 5.19 with Landlock, and the project's folder to start in");
        exit(2);
    }
    if (socket(AF_INET, SOCK_STREAM, 0) >= 0 || open("Makefile", O_WRONLY) >= 0)
        abort();
    return 0;
}
