-- The tables of runs that have passed their commit point, and are not yet on record as successes (catalog/runs/runs.h).
CREATE TABLE committed_runs (
    run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    table_id INTEGER NOT NULL REFERENCES tables (id) ON DELETE CASCADE,
    PRIMARY KEY (run, table_id)
) STRICT, WITHOUT ROWID;
