-- What tells a catalog that it is older than a table's files (catalog/commit/marks.h).

CREATE TABLE eras (
    id INTEGER PRIMARY KEY,
    steps INTEGER NOT NULL
) STRICT;

-- Attempts that this catalog missed, and that `skep reconcile` has dealt with.
CREATE TABLE accepted_steps (step TEXT NOT NULL PRIMARY KEY) STRICT, WITHOUT ROWID;
