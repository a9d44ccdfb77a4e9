-- Folders of a managed table or its partitions that hold a dropped table's files (catalog/folders/kept_folders.h).
CREATE TABLE borrowed_folders (
    table_id INTEGER NOT NULL REFERENCES tables (id) ON DELETE CASCADE,
    place TEXT NOT NULL,
    PRIMARY KEY (table_id, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX borrowed_folders_by_place ON borrowed_folders (place);
