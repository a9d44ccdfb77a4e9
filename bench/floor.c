/*
 * The least that any server must spend on this machine.
 *
 * usage: floor echo PORT      sends back what it receives on 127.0.0.1:PORT, with a thread for each connection
 *        floor commit FILE    prints the nanoseconds of each of many durable one-row commits to a new SQLite file
 */
#include "bench/clock.h"

#include <err.h>
#include <glib.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* A growing log is slower to sync. SQLite starts to reuse it after 1,000 pages. */
    WARM_UP_COMMITS = 1200,
    TIMED_COMMITS = 1000,
};

static void *echo(void *descriptor)
{
    int fd = GPOINTER_TO_INT(descriptor);
    char bytes[4096];
    ssize_t size;
    while ((size = recv(fd, bytes, sizeof bytes, 0)) > 0 && send(fd, bytes, size, MSG_NOSIGNAL) == size)
        ;
    close(fd);
    return NULL;
}

static void serve_echoes(const char *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(g_ascii_strtoull(port, NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int on = 1;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
        bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN))
        err(1, "cannot listen on port %s", port);
    int fd;
    while ((fd = accept(listener, NULL, NULL)) >= 0)
        g_thread_unref(g_thread_new("echo", echo, GINT_TO_POINTER(fd)));
    err(1, "cannot accept a connection");
}

static void time_commits(const char *path)
{
    static const char setup[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                "CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT)";
    sqlite3 *db;
    sqlite3_stmt *insert;
    if (sqlite3_open(path, &db) || sqlite3_exec(db, setup, NULL, NULL, NULL) ||
        sqlite3_prepare_v2(db, "INSERT INTO rows (text) VALUES ('one short row')", -1, &insert, NULL))
        errx(1, "%s: %s", path, sqlite3_errmsg(db));
    for (int i = 0; i < WARM_UP_COMMITS + TIMED_COMMITS; i++) {
        int64_t start = clock_nanoseconds();
        if (sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert))
            errx(1, "%s: %s", path, sqlite3_errmsg(db));
        if (i >= WARM_UP_COMMITS)
            printf("%" PRId64 "\n", clock_nanoseconds() - start);
    }
    sqlite3_finalize(insert);
    sqlite3_close(db);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "echo") == 0)
        serve_echoes(argv[2]);
    else if (argc == 3 && strcmp(argv[1], "commit") == 0)
        time_commits(argv[2]);
    else
        errx(2, "usage: floor echo PORT | floor commit FILE");
    return 0;
}
