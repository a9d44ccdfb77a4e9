/* The release number. */
#pragma once

#define SKEP_VERSION "0.3.0"
