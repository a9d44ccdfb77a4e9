/* Runs spark-submit, and ends whatever it leaves behind. */
#include "engine/spark/guard.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 5 };

static pid_t parent_of(const char *process)
{
    g_autofree char *path = g_build_filename("/proc", process, "stat", NULL);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return name_end ? (pid_t)g_ascii_strtoll(name_end + strlen(") S "), NULL, 10) : 0;
}

/* The children of each that dies become the guard's own, whatever group or session they are in. */
static void end_descendants(void)
{
    for (bool killed = true; killed;) {
        killed = false;
        g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
        for (const char *name; processes && (name = g_dir_read_name(processes));) {
            pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
            if (id > 0 && parent_of(name) == getpid() && kill(id, SIGKILL) == 0)
                killed = waitpid(id, NULL, 0) == id;
        }
    }
}

static void become(char **arguments)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && chdir(arguments[0]) == 0)
        execv(arguments[1], arguments + 1);
    fprintf(stderr, "Error: cannot run %s: %s\n", arguments[1], g_strerror(errno));
    _exit(1);
}

/* False if the program was told to end. */
static bool await(pid_t program, const sigset_t *signals, int *status)
{
    bool is_wanted = true;
    for (int number; (number = sigwaitinfo(signals, NULL)) != SIGALRM;) {
        if (number == SIGTERM && is_wanted) {
            is_wanted = false;
            kill(program, SIGTERM);
            alarm(GRACE_SECONDS);
        }
        for (pid_t ended; (ended = waitpid(-1, status, WNOHANG)) > 0;)
            if (ended == program)
                return is_wanted;
    }
    return false;
}

int guard_main(char **arguments)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGALRM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t program = fork();
    if (program == 0)
        become(arguments);
    if (program < 0) {
        fprintf(stderr, "cannot start spark-submit: %s\n", g_strerror(errno));
        return 1;
    }
    int status = 0;
    bool ended = await(program, &signals, &status);
    end_descendants();
    if (!ended)
        fputs("Spark's driver was ended\n", stderr);
    else if (WIFSIGNALED(status))
        fprintf(stderr, "Spark's driver ended on signal %d (%s)\n", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    else if (status)
        fprintf(stderr, "spark-submit ended with status %d\n", WEXITSTATUS(status));
    return !ended || status;
}
