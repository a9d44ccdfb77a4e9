-- A script's sink may publish to a folder that is no table's. Such a row has no table, and its `partition` is the
-- folder's place.
CREATE TABLE new_publications (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    table_id INTEGER REFERENCES tables (id),
    partition TEXT NOT NULL,
    staging TEXT, -- the place of the attempt that holds them, if one does
    record BLOB NOT NULL
) STRICT;
INSERT INTO new_publications SELECT id, table_id, partition, staging, record FROM publications;
DROP TABLE publications;
ALTER TABLE new_publications RENAME TO publications;
CREATE INDEX publications_by_table ON publications (table_id, partition);
CREATE INDEX publications_by_staging ON publications (staging);
