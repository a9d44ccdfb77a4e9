-- What lists show of each table (schema/outline.h), so that they read no definition. skep supplies outline_of().
CREATE TABLE table_outlines (
    database TEXT NOT NULL,
    name TEXT NOT NULL,
    outline BLOB NOT NULL,
    PRIMARY KEY (database, name),
    FOREIGN KEY (database, name) REFERENCES tables (database, name) ON DELETE CASCADE ON UPDATE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO table_outlines SELECT database, name, outline_of(id, definition) FROM tables;

-- Tables in trouble are found by index.
ALTER TABLE table_sizes ADD COLUMN stale_time INTEGER NOT NULL DEFAULT 0; -- unless data arrives first; 0 for never
UPDATE table_sizes SET stale_time = iif(fresh_time, fresh_time, change_time) + stale_after WHERE stale_after > 0;
UPDATE table_sizes SET stale_time = fresh_time + max(86400, 2 * longest_gap) WHERE stale_after = 0 AND fresh_days >= 3;
CREATE INDEX table_sizes_by_stale_time ON table_sizes (stale_after > 0, stale_time) WHERE stale_time > 0;
CREATE INDEX table_sizes_with_small_files ON table_sizes (table_id) WHERE has_small_files;
