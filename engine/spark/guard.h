/* `skep spark-guard FOLDER PROGRAM ARGUMENT...`: the process between skep and spark-submit.
 *
 * A driver is several processes, and a signal for the parent's death reaches only one. So the guard runs the program in
 * the folder, with all its output on standard error, and leaves none of its descendants alive. On SIGTERM, or when skep
 * dies, it first gives the program a few seconds to take leave of its cluster. */
#pragma once

#define GUARD_COMMAND "spark-guard"

/* `arguments` start with the folder. Returns 0 if the program did, or else 1, having printed how it ended. */
int guard_main(char **arguments);
