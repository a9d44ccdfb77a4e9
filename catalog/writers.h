/* The values of Context.source that the catalog itself tells apart. A run's source is its kind. */
#pragma once

#define JOB_KIND "job"
#define COMPACTION_KIND "compaction"
#define SETTLING_SOURCE "settling"
