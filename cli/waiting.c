/* Polls a run until it ends, and asks it to stop on an interrupt. */
#include "cli/waiting.h"

#include "cli/output.h"

#include <signal.h>
#include <unistd.h>

static sigset_t interrupt_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void hold_interrupts(void)
{
    sigset_t interrupts = interrupt_signals();
    pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
}

bool await_end(Invocation *invocation, const Awaited *kind, const char *id, json_t **run)
{
    Arena *arena = invocation->arena;
    const char *path = rest_query(arena, rest_path(arena, kind->collection, id), "wait", "0.2"),
               *stop = rest_path(arena, kind->collection, id, "stop");
    sigset_t interrupts = interrupt_signals();
    bool shows_progress = isatty(STDERR_FILENO), stopping = false;
    for (json_t *reply; client_forget(invocation), client_call(invocation, "GET", path, NULL, &reply);) {
        *run = json_object_get(reply, kind->member);
        bool ended = kind->has_ended(*run);
        if (shows_progress)
            print_progress(ended ? NULL : member_text(*run, "Progress"));
        if (ended)
            return true;
        if (!stopping && sigtimedwait(&interrupts, NULL, &(struct timespec){0}) > 0) {
            stopping = true;
            pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
            if (!client_call(invocation, "POST", stop, NULL, &reply))
                error_clear(invocation->error); /* it has just ended, or the next call fails too */
        }
    }
    return false;
}
