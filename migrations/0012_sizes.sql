-- Running totals of each table, and what crawls last found in it, so that no overview has to read partitions.

-- catalog/totals/sizes.h. Times are in seconds.
CREATE TABLE table_sizes (
    table_id INTEGER PRIMARY KEY REFERENCES tables (id) ON DELETE CASCADE,
    change_time INTEGER NOT NULL, -- of the totals
    fresh_time INTEGER NOT NULL, -- when data last arrived; 0 if none has
    fresh_days INTEGER NOT NULL, -- on how many days it has
    longest_gap INTEGER NOT NULL, -- between recent arrivals
    stale_after INTEGER NOT NULL, -- the table's own limit; 0 without one, and -1 for never
    has_small_files INTEGER NOT NULL,
    tally BLOB NOT NULL
) STRICT;

-- Totals that have been replaced.
CREATE TABLE size_history (
    table_id INTEGER NOT NULL REFERENCES tables (id) ON DELETE CASCADE,
    time INTEGER NOT NULL,
    tally BLOB NOT NULL,
    PRIMARY KEY (table_id, time)
) STRICT, WITHOUT ROWID;

-- Tables from before there were totals. The next start counts them.
CREATE TABLE uncounted_tables (table_id INTEGER PRIMARY KEY) STRICT;
INSERT INTO uncounted_tables SELECT id FROM tables;

-- catalog/totals/last_crawls.h
CREATE TABLE last_crawls (
    table_id INTEGER PRIMARY KEY REFERENCES tables (id) ON DELETE CASCADE,
    crawler TEXT,
    run INTEGER NOT NULL,
    time INTEGER NOT NULL,
    drift TEXT
) STRICT;
CREATE INDEX last_crawls_with_drift ON last_crawls (table_id) WHERE drift IS NOT NULL;

CREATE TRIGGER forget_deleted_crawler AFTER DELETE ON definitions WHEN old.kind = 'crawler' BEGIN
    UPDATE last_crawls SET crawler = NULL WHERE crawler = old.name;
END;
