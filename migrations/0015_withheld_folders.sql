-- Folders that a crawl did not make partitions, since engines would misread them (catalog/runs/crawl_memory.h).
CREATE TABLE withheld_folders (
    table_id INTEGER NOT NULL REFERENCES tables (id) ON DELETE CASCADE,
    place TEXT NOT NULL,
    PRIMARY KEY (table_id, place)
) STRICT, WITHOUT ROWID;
