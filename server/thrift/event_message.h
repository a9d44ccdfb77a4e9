/* Hive's JSON message for an event, which Impala, StarRocks, Doris and Hive's own replication read. */
#pragma once

#include "catalog/events.h"

#define EVENT_MESSAGE_FORMAT "json-0.2"

/* Appends the message. It puts the event's objects into the form that Hive clients count on. */
MUST_CHECK bool event_message_write(Context *context, Event *event, Buffer *out);

/* Whether events have this type, in any case. */
bool event_type_is_known(const char *type);
