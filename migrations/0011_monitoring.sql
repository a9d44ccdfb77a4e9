-- What metrics and webhooks need to know of runs (catalog/runs/run_figures.h, catalog/runs/deliveries.h). Times are in
-- milliseconds. The first two tables are apart from `runs`, where a day of empty runs would push out all else.

CREATE TABLE run_tallies (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    state INTEGER NOT NULL, -- RunState
    count INTEGER NOT NULL,
    last_end_time INTEGER NOT NULL,
    PRIMARY KEY (kind, name, state)
) STRICT, WITHOUT ROWID;

INSERT INTO run_tallies
SELECT kind, name, state, count(*), max(end_time) FROM runs JOIN definitions USING (kind, name)
WHERE end_time > 0 GROUP BY kind, name, state;

CREATE TABLE run_figures (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    run INTEGER NOT NULL,
    state INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    target TEXT,
    rows_written INTEGER NOT NULL, -- -1 if it committed nothing
    peak_memory INTEGER NOT NULL,
    rules_passed INTEGER NOT NULL,
    rules_failed INTEGER NOT NULL,
    PRIMARY KEY (kind, name, run)
) STRICT, WITHOUT ROWID;

-- Known by a digest, since a webhook's URL is often its secret.
CREATE TABLE receivers (digest TEXT NOT NULL PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE deliveries (
    receiver TEXT NOT NULL REFERENCES receivers (digest) ON DELETE CASCADE,
    run INTEGER NOT NULL,
    create_time INTEGER NOT NULL,
    due_time INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    id TEXT, -- these two are NULL until the run has been looked at
    body TEXT,
    UNIQUE (receiver, run)
) STRICT;
CREATE INDEX deliveries_by_due_time ON deliveries (receiver, due_time, run);

-- Each crawl reports its drift again, and a receiver is told only what is new.
CREATE TABLE known_drift (
    receiver TEXT NOT NULL REFERENCES receivers (digest) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (receiver, kind, name, digest)
) STRICT, WITHOUT ROWID;

-- In the transaction that ends a run, also one that a crash cut short. States 4 and 6 are failed and timed out.
CREATE TRIGGER monitor_ended_run AFTER UPDATE OF end_time ON runs WHEN old.end_time = 0 AND new.end_time > 0 BEGIN
    INSERT INTO run_tallies
    SELECT kind, name, new.state, 1, new.end_time FROM definitions WHERE kind = new.kind AND name = new.name
    ON CONFLICT DO UPDATE SET count = count + 1, last_end_time = excluded.last_end_time;
    INSERT INTO deliveries (receiver, run, create_time)
    SELECT digest, new.id, new.end_time FROM receivers
    WHERE new.state IN (4, 6) OR new.kind IN ('crawler', 'crawl', 'evaluation');
END;

CREATE TRIGGER delete_definition_figures AFTER DELETE ON definitions BEGIN
    DELETE FROM run_tallies WHERE kind = old.kind AND name = old.name;
    DELETE FROM run_figures WHERE kind = old.kind AND name = old.name;
    DELETE FROM known_drift WHERE kind = old.kind AND name = old.name;
END;
