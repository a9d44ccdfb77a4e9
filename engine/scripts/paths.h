/* Lists a source that is only paths. */
#pragma once

#include "catalog/commit/slots.h"
#include "engine/scripts/script.h"

/* A slot for each folder that has files, and for each path that is a file itself, named by its whole path. So a
 * bookmark holds whichever paths a later run gives. No file is listed twice, and empty ones are left out. */
MUST_CHECK bool paths_list(Context *context, ActiveRun *active, const ScriptSource *source, const GRegex *excluded,
                           Slots *slots);
