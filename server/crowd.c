/* Counts a port's connections and their bytes, and makes room by cutting off the slowest. */
#include "server/crowd.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

enum { WORKING = 0, CUT_OFF = -1 };
enum {
    FILES_KEPT_FREE = 512, /* for the state file, runs and S3 */
    SLOW_TRANSFER_SECONDS = 2,
    LINGER_QUIET_SECONDS = 5,
};

void crowd_init(Crowd *crowd, const char *name, PortLimits limits)
{
    limits.connections = limits.connections ? limits.connections : DEFAULT_CONNECTIONS;
    limits.idle_seconds = limits.idle_seconds ? limits.idle_seconds : DEFAULT_IDLE_SECONDS;
    limits.stall_seconds = limits.stall_seconds ? limits.stall_seconds : DEFAULT_STALL_SECONDS;
    limits.megabytes = limits.megabytes ? limits.megabytes : DEFAULT_TRANSFER_MEGABYTES;
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    int64_t share = MAX(((int64_t)MIN(files.rlim_cur, INT32_MAX) - FILES_KEPT_FREE) / 2 - SPARE_CONNECTIONS, 16);
    if (share < limits.connections)
        log_warning("the limit on open files leaves the %s port %" PRId64 " connections. Raise it with ulimit -n", name,
                    share);
    limits.connections = MIN(limits.connections, share);
    *crowd = (Crowd){.name = name, .limits = limits};
}

static void complain(Crowd *crowd, const char *what, const char *why)
{
    if (log_admits(&crowd->complaints))
        log_fields("warning", what, "port", crowd->name, "reason", why);
}

/* With the lock held. */
static void unlist(Guest *guest)
{
    Crowd *crowd = guest->crowd;
    if (!guest->link.data)
        return;
    g_queue_unlink(&crowd->guests, &guest->link);
    guest->link.data = NULL;
    crowd->size--;
    crowd->held[IN_MEMORY] -= guest->held[IN_MEMORY];
    crowd->held[ON_DISK] -= guest->held[ON_DISK];
}

/* With the lock held. Among those waited for since before `time` and, if `holding` is set, that hold something there.
 */
static bool cut_off_slowest(Crowd *crowd, int64_t time, const Medium *holding)
{
    Guest *slowest = NULL;
    for (const GList *link = crowd->guests.head; link; link = link->next) {
        Guest *guest = link->data;
        int64_t since = guest->waiting_since;
        if (since > WORKING && since < time && (!holding || guest->held[*holding] > 0)) {
            slowest = guest;
            time = since;
        }
    }
    if (slowest && atomic_compare_exchange_strong(&slowest->waiting_since, &time, CUT_OFF)) {
        shutdown(slowest->socket, SHUT_RDWR);
        unlist(slowest);
        complain(crowd, "cut off a client",
                 holding ? "it was slow, and another needed its share of --transfer-memory"
                         : "it was idle, and another needed its place within --max-connections");
    }
    return slowest != NULL;
}

bool crowd_enter(Crowd *crowd, Guest *guest, int socket)
{
    int64_t now = g_get_monotonic_time();
    *guest = (Guest){.crowd = crowd, .socket = socket, .waiting_since = now};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crowd->lock);
    while (crowd->size >= crowd->limits.connections) {
        if (!cut_off_slowest(crowd, now - crowd->limits.stall_seconds * G_TIME_SPAN_SECOND, NULL)) {
            complain(crowd, "refused a connection", "--max-connections are open");
            return false;
        }
    }
    guest->link.data = guest;
    g_queue_push_tail_link(&crowd->guests, &guest->link);
    crowd->size++;
    return true;
}

void crowd_explain_full(Crowd *crowd, Error *error)
{
    error_set(error, ERROR_IO,
              "the %s port has its limit of %" PRId64 " connections. Try again later, or raise --max-connections",
              crowd->name, crowd->limits.connections);
}

void crowd_leave(Guest *guest)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&guest->crowd->lock);
    unlist(guest);
}

static bool set_state(Guest *guest, int64_t state)
{
    int64_t was = guest->waiting_since;
    return was != CUT_OFF && atomic_compare_exchange_strong(&guest->waiting_since, &was, state);
}

void guest_wait(Guest *guest)
{
    set_state(guest, g_get_monotonic_time());
}

bool guest_work(Guest *guest)
{
    return set_state(guest, WORKING);
}

bool guest_hold(Guest *guest, Medium medium, size_t bytes, Error *error)
{
    bytes = bytes > UNCOUNTED_BYTES ? bytes : 0;
    if (bytes == guest->held[medium])
        return true;
    Crowd *crowd = guest->crowd;
    int64_t megabytes = crowd->limits.megabytes * (medium == ON_DISK ? SPOOL_PER_MEMORY : 1);
    size_t most = (size_t)megabytes << 20;
    int64_t slow = g_get_monotonic_time() - SLOW_TRANSFER_SECONDS * G_TIME_SPAN_SECOND, own = guest->waiting_since;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crowd->lock);
    while (guest->link.data && crowd->held[medium] - guest->held[medium] + bytes > most) {
        if (bytes > most || !cut_off_slowest(crowd, own > WORKING ? MIN(own, slow) : slow, &medium)) {
            complain(crowd, "refused a large message", "--transfer-memory is used up");
            return fail(error, ERROR_IO,
                        "messages on their way through the %s port would take more than its %" PRId64
                        " MB of %s. Try again later, or raise --transfer-memory",
                        crowd->name, megabytes, medium == ON_DISK ? "disk" : "memory");
        }
    }
    if (guest->link.data)
        crowd->held[medium] += bytes - guest->held[medium];
    guest->held[medium] = bytes;
    return true;
}

void guest_let_go(Guest *guest, Medium medium)
{
    if (guest->held[medium] && !guest_hold(guest, medium, 0, &(Error){0}))
        g_assert_not_reached();
}

bool guest_hold_reply(Guest *guest, size_t bytes, Error *error)
{
    if (guest_hold(guest, IN_MEMORY, bytes, error))
        return true;
    error_prefix(error, REPLY_DROPPED);
    return false;
}

void guest_linger(Guest *guest)
{
    struct pollfd peer = {.fd = guest->socket, .events = POLLIN};
    char dropped[16 << 10];
    int64_t deadline = g_get_monotonic_time() + guest->crowd->limits.stall_seconds * G_TIME_SPAN_SECOND;
    while (g_get_monotonic_time() < deadline && poll(&peer, 1, LINGER_QUIET_SECONDS * 1000) > 0 &&
           read(peer.fd, dropped, sizeof dropped) > 0)
        ;
}
