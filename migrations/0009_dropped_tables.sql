-- Tables that are gone, and whose partitions' rows are still to be swept (catalog/partitions/sweep.h). No id is used twice.
CREATE TABLE dropped_tables (id INTEGER PRIMARY KEY) STRICT;

-- Renaming or dropping a table looks only at the partitions that have a location of their own.
CREATE INDEX partitions_elsewhere ON partitions (table_id) WHERE location IS NOT NULL;

-- Statistics lose their reference to `tables`, so that those of partitions can wait for the sweep.
ALTER TABLE column_statistics RENAME TO old_column_statistics;
CREATE TABLE column_statistics (
    table_id INTEGER NOT NULL,
    partition_name TEXT, -- NULL for the table's own
    engine TEXT NOT NULL,
    column_name TEXT NOT NULL,
    definition BLOB NOT NULL,
    FOREIGN KEY (table_id, partition_name) REFERENCES partitions (table_id, name) ON DELETE CASCADE ON UPDATE CASCADE
) STRICT;
INSERT INTO column_statistics SELECT * FROM old_column_statistics ORDER BY rowid;
DROP TABLE old_column_statistics;
CREATE INDEX column_statistics_by_owner ON column_statistics (table_id, partition_name, engine, column_name);
