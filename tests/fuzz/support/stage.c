/* Sets up the server that the Thrift and HTTP targets call, and puts it back after each change. */
#include "tests/fuzz/support/stage.h"

#include "base/child.h"
#include "catalog/objects/tables.h"
#include "catalog/partitions/partitions.h"
#include "crawler/crawlers.h"
#include "engine/worker.h"
#include "pipeline/triggers.h"
#include "schema/json.h"
#include "schema/json_scan.h"
#include "schema/wire.h"
#include "server/http/http.h"
#include "server/thrift/thrift.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

/* The folder's name differs from run to run, so inputs reach it through a descriptor. */
enum { FOLDER_DESCRIPTOR = 200 };
#define FOLDER "/proc/self/fd/200"
#define COLUMNS "\"Columns\": [{\"Name\": \"id\", \"Type\": \"int\"}, {\"Name\": \"name\", \"Type\": \"string\"}]"
#define KEYS "\"PartitionKeys\": [{\"Name\": \"day\", \"Type\": \"string\"}, {\"Name\": \"n\", \"Type\": \"int\"}]"

static const char *const fixtures[] = {
    "POST /v1/apply\n\n"
    "databases: [{name: d}]\n"
    "crawlers: [{name: x, database: d, targets: [" FOLDER "/lake]}]\n",
    "POST /v1/databases/d/tables\n\n{\"Name\": \"t\", " KEYS ", \"StorageDescriptor\": {" COLUMNS ","
    "\"Location\": \"" FOLDER "/lake/t\", \"SerdeInfo\": {\"SerializationLibrary\":"
    "\"org.apache.hive.hcatalog.data.JsonSerDe\"}}}",
    "PUT /v1/databases/d/tables/t/partitions/day=a/n=1\n\n",
    "PUT /v1/databases/d/tables/t/partitions/day=b/n=2\n\n",
    "POST /v1/apply\n\njobs: [{name: x, sources: {t: {table: d.t}}, sql: SELECT * FROM t, target: {table: d.out}}]\n",
    "POST /v1/databases/d/functions\n\n{\"FunctionName\": \"x\", \"ClassName\": \"a.B\"}",
    "POST /v1/triggers\n\n{\"Name\": \"x\", \"Type\": \"ON_DEMAND\", \"Actions\": [{\"JobName\": \"x\"}]}",
    "POST /v1/rulesets\n\n{\"Name\": \"x\", \"Ruleset\": \"Rules = [RowCount > 0]\"}",
    "POST /\nX-Amz-Target: AWSGlue.CreateClassifier\n\n{\"CsvClassifier\": {\"Name\": \"x\", \"Delimiter\": \";\"}}",
};

static const char *const readings[] = {
    "GET /v1/databases\n\n",
    "GET /v1/search\n\n",
    "GET /v1/databases/d/tables/t/partitions\n\n",
    "GET /v1/databases/d/tables/m/partitions\n\n",
    "GET /v1/databases/d/export\n\n",
};

