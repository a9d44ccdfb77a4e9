-- Tables in whose folders skep has left a mark (catalog/commit/marks.h), which is looked at before engines read them.
CREATE TABLE marked_tables (table_id INTEGER PRIMARY KEY REFERENCES tables (id) ON DELETE CASCADE) STRICT;
INSERT INTO marked_tables
SELECT id FROM tables
WHERE instr(definition, CAST('skep.created_by_job' AS BLOB))
    OR id IN (SELECT table_id FROM retired_folders UNION SELECT table_id FROM publications);

-- Folders where `skep reconcile --keep` left rows that no bookmark accounts for (catalog/commit/kept_output.h).
CREATE TABLE kept_rows (place TEXT NOT NULL PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The jobs whose bookmarks have been set by hand since.
CREATE TABLE kept_rows_cleared (
    place TEXT NOT NULL REFERENCES kept_rows (place) ON DELETE CASCADE,
    job TEXT NOT NULL,
    PRIMARY KEY (place, job)
) STRICT, WITHOUT ROWID;
