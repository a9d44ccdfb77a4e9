/* A thread waits in spark_submit, while the run's own talks to the driver. */
#include "engine/spark/driver.h"

#include "engine/spark/submit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_MILLISECONDS = 50, STEP = 64 << 10, LONGEST_REPLY = 1 << 30 };

struct Driver {
    Context *context;
    ActiveRun *active;
    int requests, replies;
    json_t *reply;

    Submission submission;
    GThread *thread;
    Error end; /* the thread's, until it has ended */
    int ended; /* atomic */
};

static void *submit(void *data)
{
    Driver *driver = data;
    Arena arena = {0};
    Context context = {.catalog = driver->context->catalog, .arena = &arena, .error = &driver->end};
    if (spark_submit(&context, driver->active, &driver->submission))
        error_set(&driver->end, ERROR_IO, "Spark's driver ended before its work was done");
    arena_release(&arena);
    g_atomic_int_set(&driver->ended, true);
    return NULL;
}

/* Open for both directions, a pipe needs no other end yet. */
static bool make_pipe(const Driver *driver, const char *name, int *descriptor)
{
    const char *path = text_concat(driver->context->arena, driver->submission.folder, "/", name);
    *descriptor = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    return *descriptor >= 0 ||
           fail(driver->context->error, ERROR_IO, "cannot make pipe '%s': %s", path, g_strerror(errno));
}

bool driver_start(Worker *worker, const char *job, Driver **result)
{
    /* The SQL sees the job's sources, and no other table. */
    static Parameter settings[] = {{"spark.sql.catalogImplementation", "in-memory"}};
    Arena *arena = worker->context->arena;
    Driver *driver = *result = arena_new(arena, Driver);
    *driver = (Driver){worker->context, worker->active, -1, -1,
                       .submission = {.job = job,
                                      .script = spark_python_file(arena, "skep_job.py"),
                                      .settings = {settings, G_N_ELEMENTS(settings), 0}}};
    if (!worker_make_folder(worker, &driver->submission.folder) || !make_pipe(driver, "requests", &driver->requests) ||
        !make_pipe(driver, "replies", &driver->replies))
        return false;
    driver->thread = g_thread_new("spark", submit, driver);
    return true;
}

/* A run that is stopped ends the driver, and so this wait. */
static bool await(Driver *driver, int descriptor, short event)
{
    for (bool ended = false; !ended;) {
        ended = g_atomic_int_get(&driver->ended);
        if (poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, ended ? 0 : LOOK_MILLISECONDS) > 0)
            return true;
    }
    return fail(driver->context->error, driver->end.code, "%s", driver->end.message);
}

static bool moved(const Driver *driver, ssize_t count)
{
    return count >= 0 || errno == EAGAIN || errno == EINTR ||
           fail(driver->context->error, ERROR_IO, "cannot talk to Spark's driver: %s", g_strerror(errno));
}

static bool send_line(Driver *driver, const char *line)
{
    for (size_t left = strlen(line); left;) {
        ssize_t count = 0;
        if (!await(driver, driver->requests, POLLOUT) || !moved(driver, count = write(driver->requests, line, left)))
            return false;
        line += MAX(count, 0);
        left -= (size_t)MAX(count, 0);
    }
    return true;
}

static bool receive_line(Driver *driver, Buffer *line)
{
    while (!line->size || line->data[line->size - 1] != '\n') {
        if (line->size > LONGEST_REPLY)
            return fail(driver->context->error, ERROR_TOO_LARGE, "Spark's reply is over %d MB", LONGEST_REPLY >> 20);
        if (!await(driver, driver->replies, POLLIN))
            return false;
        ssize_t count = read(driver->replies, buffer_extend(line, STEP), STEP);
        line->size -= STEP - (size_t)MAX(count, 0);
        if (!moved(driver, count))
            return false;
    }
    return true;
}

static bool read_reply(Driver *driver, Bytes line)
{
    static const char *const kinds[] = {[ERROR_INVALID_OBJECT] = "data", [ERROR_INVALID_ARGUMENT] = "sql"};
    Context *context = driver->context;
    json_error_t problem;
    json_decref(driver->reply);
    if (!(driver->reply = json_loadb(line.data, line.size, JSON_ALLOW_NUL, &problem)))
        return fail(context->error, ERROR_INTERNAL, "Spark's reply is not JSON: %s", problem.text);
    const char *message, *kind;
    if (json_unpack(driver->reply, "{s:s,s:s}", "error", &message, "kind", &kind) != 0)
        return true;
    ErrorCode code = ERROR_IO;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        code = text_equal(kinds[i], kind) ? (ErrorCode)i : code;
    return fail(context->error, code, "%s", spark_hide_secrets(context, message));
}

bool driver_ask(Driver *driver, json_t *request, json_t **reply)
{
    g_autofree char *text = request ? json_dumps(request, JSON_COMPACT) : NULL;
    json_decref(request);
    if (!text)
        return fail(driver->context->error, ERROR_UNSUPPORTED, "Spark takes only names and paths that are UTF-8");
    Buffer line = {0};
    bool ok = send_line(driver, text) && send_line(driver, "\n") && receive_line(driver, &line) &&
              read_reply(driver, buffer_bytes(&line));
    buffer_release(&line);
    *reply = driver->reply;
    return ok;
}

void driver_dismiss(Driver *driver)
{
    if (driver->requests >= 0)
        close(driver->requests);
    driver->requests = -1;
}

void driver_free(Driver *driver)
{
    if (!driver)
        return;
    driver_dismiss(driver);
    if (driver->thread)
        g_thread_join(driver->thread);
    if (driver->replies >= 0)
        close(driver->replies);
    json_decref(driver->reply);
}
