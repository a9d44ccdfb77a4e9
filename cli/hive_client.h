/* A client of a Hive metastore: Thrift's binary protocol, unframed, over one plain connection. */
#pragma once

#include "base/error.h"
#include "schema/shape.h"

typedef struct {
    const char *address;
    int socket;
    uint32_t sequence;
    Buffer buffer;
} HiveClient;

typedef enum {
    HIVE_TAKES_REQUEST = 1 << 0,  /* the arguments are the fields of one struct */
    HIVE_GIVES_RESPONSE = 1 << 1, /* the result is field 1 of a struct */
} HiveMethodFlags;

typedef struct {
    const char *name;
    const Shape *arguments; /* NULL if it has none */
    const Shape *result;
    HiveMethodFlags flags;
} HiveMethod;

/* Takes thrift://HOST[:PORT]. Close the client even if this fails. */
MUST_CHECK bool hive_connect(HiveClient *client, Arena *arena, const char *uri, Error *error);
void hive_close(HiveClient *client);

/* Each call's reply is received before the next is sent. */
MUST_CHECK bool hive_send(HiveClient *client, const HiveMethod *method, const void *arguments, Error *error);
/* Fills `result`, which for a struct is a pointer to set. A lost connection is ERROR_IO. Any other failure leaves the
 * connection usable: an unknown method is ERROR_UNSUPPORTED, and an exception ERROR_REFUSED. */
MUST_CHECK bool hive_receive(HiveClient *client, Arena *arena, const HiveMethod *method, void *result, Error *error);
