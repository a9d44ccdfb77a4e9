/* A hash table of counters that only grows: a slot is claimed once, by compare-and-swap. */
#include "base/meters.h"

#include "base/log.h"
#include "base/metrics.h"

#include <glib.h>
#include <stdatomic.h>

/* Over twice as many slots as all protocols have operations. */
enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS };

/* clang-format off */
static const struct {
    int64_t microseconds;
    const char *seconds;
} bounds[] = {
    {50, "5e-05"}, {100, "0.0001"}, {250, "0.00025"}, {1000, "0.001"}, {2500, "0.0025"}, {10000, "0.01"},
    {25000, "0.025"}, {100000, "0.1"}, {250000, "0.25"}, {1000000, "1"}, {2500000, "2.5"}, {10000000, "10"},
};
/* clang-format on */
enum { BOUNDS = G_N_ELEMENTS(bounds), UNTIMED = BOUNDS + 1 };

typedef struct {
    const char *protocol, *operation;
    atomic_llong microseconds;
    atomic_llong calls[UNTIMED + 1]; /* up to each bound, past the last, and untimed */
    atomic_llong client_errors, server_errors;
} Meter;

struct Meters {
    int64_t slow_microseconds;
    _Atomic(Meter *) slots[SLOTS];
};

Meters *meters_new(void)
{
    return g_new0(Meters, 1);
}

void meters_free(Meters *meters)
{
    for (size_t i = 0; i < SLOTS; i++)
        g_free(meters->slots[i]);
    g_free(meters);
}

void meters_set_slow(Meters *meters, int64_t milliseconds)
{
    meters->slow_microseconds = milliseconds * 1000;
}

static Meter *meter_of(Meters *meters, const MeteredCall *call)
{
    size_t first = ((uintptr_t)call->operation * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - SLOT_BITS);
    for (size_t i = first; i < first + SLOTS; i++) {
        Meter *meter = meters->slots[i % SLOTS];
        if (!meter) {
            Meter *fresh = g_new0(Meter, 1);
            fresh->protocol = call->protocol;
            fresh->operation = call->operation;
            if (atomic_compare_exchange_strong(&meters->slots[i % SLOTS], &meter, fresh))
                return fresh;
            g_free(fresh);
        }
        if (meter->operation == call->operation && strcmp(meter->protocol, call->protocol) == 0)
            return meter;
    }
    g_assert_not_reached();
}

bool meters_count(Meters *meters, const MeteredCall *call)
{
    Meter *meter = meter_of(meters, call);
    int64_t elapsed = call->start ? g_get_monotonic_time() - call->start : 0;
    size_t bucket = call->start ? 0 : UNTIMED;
    while (bucket < BOUNDS && elapsed > bounds[bucket].microseconds)
        bucket++;
    meter->calls[bucket]++;
    meter->microseconds += elapsed;
    if (call->outcome)
        ++*(call->outcome >= ERROR_IO ? &meter->server_errors : &meter->client_errors);
    return meters->slow_microseconds && elapsed >= meters->slow_microseconds;
}

void meters_log_slow(const MeteredCall *call, const char *user, const char *database, const char *table)
{
    g_autofree char *seconds = g_strdup_printf("%.3f", (double)(g_get_monotonic_time() - call->start) / 1e6);
    log_fields("warning", "slow call", "protocol", call->protocol, "operation", call->operation, "seconds", seconds,
               "user", user, "database", database, "table", table);
}

#define OF(meter) "protocol", (meter)->protocol, "operation", (meter)->operation

static void write_calls(const Meter *meter, Buffer *out)
{
    int64_t calls = 0;
    for (size_t i = 0; i <= UNTIMED; i++)
        calls += meter->calls[i];
    metric_sample(out, "skep_calls_total", LABELS(OF(meter)), (double)calls);
}

static void write_errors(const Meter *meter, Buffer *out)
{
    metric_sample(out, "skep_call_errors_total", LABELS(OF(meter), "fault", "client"), (double)meter->client_errors);
    metric_sample(out, "skep_call_errors_total", LABELS(OF(meter), "fault", "server"), (double)meter->server_errors);
}

static void write_latency(const Meter *meter, Buffer *out)
{
    if (meter->calls[UNTIMED])
        return;
    int64_t calls = 0;
    for (size_t i = 0; i <= BOUNDS; i++) {
        const char *bound = i < BOUNDS ? bounds[i].seconds : "+Inf";
        calls += meter->calls[i];
        metric_sample(out, "skep_call_duration_seconds_bucket", LABELS(OF(meter), "le", bound), (double)calls);
    }
    metric_sample(out, "skep_call_duration_seconds_sum", LABELS(OF(meter)), (double)meter->microseconds / 1e6);
    metric_sample(out, "skep_call_duration_seconds_count", LABELS(OF(meter)), (double)calls);
}

static void write_each(Meters *meters, void (*write)(const Meter *, Buffer *), Buffer *out)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (meters->slots[i])
            write(meters->slots[i], out);
}

void meters_write(Meters *meters, Buffer *out)
{
    metric_begin(out, "skep_calls_total", "counter", "Calls answered.");
    write_each(meters, write_calls, out);
    metric_begin(out, "skep_call_errors_total", "counter", "Calls that failed, by whose fault it was.");
    write_each(meters, write_errors, out);
    metric_begin(out, "skep_call_duration_seconds", "histogram", "Time from a whole request to its reply.");
    write_each(meters, write_latency, out);
}
