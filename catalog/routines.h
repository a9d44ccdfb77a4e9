/* Work that the catalog repeats in the background, each kind on a thread of its own so that none holds up another. */
#pragma once

#include "catalog/catalog.h"

/* Does the work once, and returns the pause before the next turn, in milliseconds. */
typedef int64_t Turn(Catalog *catalog);

/* Takes turns until catalog_end_waits. Only for the thread that opens and closes the catalog. */
void routine_start(Catalog *catalog, const char *name, Turn *turn, int64_t first_pause);
/* Ends all of them, and waits for the turns that are under way. */
void routines_stop(Catalog *catalog);
/* For a turn, or a thread that works likewise. False at once if catalog_end_waits is or has been called. */
bool routine_rest(Catalog *catalog, int64_t milliseconds);

/* The routine that expires events, sweeps dropped tables, retries folder work and gives memory back. */
void janitor_start(Catalog *catalog);
