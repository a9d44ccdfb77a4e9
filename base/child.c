/* Runs a child process. Its input and output are files in memory, so that neither side can block the other. */
#include "base/child.h"

#include "base/files.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_MILLISECONDS = 50, STEP = 64 << 10, LONGEST_LINE = 4000, MOST_OUTPUT = 1 << 30 };

static bool write_all(int file, Bytes bytes, Error *error)
{
    return file_write_all(file, bytes) ||
           fail(error, ERROR_IO, "cannot pass data to or from a child process: %s", g_strerror(errno));
}

static ssize_t read_some(int file, Buffer *buffer)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(file, buffer_extend(buffer, STEP), STEP));
    buffer->size -= STEP - (size_t)MAX(count, 0);
    return count;
}

static bool read_all(int file, Buffer *buffer, Error *error)
{
    lseek(file, 0, SEEK_SET);
    ssize_t count;
    while ((count = read_some(file, buffer)) > 0)
        if (buffer->size > MOST_OUTPUT)
            return fail(error, ERROR_TOO_LARGE, "a child process's input or output is over %d MB", MOST_OUTPUT >> 20);
    return count == 0 || fail(error, ERROR_IO, "cannot pass data to or from a child process: %s", g_strerror(errno));
}

bool child_read_input(Buffer *input, Error *error)
{
    return read_all(STDIN_FILENO, input, error);
}

bool child_write_output(Bytes output, Error *error)
{
    return write_all(STDOUT_FILENO, output, error);
}

/* Runs between fork and exec. */
static void bind_to_parent(void *parent)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != *(pid_t *)parent)
        _exit(2);
}

/* Hands over the whole lines in `pending`, and at the end what is left. */
static void pass_lines(const Child *child, Buffer *pending, bool at_end, char **last)
{
    size_t at = 0;
    while (at < pending->size) {
        size_t most = MIN(pending->size - at, LONGEST_LINE);
        const char *end = memchr(pending->data + at, '\n', most);
        if (!end && !at_end && most < LONGEST_LINE)
            break;
        size_t length = end ? (size_t)(end - pending->data) - at : most;
        g_free(*last);
        *last = g_utf8_make_valid(pending->data + at, (gssize)length);
        child->on_line(child->data, *last);
        at += length + (end != NULL);
    }
    memmove(pending->data, pending->data + at, pending->size - at);
    pending->size -= at;
}

/* The pipe closes when the child and all that it started have ended. */
static bool watch(const Child *child, int messages, char **last, Error *error)
{
    Buffer pending = {0};
    bool open = true;
    while (open && child->may_go_on(child->data, error)) {
        if (poll(&(struct pollfd){.fd = messages, .events = POLLIN}, 1, LOOK_MILLISECONDS) <= 0)
            continue;
        open = read_some(messages, &pending) > 0;
        pass_lines(child, &pending, !open, last);
    }
    buffer_release(&pending);
    return !open;
}

static bool run_with_files(const Child *child, int input, int output, Error *error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_null_terminated(0, NULL, true);
    g_ptr_array_add(arguments, (char *)child->program);
    for (const char *const *argument = child->arguments; *argument; argument++)
        g_ptr_array_add(arguments, (char *)*argument);
    pid_t parent = getpid(), id;
    int messages, status = 0;
    g_autoptr(GError) problem = NULL;
    lseek(input, 0, SEEK_SET);
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)arguments->pdata, child->environment,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_CLOEXEC_PIPES, bind_to_parent, &parent,
            input, output, -1, NULL, NULL, 0, &id, NULL, NULL, &messages, &problem))
        return fail(error, ERROR_IO, "cannot start a child process: %s", problem->message);
    g_autofree char *last = NULL;
    bool ended = watch(child, messages, &last, error);
    close(messages);
    if (!ended && child->ends_when_asked) {
        kill(id, SIGTERM);
        TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)id, &(siginfo_t){0}, WEXITED | WNOWAIT));
    }
    if (!ended)
        kill(-id, SIGKILL);
    struct rusage usage = {0};
    TEMP_FAILURE_RETRY(wait4(id, &status, 0, &usage));
    if (child->peak_bytes)
        *child->peak_bytes = MAX(*child->peak_bytes, (int64_t)usage.ru_maxrss * 1024);
    if (WIFSIGNALED(status))
        return fail(error, ERROR_INTERNAL, "the child process ended on signal %d (%s)", WTERMSIG(status),
                    g_strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == 1 && last)
        return fail(error, ERROR_IO, "%s", last);
    return (ended && !status) || fail(error, ERROR_IO, "the child process ended with status %d", WEXITSTATUS(status));
}

bool child_run(const Child *child, Buffer *output, Error *error)
{
    int input = memfd_create("input", MFD_CLOEXEC), result = memfd_create("output", MFD_CLOEXEC);
    bool ok =
        ((input >= 0 && result >= 0) || fail(error, ERROR_IO, "cannot start a child process: %s", g_strerror(errno))) &&
        write_all(input, child->input, error) && run_with_files(child, input, result, error) &&
        read_all(result, output, error);
    if (input >= 0)
        close(input);
    if (result >= 0)
        close(result);
    return ok;
}
