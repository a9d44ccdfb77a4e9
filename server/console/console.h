/* The web console's files. They hold no data: the page gets all of that from the REST API. */
#pragma once

#include "server/http/exchange.h"

/* Whether the request is for the page, at `/`, or for one of its files, under `/console/`. */
bool console_serves(const HttpExchange *exchange);
void console_answer(HttpExchange *exchange);
