/* Messages: finding where one ends, and answering it. */
#pragma once

#include "server/thrift/operation.h"

/* Every table of calls, and then NULL. */
extern const Operation *const thrift_tables[];

typedef struct {
    Bytes name; /* points into the bytes last scanned */
    uint32_t sequence;
    bool has_header;
    size_t body;   /* offset of the arguments */
    WireScan scan; /* `scan.at` is the end of a complete message */
} Message;

/* Call with a zeroed Message, and again with the same one whenever `bytes` has grown. */
ScanResult message_scan(Message *message, Bytes bytes, size_t limit);

/* Runs a complete message, and appends its reply, if it has one, to `out`. False if the connection must be closed. */
MUST_CHECK bool message_answer(Catalog *catalog, Peer *peer, Arena *arena, const Message *message, Bytes bytes,
                               Buffer *out);

/* Says what is wrong with a message, and returns false. */
bool message_explain(ScanResult result, Error *error);

/* Appends the reply to a message that cannot be read. */
void message_refuse(const Message *message, const char *problem, Buffer *out);

void peer_release(Peer *peer);