static struct {
    char *folder, *state_file, *first_state;
    size_t first_state_size;
    Catalog *catalog;
    ThriftServer *thrift;
    HttpServer *http;
    uint64_t commits;
    Buffer reply;
} stage;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for this name */
bool __wrap_child_run(const Child *child, Buffer *output, Error *error);
bool __wrap_child_run(const Child *child, Buffer *output, Error *error)
{
    (void)child, (void)output;
    return fail(error, ERROR_REFUSED, "a fuzz target starts no child");
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Nothing here has to outlast a power cut, and waiting for the disk would take most of the time. */
int fsync(int fd)
{
    return fd < 0 ? -1 : 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

void stage_require(bool holds, const char *what, Bytes evidence)
{
    if (holds)
        return;
    fprintf(stderr, "%s: ", what);
    fwrite(evidence.data ? evidence.data : "", 1, evidence.size, stderr);
    abort();
}

static void succeed(bool ok, const Error *error)
{
    stage_require(ok, "cannot set the stage", bytes_of(error->message));
}

static struct sockaddr_un address_of(Port port)
{
    return port == PORT_HTTP ? (struct sockaddr_un){AF_UNIX, FOLDER "/http"}
                             : (struct sockaddr_un){AF_UNIX, FOLDER "/thrift"};
}

static Listener listen_on(Port port)
{
    struct sockaddr_un address = address_of(port);
    Listener listener = {.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    stage_require(bind(listener.socket, (struct sockaddr *)&address, sizeof address) == 0 &&
                      listen(listener.socket, SOMAXCONN) == 0,
                  "cannot listen", bytes_of(address.sun_path));
    return listener;
}

static int64_t still_clock(void *data)
{
    (void)data;
    return INT64_C(1800000000000);
}

static void start(void)
{
    static const Runner *const runners[] = {&crawler_runner,    &crawl_runner,      &job_runner,     &dry_runner,
                                            &compaction_runner, &evaluation_runner, &trigger_runner, NULL};
    static const char *lake = FOLDER "/lake";
    g_autofree char *data = g_path_get_dirname(stage.state_file);
    Error error = {0};
    CatalogOptions options = {data, FOLDER "/warehouse", {.items = &lake, .count = 1}, .event_retention_seconds = 3600};
    g_mkdir_with_parents(FOLDER "/lake/t/day=c/n=3", 0700);
    g_mkdir_with_parents(FOLDER "/warehouse/d.db/m/day=a/n=1", 0700);
    succeed(catalog_open(&options, &stage.catalog, &error), &error);
    catalog_end_waits(stage.catalog);
    succeed(scheduler_start(stage.catalog, &(SchedulerOptions){runners, .clock = still_clock}, &error), &error);
    Listener thrift = listen_on(PORT_THRIFT), http = listen_on(PORT_HTTP);
    stage.thrift = thrift_start(stage.catalog, &thrift);
    succeed(http_start(stage.catalog, &http, &stage.http, &error), &error);
    stage.commits = catalog_commit_count(stage.catalog);
}

static void stop(void)
{
    http_stop(stage.http);
    thrift_stop(stage.thrift);
    scheduler_stop(stage.catalog);
    catalog_close(stage.catalog);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind;
    return walk->level > 0 ? remove(path) : 0;
}

static void empty_folder(void)
{
    nftw(stage.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void start_afresh(void)
{
    empty_folder();
    g_mkdir_with_parents(FOLDER "/data", 0700);
    stage_require(g_file_set_contents_full(stage.state_file, stage.first_state, (gssize)stage.first_state_size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL),
                  "cannot write", bytes_of(stage.state_file));
    start();
}

static void take_down(void)
{
    stop();
    empty_folder();
    rmdir(stage.folder);
}

static void create_managed(const char *definition, bool is_partitioned)
{
    Arena arena = {0};
    Error error = {0};
    Context context = {stage.catalog, &arena, &error, RULES_HIVE, .source = "thrift"};
    Table table = {.database = "d", .type = "MANAGED_TABLE"};
    Partition partition = {.values = {.items = (const char *[]){"a", "1"}, .count = 2}};
    succeed(json_decode(&arena, bytes_of(definition), &table_shape, &table, JSON_REFUSE_UNKNOWN, &error) &&
                table_create(&context, &table, NULL) &&
                (!is_partitioned || partitions_add(&context, "d", table.name, &(Partitions){&partition, .count = 1},
                                                   (AddPartitionsOptions){0})),
            &error);
    arena_release(&arena);
}

static void set_up(void)
{
    signal(SIGPIPE, SIG_IGN);
    stage.folder = g_dir_make_tmp("skep-fuzz-XXXXXX", NULL);
    stage_require(stage.folder && dup2(open(stage.folder, O_PATH), FOLDER_DESCRIPTOR) >= 0, "cannot make a folder in",
                  bytes_of(g_get_tmp_dir()));
    stage.state_file = g_build_filename(stage.folder, "data", "skep.db", NULL);
    start();
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        int status = stage_request(bytes_of(fixtures[i]));
        stage_require(status / 100 == 2, fixtures[i], buffer_bytes(&stage.reply));
    }
    create_managed("{\"Name\": \"m\", " KEYS ", \"StorageDescriptor\": {" COLUMNS ", \"SerdeInfo\": {}}}", true);
    create_managed("{\"Name\": \"u\", \"StorageDescriptor\": {" COLUMNS ", \"SerdeInfo\": {}}}", false);
    stop();
    g_file_get_contents(stage.state_file, &stage.first_state, &stage.first_state_size, NULL);
    start_afresh();
    atexit(take_down);
}

Bytes stage_send(Port port, Bytes request)
{
    if (!stage.folder)
        set_up();
    struct sockaddr_un address = address_of(port);
    int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    stage_require(connect(peer, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect", request);
    /* What does not fit the socket's buffer is left out, or both ends could wait to write. */
    send(peer, request.data, request.size, MSG_DONTWAIT);
    shutdown(peer, SHUT_WR);
    Buffer *reply = &stage.reply;
    reply->size = 0;
    for (ssize_t size = 0; size >= 0;) {
        buffer_reserve(reply, 1 << 16);
        size = TEMP_FAILURE_RETRY(recv(peer, reply->data + reply->size, 1 << 16, 0));
        reply->size += (size_t)MAX(size, 0);
        size = size ? size : -1;
    }
    close(peer);
    reply->data[reply->size] = '\0';
    return buffer_bytes(reply);
}

static bool is_json(const char *start, const char *end)
{
    Arena arena = {0};
    JsonScan scan = {&arena, &(Error){0}, start, start, end, .allows_nul = true};
    /* A reply may wrap what a request nested as deeply as it could. */
    bool ok = g_utf8_validate_len(start, (size_t)(end - start), NULL) && json_skip_value(&scan, -JSON_MAX_DEPTH) &&
              !json_peek(&scan);
    arena_release(&arena);
    return ok;
}

int stage_request(Bytes request)
{
    const char *gap = request.size ? memmem(request.data, request.size, "\n\n", 2) : NULL;
    if (!gap)
        return 0;
    const char *line_end = memchr(request.data, '\n', request.size), *body = gap + 2;
    size_t body_size = request.size - (size_t)(body - request.data);
    g_autoptr(GString) text = g_string_new_len(request.data, line_end - request.data);
    g_string_append(text, " HTTP/1.1\r\nHost: localhost\r\nConnection: close");
    g_string_append_len(text, line_end, gap - line_end);
    g_string_append_printf(text, "\r\nContent-Length: %zu\r\n\r\n", body_size);
    g_string_append_len(text, body, (gssize)body_size);

    Bytes reply = stage_send(PORT_HTTP, (Bytes){text->str, text->len});
    const char *head_end = strstr(reply.data, "\r\n\r\n"), *end = reply.data + reply.size;
    if (!head_end)
        return 0;
    /* The input may have held a second request. */
    const char *length = g_strstr_len(reply.data, head_end - reply.data, "Content-Length:");
    if (length)
        end = head_end + 4 + MIN(strtol(length + strlen("Content-Length:"), NULL, 10), end - head_end - 4);
    int status = (int)strtol(reply.data + strlen("HTTP/1.1"), NULL, 10);
    stage_require(status != 500, "the reply blames the server", reply);
    const char *type = g_strstr_len(reply.data, head_end - reply.data, "Content-Type: application/");
    bool claims_json = type && g_strstr_len(type, (gssize)strcspn(type, "\r"), "json");
    stage_require(!claims_json || head_end + 4 == end || is_json(head_end + 4, end), "the reply is not JSON", reply);
    return status;
}

static void read_by_thrift(const char *call, const char *table)
{
    Buffer message = {0};
    wire_put_u32(&message, 0x80010001);
    wire_put_bytes(&message, bytes_of(call));
    wire_put_u32(&message, 1);
    wire_put_text_field(&message, 1, bytes_of("d"));
    wire_put_text_field(&message, 2, bytes_of(table));
    wire_put_byte(&message, WIRE_STOP);
    Buffer reply = {0};
    Error error = {0};
    succeed(thrift_answer(stage.catalog, NULL, NULL, buffer_bytes(&message), &reply, &error), &error);
    buffer_release(&message);
    buffer_release(&reply);
}

void stage_finish(void)
{
    if (!stage.folder || catalog_commit_count(stage.catalog) == stage.commits)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        stage_request(bytes_of(readings[i]));
    for (const char *const *table = (const char *[]){"t", "m", "new", NULL}; *table; table++) {
        read_by_thrift("get_table", *table);
        read_by_thrift("get_partitions", *table);
    }
    stop();
    start_afresh();
}
