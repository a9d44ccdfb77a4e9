/* Text files that the Makefile builds into the program, through scripts/embed-files. An array of them ends in {0}. */
#pragma once

typedef struct {
    const char *path; /* from the top of the project */
    const char *text;
} EmbeddedFile;
