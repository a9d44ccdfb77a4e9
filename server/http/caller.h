/* Finds out who sent a request: by a SigV4 signature, or by a key's id and secret as Basic or Bearer. */
#pragma once

#include "server/http/exchange.h"

/* Whether requests need a key. On an exposed port they do even if none is left. */
bool http_needs_key(const HttpExchange *exchange);

/* Sets the exchange's `caller`, or fails and sets its `refusal`. Call it once the body is in. */
MUST_CHECK bool http_identify(HttpExchange *exchange, Error *error);
/* Fails likewise if the headers are enough to tell, so that a stranger's body need not be read. */
MUST_CHECK bool http_screen(HttpExchange *exchange, Error *error);

/* Fails with ERROR_REFUSED unless the caller has that role, or a greater one. `action` is for the message. */
MUST_CHECK bool caller_require(const Caller *caller, AccessRole role, const char *action, Error *error);
