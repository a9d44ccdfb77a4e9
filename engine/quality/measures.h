/* What each rule measures, in as few passes over the rows as it takes.
 *
 * Every rule that is an aggregate shares one pass. Rules on uniqueness share one for each set of columns and filter.
 * CustomSql and ReferentialIntegrity have their own. */
#pragma once

#include "engine/compute/session.h"
#include "engine/quality/dqdl.h"

typedef struct {
    const Rule *rule;
    const char *problem; /* why there is no value, such as a missing column; the rule then fails */
    double value;
    const char *account;  /* of the value, in words */
    const char *culprits; /* where single values lower a share: the SQL for their rows, from FROM on */
} Measure;
typedef LIST(Measure) Measures;

/* Fills in measures of the view `primary`, given their rules. Other datasets are views by their names. It fails where
 * the rows cannot be read, or a `where` is not valid. */
MUST_CHECK bool measures_take(Session *session, Measures measures);

/* One of the values that lowered the measure, as text; NULL if it has no culprits. It takes another pass. */
const char *measure_example(Session *session, const Measure *measure);
